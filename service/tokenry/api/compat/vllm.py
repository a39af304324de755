"""vLLM's tokenizer routes."""

from collections.abc import Iterator
from functools import cache

import orjson
import werkzeug
from flask import Response

from tokenry.api.compat.shared import WithHeaders, count_tokens, with_openai_error
from tokenry.api.compat.vllm_chat import render_as_vllm
from tokenry.api.http.answers import json_answer
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import provenance_headers, registry, resolve
from tokenry.api.http.problems import problem_for
from tokenry.api.http.streaming import array_parts, id_array, in_blocks, utf8_string, written
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.contract.compatibility import (
    NO_MODEL_LENGTH,
    VllmDetokenizeRequest,
    VllmPrompt,
    VllmTokenizeRequest,
    VllmTokens,
)
from tokenry.formats.configuration import template_setting
from tokenry.formats.exporting import TOKENIZER_CLASS
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.settings import KIB
from tokenry.tokenizer.engines.interface import Tokenizer

blueprint = Blueprint("vllm", "vLLM's tokenizer routes")

ERROR_TYPES = {
    400: "BadRequestError",
    401: "AuthenticationError",
    404: "NotFoundError",
    429: "RateLimitError",
    500: "InternalServerError",
}
# What transformers' `clean_up_tokenization_spaces` takes the spaces from, in its order.
_SPACED = (b" .", b" ?", b" !", b" ,", b" ' ", b" n't", b" 'm", b" 's", b" 've", b" 're")


@blueprint.post("/compat/vllm/<ref>/tokenize", role="reader")
@blueprint.body(VllmTokenizeRequest, example={"prompt": "lower"})
@blueprint.response(
    200,
    VllmTokens,
    example={
        "count": 3,
        "max_model_len": NO_MODEL_LENGTH,
        "tokens": [257, 101, 114],
        "token_strs": None,
    },
)
def vllm_tokenize(body: VllmTokenizeRequest, ref: str) -> WithHeaders[VllmTokens]:
    """Encode a prompt or a chat, as vLLM does"""
    resolved = resolve(ref)
    tokenizer, add_special = resolved.tokenizer, body.add_special_tokens
    if add_special is None:
        add_special = body.prompt is not None
    text = render_as_vllm(tokenizer, body) if body.prompt is None else body.prompt
    ids = tokenizer.encode_array(text, parse_special=True, add_special=add_special)
    count_tokens("encode", len(ids))
    answer = VllmTokens(
        count=len(ids),
        max_model_len=NO_MODEL_LENGTH,
        tokens=written(id_array(ids)),
        token_strs=written(_spellings(tokenizer, ids)) if body.return_token_strs else None,
    )
    return answer, provenance_headers(resolved.entry)


@blueprint.post("/compat/vllm/<ref>/detokenize", role="reader")
@blueprint.body(VllmDetokenizeRequest, example={"tokens": [257, 101, 114]})
@blueprint.response(200, VllmPrompt, example={"prompt": "lower"})
def vllm_detokenize(body: VllmDetokenizeRequest, ref: str) -> WithHeaders[VllmPrompt]:
    """Decode ids, as vLLM does"""
    resolved = resolve(ref)
    check_decoded_size(resolved.tokenizer, [body.tokens])
    data = resolved.tokenizer.decode(body.tokens)
    if _cleans_up_spaces(resolved):
        for spaced in _SPACED:
            data = data.replace(spaced, spaced.strip())
    count_tokens("decode", len(body.tokens))
    return VllmPrompt(prompt=utf8_string(data)), provenance_headers(resolved.entry)


@blueprint.get("/compat/vllm/<ref>/tokenizer_info", role="reader")
@blueprint.response(
    200,
    {"type": "object", "required": ["tokenizer_class"]},
    example={"tokenizer_class": TOKENIZER_CLASS, "eos_token": "<|end|>"},
)
def vllm_tokenizer_info(ref: str) -> WithHeaders[Response]:
    """Show token roles and the chat template, as vLLM does"""
    resolved = resolve(ref)
    vocabulary = resolved.tokenizer.vocabulary
    info = {"tokenizer_class": TOKENIZER_CLASS, "name_or_path": resolved.reference}
    return json_answer(
        {**info, **vocabulary.roles, **template_setting(vocabulary)}
    ), provenance_headers(resolved.entry)


def _spellings(tokenizer: Tokenizer, ids: memoryview) -> Iterator[bytes]:
    spell = cache(lambda token: orjson.dumps(tokenizer.token_spelling(token)))
    return array_parts(in_blocks(map(spell, ids)))


def _cleans_up_spaces(resolved: Resolved) -> bool:
    def look_up() -> tuple[bool, int]:
        return registry().vocabularies.get(resolved.reference).cleans_up_spaces, KIB

    return registry().cache.get(("cleans_up_spaces", resolved.entry.id), look_up)


def vllm_error(error: Exception) -> werkzeug.Response:
    return with_openai_error(problem_for(error), ERROR_TYPES, param=None)


blueprint.register_error_handler(Exception, vllm_error)
