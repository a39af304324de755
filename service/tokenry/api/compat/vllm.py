"""vLLM's tokenizer routes."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import orjson
import werkzeug

from tokenry.api.compat.shared import WithHeaders, with_openai_error
from tokenry.api.http.blueprint import Blueprint, up_to
from tokenry.api.http.context import count_tokens, provenance_headers, registry, resolve
from tokenry.api.http.problems import problem_for
from tokenry.api.http.streaming import id_array, utf8_string, written
from tokenry.api.resources.text.decoded_size import check_decoded_size
from tokenry.api.resources.text.token_rows import remembered, row_array
from tokenry.chat.conversation import Json
from tokenry.chat.messages import choose_template, render_chat
from tokenry.chat.templates.preparing import parse_object
from tokenry.contract.compatibility import (
    NO_MODEL_LENGTH,
    VllmDetokenizeRequest,
    VllmPrompt,
    VllmTokenizeRequest,
    VllmTokenizerInfo,
    VllmTokens,
)
from tokenry.errors import InvalidInput
from tokenry.formats.configuration import template_setting
from tokenry.formats.huggingface.tokenizer_config import GENERAL_CLASS, cleans_up_spaces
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


def _tokenizes_quickly(body: VllmTokenizeRequest, size: int) -> bool:
    return size <= 16 * KIB or (body.messages is None and not body.return_token_strs)


@blueprint.post("/compat/vllm/<ref>/tokenize", role="reader", on_loop=_tokenizes_quickly)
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
    text = _render_chat(tokenizer, body) if body.prompt is None else body.prompt
    ids = tokenizer.encode_array(text, parse_special=True, add_special=add_special)
    count_tokens("encode", len(ids))
    answer = VllmTokens(
        count=len(ids),
        max_model_len=_context_window(resolved, body.model) or NO_MODEL_LENGTH,
        tokens=written(id_array(ids)),
        token_strs=written(_spellings(tokenizer, ids)) if body.return_token_strs else None,
    )
    return answer, provenance_headers(resolved.entry)


@blueprint.post("/compat/vllm/<ref>/detokenize", role="reader", on_loop=up_to(128 * KIB))
@blueprint.body(VllmDetokenizeRequest, example={"tokens": [257, 101, 114]})
@blueprint.response(200, VllmPrompt, example={"prompt": "lower"})
def vllm_detokenize(body: VllmDetokenizeRequest, ref: str) -> WithHeaders[VllmPrompt]:
    """Decode ids, as vLLM does"""
    resolved = resolve(ref)
    check_decoded_size(resolved.tokenizer, [body.tokens])
    data = resolved.tokenizer.decode(body.tokens)
    if cleans_up_spaces(
        registry().vocabularies.source_settings(resolved.entry), resolved.tokenizer.mode
    ):
        for spaced in _SPACED:
            data = data.replace(spaced, spaced.strip())
    count_tokens("decode", len(body.tokens))
    return VllmPrompt(prompt=utf8_string(data)), provenance_headers(resolved.entry)


@blueprint.get("/compat/vllm/<ref>/tokenizer_info", role="reader")
@blueprint.response(
    200,
    VllmTokenizerInfo,
    example={"tokenizer_class": GENERAL_CLASS, "name_or_path": "demo@1", "eos_token": "<|end|>"},
)
def vllm_tokenizer_info(ref: str) -> WithHeaders[VllmTokenizerInfo]:
    """Show token roles and the chat template, as vLLM does"""
    resolved = resolve(ref)
    vocabulary = resolved.tokenizer.vocabulary
    info = VllmTokenizerInfo.of(
        SimpleNamespace(**vocabulary.roles),
        tokenizer_class=GENERAL_CLASS,
        name_or_path=resolved.reference,
        **template_setting(vocabulary),
    )
    return info, provenance_headers(resolved.entry)


def _render_chat(tokenizer: Tokenizer, body: VllmTokenizeRequest) -> str:
    """Render a chat as vLLM hands it to a template, which is not quite as it was sent."""
    arguments = body.chat_template_kwargs or {}
    if body.chat_template is not None or arguments.get("chat_template") is not None:
        raise InvalidInput(
            "chat_template_not_accepted",
            "A request cannot bring its own chat template. Import the vocabulary with it.",
            "/chat_template",
        )
    tools = None if body.tools is None else [_tool(tool) for tool in body.tools]
    return render_chat(
        tokenizer,
        [_message(message) for message in body.messages or []],
        # vLLM does not refuse tools that the template never reads.
        tools=tools if choose_template(tokenizer, tools).reads_tools else None,
        chat_template_kwargs={
            name: value for name, value in arguments.items() if name != "add_generation_prompt"
        },
        add_generation_prompt=body.add_generation_prompt,
        continue_final_message=body.continue_final_message,
        part_separator="\n",
        developer_as_system=True,
    )


def _message(sent: Json) -> Json:
    content, calls = sent.get("content"), sent.get("tool_calls") or None
    return {
        **sent,
        "content": "" if content is None else content,
        "tool_calls": [_tool_call(call) for call in calls] if isinstance(calls, list) else calls,
    }


def _tool_call(call: Any) -> Any:
    """Arguments that are not a JSON object become an empty one."""
    if not (isinstance(call, dict) and isinstance(function := call.get("function"), dict)):
        return call
    sent = function.get("arguments")
    arguments = parse_object(sent) if isinstance(sent, str) else sent
    arguments = arguments if isinstance(arguments, dict) else {}
    return {**call, "function": {**function, "arguments": arguments}}


def _tool(tool: Json) -> Json:
    """Templates print a tool whole, so the key order and the nulls that vLLM adds cost tokens."""
    if not isinstance(function := tool.get("function"), dict):
        raise InvalidInput(
            "invalid_tool", 'A tool is {"type": "function", "function": {...}}.', "/tools"
        )
    blank = dict.fromkeys(("name", "description", "parameters"))
    return {"type": "function", "function": None, **tool} | {"function": blank | function}


def _spellings(tokenizer: Tokenizer, ids: memoryview) -> Iterable[bytes]:
    spellings_of = remembered(_spelling, tokenizer)
    return row_array(len(ids), lambda rows: b",".join(spellings_of(ids[rows])))


def _spelling(tokenizer: Tokenizer, token: int) -> bytes:
    return orjson.dumps(tokenizer.token_spelling(token))


def _context_window(resolved: Resolved, model: object) -> int | None:
    """Return that of the model that a request names, or else of those that use the vocabulary."""
    models = registry().models
    if isinstance(model, str) and (window := models.resolve(model).window.context_window):
        return window
    names = (
        name
        for name, entry in models.entries().items()
        if entry.vocabulary and entry.vocabulary.partition("@")[0] == resolved.entry.name
    )
    windows = (models.resolve(name).window.context_window for name in names)
    return min(filter(None, windows), default=None)


def vllm_error(error: Exception) -> werkzeug.Response:
    return with_openai_error(problem_for(error), ERROR_TYPES, param=None)


blueprint.answer_errors_with(vllm_error)
