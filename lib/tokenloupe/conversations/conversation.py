"""A conversation, in the form that OpenAI's API and transformers share."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from tokenloupe.conversations.nulls import without_filler
from tokenloupe.conversations.template_args import TemplateArgs, check_name
from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates

Message = dict[str, Any]
_CONTENT = (str, list, type(None))
_NULLS_DROPPED = (
    "Null arguments or defaults were read as absent, since Arrow fills absent fields with null. "
    "To keep them, store arguments and tools as JSON strings."
)


@dataclass(frozen=True)
class Conversation:
    """Messages, with the tools that they may call. `of` makes one from a user's data."""

    messages: list[Message]
    tools: list[Any] | None = None
    template_args: TemplateArgs = field(default_factory=dict)  # a record's `chat_template_kwargs`
    guesses: tuple[str, ...] = ()  # made in reading it, for the user to see

    @classmethod
    def of(cls, messages: Any, tools: Any = None, template_args: Any = None) -> "Conversation":
        """From fields as data sets store them: filled with nulls, or with JSON inside strings."""
        if not tools and not template_args and _are_plain(messages):
            return cls(list(messages))
        given = {"messages": messages, "tools": tools or [], "template_args": template_args or {}}
        try:
            record, guessed = without_filler(given)
        except RecursionError:
            raise InputError("The conversation is nested too deeply.") from None
        messages, tools = record.get("messages", []), _unpacked(record["tools"], "The field 'tools'")
        if isinstance(tools, list):
            tools = [_unpacked(each, f"Tool {number}") for number, each in enumerate(tools, 1)]
        if isinstance(messages, list):
            messages = [_with_calls_unpacked(each, number) for number, each in enumerate(messages, 1)]
        template_args = _unpacked(record["template_args"], "The field 'chat_template_kwargs'")
        return cls(messages, tools or None, template_args or {}, (_NULLS_DROPPED,) if guessed else ())

    def __post_init__(self) -> None:
        if not isinstance(self.messages, list) or not self.messages:
            raise InputError('A conversation is a list of messages, such as [{"role": "user", "content": "Hi"}].')
        for number, message in enumerate(self.messages, 1):
            if not isinstance(message, dict) or not isinstance(message.get("role"), str):
                raise InputError(f'Message {number} has no "role". Each needs a role, and usually a "content".')
            if not isinstance(message.get("content"), _CONTENT):
                raise InputError(f"The content of message {number} is neither text nor a list of parts.")
            if "tool_calls" in message and not _are_objects(message["tool_calls"]):
                raise InputError(f'The "tool_calls" of message {number} must be a list of calls, each an object.')
        if not _are_objects(self.tools):
            raise InputError("The tools must be a list of definitions.")
        if not isinstance(self.template_args, dict):
            raise InputError('"chat_template_kwargs" must be an object, such as {"enable_thinking": false}.')
        for name in self.template_args:
            check_name(name, "chat_template_kwargs")

    def to_json(self) -> dict[str, object]:
        """The record that `as_conversation` reads."""
        record = {"messages": self.messages, "tools": self.tools, "chat_template_kwargs": self.template_args}
        return {name: value for name, value in record.items() if value}

    @property
    def awaits_reply(self) -> bool:
        return bool(self.messages[-1]["role"] != "assistant")


def _are_plain(messages: Any) -> bool:
    """Whether each has only a role and a text, as most do, so that there is nothing to unpack."""
    if type(messages) is not list:
        return False
    for message in messages:
        if not (type(message) is dict and len(message) == 2 and type(message.get("content")) is str):
            return False
        if type(message.get("role")) is not str:
            return False
    return True


def _are_objects(value: object) -> bool:
    return value is None or (isinstance(value, list) and all(isinstance(each, dict) for each in value))


def _unpacked(value: Any, name: str) -> Any:
    if not isinstance(value, str):
        return value
    return parse_json(value, name) if value.strip() else None


def _with_calls_unpacked(message: Any, number: int) -> Any:
    """Several templates take the mere presence of the field for a call, so an empty one goes."""
    if not isinstance(message, dict) or "tool_calls" not in message:
        return message
    if calls := _unpacked(message["tool_calls"], f"The field 'tool_calls' of message {number}"):
        return message | {"tool_calls": calls}
    return {name: value for name, value in message.items() if name != "tool_calls"}


def parse_json(text: str, name: str) -> Any:
    """JSON's value, with lone surrogates replaced. Errors call the text `name`."""
    try:
        value = json.loads(text)
        return json.loads(replace_surrogates(json.dumps(value, ensure_ascii=False))[0])
    except json.JSONDecodeError as error:
        many = " For many conversations, choose one with --document, or use `tokenloupe count`."
        advice = many if error.msg == "Extra data" else ""
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}).{advice}"
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is nested too deeply, or holds a number with too many digits.") from None


def as_conversation(value: Any, name: str) -> Conversation:
    """From a list of messages, or an object with `messages` and perhaps `tools`."""
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, list) or (isinstance(first, dict) and "messages" in first):
        if len(value) > 1:
            raise InputError(f"{name} holds {len(value):,} conversations. Give one, or use `tokenloupe count`.")
        value = first
    if isinstance(value, dict):
        return Conversation.of(value.get("messages"), value.get("tools"), value.get("chat_template_kwargs"))
    return Conversation.of(value)


def calls_of(message: Message) -> list[dict[str, Any]]:
    """Its tool calls, if any."""
    return message.get("tool_calls") or []


def function_of(call_or_tool: dict[str, Any]) -> dict[str, Any]:
    """What holds the name, which OpenAI's form wraps in `function`."""
    inner = call_or_tool.get("function")
    return inner if isinstance(inner, dict) else call_or_tool


def with_arguments(message: Message, change: Callable[[object], object]) -> Message:
    """A copy in which the arguments of each call went through `change`."""
    calls = []
    for call in calls_of(message):
        function = function_of(call)
        changed = function | {"arguments": change(function.get("arguments", {}))}
        calls.append(changed if function is call else call | {"function": changed})
    return message | {"tool_calls": calls}


def arguments_text(arguments: object) -> str:
    """A call's arguments as a string of JSON, which is OpenAI's form."""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def arguments_object(arguments: object, number: int) -> object:
    """A call's arguments as an object, which is transformers' form. `number` is that of its message."""
    parsed = _unpacked(arguments, f"The string of arguments in message {number}")
    return {} if parsed is None else parsed


def texts_of(message: Message) -> list[str]:
    found: list[str] = []
    with_texts(message, lambda text: found.append(text) or text)  # type: ignore[func-returns-value]
    return found


def with_texts(message: Message, change: Callable[[str], str]) -> Message:
    """A copy in which the content, or each of its text parts, went through `change`."""

    def changed(part: Any) -> Any:
        if isinstance(part, dict) and isinstance(part.get("text"), str):
            return part | {"text": change(part["text"])}
        return change(part) if isinstance(part, str) else part

    content = message.get("content")
    if content is None:
        return message
    return message | {"content": list(map(changed, content)) if isinstance(content, list) else changed(content)}
