"""A chat as vLLM hands it to a template, which is not quite as it was sent."""

from typing import Any

from tokenry.chat.conversation import Json
from tokenry.chat.messages import choose_template, render_chat
from tokenry.chat.templates.preparing import parse_object
from tokenry.contract.compatibility import VllmTokenizeRequest
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer


def render_as_vllm(tokenizer: Tokenizer, body: VllmTokenizeRequest) -> str:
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
