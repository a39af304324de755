"""vLLM's tokenizer routes."""

from functools import cache
from typing import Any

import orjson
import werkzeug
from flask import Response

from tokenry.api.compat.shared import PeerRequest, count_tokens, peer_answer, with_openai_error
from tokenry.api.compat.vllm_chat import render_as_vllm
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import registry, resolve
from tokenry.api.http.fields import Flag, Ids, Integer, Json, Text
from tokenry.api.http.problems import problem_for
from tokenry.api.http.schemas import Answer
from tokenry.api.http.streaming import Written, array_parts, id_array, in_blocks, utf8_string
from tokenry.api.resources.text.chat_fields import Messages, TemplateArguments, Tools
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.formats.configuration import template_setting
from tokenry.formats.exporting import TOKENIZER_CLASS
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.settings import KIB

blueprint = Blueprint("vllm", "vLLM's tokenizer routes")

# A vocabulary has no context window, and vLLM's clients need a 32-bit integer.
NO_LIMIT = 2**31 - 1
ERROR_TYPES = {
    400: "BadRequestError",
    401: "AuthenticationError",
    404: "NotFoundError",
    429: "RateLimitError",
    500: "InternalServerError",
}
# What transformers' `clean_up_tokenization_spaces` takes the spaces from, in its order.
_SPACED = (b" .", b" ?", b" !", b" ,", b" ' ", b" n't", b" 'm", b" 's", b" 've", b" 're")


class VllmTokenizeRequest(PeerRequest):
    one_of = ("prompt", "messages")

    prompt = Text()
    messages = Messages()
    add_special_tokens = Flag("By default true for `prompt`, and false for `messages`.")
    return_token_strs = Flag(load_default=False)
    add_generation_prompt = Flag(load_default=True)
    continue_final_message = Flag(load_default=False)
    tools = Tools()
    chat_template_kwargs = TemplateArguments()
    chat_template = Text("Refused, as vLLM refuses it by default.")


class VllmTokens(Answer):
    count = Integer()
    max_model_len = Integer(f"Always {NO_LIMIT}: a vocabulary has no context window.")
    tokens = Ids()
    token_strs = Json(
        "As `convert_ids_to_tokens` spells them.",
        {"type": ["array", "null"], "items": {"type": "string"}},
    )


class VllmDetokenizeRequest(PeerRequest):
    tokens = Ids(required=True)


class VllmPrompt(Answer):
    prompt = Text()


@blueprint.post("/compat/vllm/<ref>/tokenize", role="reader")
@blueprint.body(VllmTokenizeRequest, example={"prompt": "lower"})
@blueprint.response(
    200,
    VllmTokens,
    example={"count": 3, "max_model_len": NO_LIMIT, "tokens": [257, 101, 114], "token_strs": None},
)
def vllm_tokenize(body: dict[str, Any], ref: str) -> Response:
    """Encode a prompt or a chat, as vLLM does"""
    resolved = resolve(ref)
    tokenizer, is_prompt = resolved.tokenizer, "prompt" in body
    text = body["prompt"] if is_prompt else render_as_vllm(tokenizer, body)
    add_special = body.get("add_special_tokens", is_prompt)
    ids = tokenizer.encode_array(text, parse_special=True, add_special=add_special)
    count_tokens("encode", len(ids))
    spell = cache(lambda token: orjson.dumps(tokenizer.token_spelling(token)))
    spellings = Written(array_parts(in_blocks(map(spell, ids))))
    answer = {
        "count": len(ids),
        "max_model_len": NO_LIMIT,
        "tokens": Written(id_array(ids)),
        "token_strs": spellings if body["return_token_strs"] else None,
    }
    return peer_answer(resolved, answer)


@blueprint.post("/compat/vllm/<ref>/detokenize", role="reader")
@blueprint.body(VllmDetokenizeRequest, example={"tokens": [257, 101, 114]})
@blueprint.response(200, VllmPrompt, example={"prompt": "lower"})
def vllm_detokenize(body: dict[str, Any], ref: str) -> Response:
    """Decode ids, as vLLM does"""
    resolved = resolve(ref)
    check_decoded_size(resolved.tokenizer, [body["tokens"]])
    data = resolved.tokenizer.decode(body["tokens"])
    if _cleans_up_spaces(resolved):
        for spaced in _SPACED:
            data = data.replace(spaced, spaced.strip())
    count_tokens("decode", len(body["tokens"]))
    return peer_answer(resolved, {"prompt": utf8_string(data)})


@blueprint.get("/compat/vllm/<ref>/tokenizer_info", role="reader")
@blueprint.response(
    200,
    {"type": "object", "required": ["tokenizer_class"]},
    example={"tokenizer_class": TOKENIZER_CLASS, "eos_token": "<|end|>"},
)
def vllm_tokenizer_info(ref: str) -> Response:
    """Show token roles and the chat template, as vLLM does"""
    resolved = resolve(ref)
    vocabulary = resolved.tokenizer.vocabulary
    info = {"tokenizer_class": TOKENIZER_CLASS, "name_or_path": resolved.reference}
    return peer_answer(resolved, {**info, **vocabulary.roles, **template_setting(vocabulary)})


def _cleans_up_spaces(resolved: Resolved) -> bool:
    def look_up() -> tuple[bool, int]:
        return registry().vocabularies.get(resolved.reference).cleans_up_spaces, KIB

    return registry().cache.get(("cleans_up_spaces", resolved.entry.id), look_up)


def vllm_error(error: Exception) -> werkzeug.Response:
    return with_openai_error(problem_for(error), ERROR_TYPES, param=None)


blueprint.register_error_handler(Exception, vllm_error)
