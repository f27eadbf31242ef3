"""Harmony, the chat format of gpt-oss, for the bare `o200k_harmony` encoding.

Where the format leaves a choice, such as the spacing of a tool's types, this gives the text of the template that
gpt-oss ships with. Unlike that template, it keeps every call of a message, and later system messages.
"""

import json
from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

from tokenloupe.conversations.conversation import (
    Conversation,
    Message,
    arguments_object,
    calls_of,
    function_of,
    texts_of,
    with_arguments,
)
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted

HARMONY_ARGS = {
    "model_identity": "You are ChatGPT, a large language model trained by OpenAI.",
    "reasoning_effort": "medium",
}
_INSTRUCTING = ("system", "developer")
_SIMPLE_TYPES = {"string": "string", "number": "number", "integer": "number", "boolean": "boolean"}
_LONGEST_ITEM_TYPE = 50


def speaks_harmony(tokenizer: Tokenizer) -> bool:
    """Whether it is gpt-oss's encoding."""
    return tokenizer.source.settings.get("encoding") == "o200k_harmony"


def harmony_prompt(conversation: Conversation, *, generation_prompt: bool, today: str = "") -> str:
    """The whole prompt, with its control tokens spelled out."""
    if conversation.template_args.get("builtin_tools"):
        raise InputError("builtin_tools needs the model's own template. Give it with --template.")
    first = conversation.messages[0]
    developer = _instructions(first) if first["role"] in _INSTRUCTING else ""
    if conversation.tools:
        try:
            declared = "".join(_declaration(function_of(tool)) for tool in conversation.tools)
        except (AttributeError, TypeError):
            raise InputError('The "parameters" of a tool are not a JSON schema. Correct its definition.') from None
        developer += f"# Tools\n\n## functions\n\nnamespace functions {{\n\n{declared}}} // namespace functions"
    opening = _framed("system", _system(conversation, today)) + (_framed("developer", developer) if developer else "")
    turns = "".join(_turns(conversation.messages, generation_prompt))
    return opening + turns + ("<|start|>assistant" if generation_prompt else "")


def harmony_messages(messages: list[Message]) -> list[Message]:
    """The same, with arguments as objects, and each result tied to its call by an id."""
    tied, given, calls = [], list[dict[str, Any]](), list[dict[str, Any]]()
    for number, message in enumerate(messages, 1):
        changes: Message = {}
        if message["role"] == "assistant":
            given = calls_of(message)
            parsed = calls_of(with_arguments(message, partial(arguments_object, number=number)))
            calls = [call | {"id": f"call{place}"} for place, call in enumerate(parsed)]
            changes = {"tool_calls": calls} if calls else {}
        elif message["role"] == "tool":
            changes = {"tool_call_id": calls[given.index(_answered_call(message, given, number))]["id"]}
        tied.append(message | changes)
    return tied


def _system(conversation: Conversation, today: str) -> str:
    chosen = {**HARMONY_ARGS, **conversation.template_args}
    lines = [
        str(chosen["model_identity"]),
        "Knowledge cutoff: 2024-06",
        f"Current date: {today or date.today()}\n",
        f"Reasoning: {chosen['reasoning_effort']}\n",
        "# Valid channels: analysis, commentary, final. Channel must be included for every message.",
    ]
    if conversation.tools:
        lines.append("Calls to these tools must go to the commentary channel: 'functions'.")
    return "\n".join(lines)


def _turns(messages: list[Message], generation_prompt: bool) -> Iterator[str]:
    answers = [n for n, each in enumerate(messages, 1) if each["role"] == "assistant" and not calls_of(each)]
    calls: list[dict[str, Any]] = []
    for number, message in enumerate(messages, 1):
        role, text, thinking = message["role"], "".join(texts_of(message)), message.get("thinking")
        if role == "user":
            yield _framed("user", text)
        elif role in _INSTRUCTING:
            if number > 1:
                yield _framed("developer", _instructions(message))
        elif role == "tool":
            sender = f"functions.{function_of(_answered_call(message, calls, number)).get('name')} to=assistant"
            yield _framed(f"{sender}<|channel|>commentary", _json(text))
        elif role != "assistant":
            raise InputError(f"Message {number} has the role {quoted(role)}, which gpt-oss's format lacks.")
        elif calls := calls_of(message):
            if not answers or answers[-1] < number:  # reasoning is kept only until it has led to an answer
                yield from (_framed("assistant<|channel|>analysis", str(each)) for each in (thinking, text) if each)
            for call in map(function_of, calls):
                channel = f"commentary {call.get('content_type', 'json')}"
                header = f"assistant to=functions.{call.get('name')}<|channel|>{channel}"
                yield _framed(header, _json(arguments_object(call.get("arguments", {}), number)), "<|call|>")
        else:
            is_end = number == len(messages) and not generation_prompt
            if is_end and thinking is not None:
                yield _framed("assistant<|channel|>analysis", str(thinking))
            yield _framed("assistant<|channel|>final", text, "<|return|>" if is_end else "<|end|>")


def _answered_call(result: Message, calls: list[dict[str, Any]], number: int) -> dict[str, Any]:
    if not calls:
        raise InputError(f"Message {number} is a tool's result, but follows no call. Add the call before it.")
    by_id = [call for call in calls if call.get("id") and call["id"] == result.get("tool_call_id")]
    by_name = [call for call in calls if function_of(call).get("name") == result.get("name")]
    return [*by_id, *by_name, *calls][0]


def _instructions(message: Message) -> str:
    return f"# Instructions\n\n{text}\n\n" if (text := "".join(texts_of(message))) else ""


def _framed(header: str, text: str, end: str = "<|end|>") -> str:
    return f"<|start|>{header}<|message|>{text}{end}"


def _declaration(tool: dict[str, Any]) -> str:
    """A tool as a type of TypeScript."""
    lines = []
    for label, schema in _fields(tool.get("parameters") or {}):
        if schema.get("description"):
            lines.append(f"// {schema['description']}\n")
        default = ""
        if "default" in schema:
            is_bare = isinstance(schema["default"], str) and (schema.get("enum") or schema.get("oneOf"))
            comma = "" if schema.get("oneOf") and not schema.get("enum") else ", "
            default = f"{comma}// default: {schema['default'] if is_bare else _json(schema['default'])}"
        lines.append(f"{label}: {_type(schema)}{default},\n")
    parameters = f"_: {{\n{''.join(lines)}}}" if lines else ""
    comment = f"// {tool['description']}\n" if "description" in tool else ""
    return f"{comment}type {tool.get('name')} = ({parameters}) => any;\n\n"


def _fields(schema: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    required = schema.get("required") or []
    return [(name if name in required else f"{name}?", each) for name, each in schema.get("properties", {}).items()]


def _type(schema: dict[str, Any]) -> str:
    kind, or_null = schema.get("type"), " | null" if schema.get("nullable") else ""
    if kind == "array":
        items = schema.get("items") or {}
        item = _SIMPLE_TYPES.get(str(items.get("type"))) or _type(items)
        return f"{'any' if item == 'object | object' or len(item) > _LONGEST_ITEM_TYPE else item}[]{or_null}"
    if isinstance(kind, list) and kind:
        return " | ".join(kind)
    if schema.get("oneOf"):
        return " | \n".join(map(_variant, schema["oneOf"]))
    if kind == "string":
        return " | ".join(f'"{each}"' for each in schema["enum"]) if schema.get("enum") else f"string{or_null}"
    if kind == "object":
        fields = ", ".join(f"{label}: \n{' ' * 16}{_type(each)}" for label, each in _fields(schema))
        return f"{{\n{fields}}}" if fields else "object"
    return _SIMPLE_TYPES.get(str(kind), "any")


def _variant(schema: dict[str, Any]) -> str:
    comment = f"// {schema['description']}" if schema.get("description") else ""
    default = f"{' ' * 20}// default: {_json(schema['default'])}" if "default" in schema else ""
    return _type(schema) + comment + default


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
