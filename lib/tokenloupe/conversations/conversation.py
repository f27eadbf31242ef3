"""A conversation, in the form that OpenAI's API and transformers share."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates

Message = dict[str, Any]


@dataclass(frozen=True)
class Conversation:
    messages: list[Message]
    tools: list[Any] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.messages, list) or not self.messages:
            raise InputError('A conversation is a list of messages, such as [{"role": "user", "content": "Hi"}].')
        for number, message in enumerate(self.messages, 1):
            if not isinstance(message, dict) or not isinstance(message.get("role"), str):
                raise InputError(f'Message {number} has no "role". Each needs a role, and usually a "content".')
            if not isinstance(message.get("content"), str | list | None):
                raise InputError(f"The content of message {number} is neither text nor a list of parts.")
        if not isinstance(self.tools, list | None):
            raise InputError("The tools must be a list of definitions.")

    @property
    def awaits_reply(self) -> bool:
        return bool(self.messages[-1]["role"] != "assistant")


def parse_json(text: str, name: str) -> Any:
    """JSON's value, with lone surrogates replaced. Errors call the text `name`."""
    try:
        value = json.loads(text)
        return json.loads(replace_surrogates(json.dumps(value, ensure_ascii=False))[0])
    except json.JSONDecodeError as error:
        advice = " For many conversations, use `tokenloupe count`." if error.msg == "Extra data" else ""
        raise InputError(
            f"{name}, line {error.lineno}, column {error.colno}: not valid JSON ({error.msg}).{advice}"
        ) from None
    except (ValueError, RecursionError):
        raise InputError(f"{name} is nested too deeply, or holds a number with too many digits.") from None


def parse_conversation(text: str, name: str) -> Conversation:
    return as_conversation(parse_json(text, name), name)


def as_conversation(value: Any, name: str) -> Conversation:
    """From a list of messages, or an object with `messages` and perhaps `tools`."""
    first = value[0] if isinstance(value, list) and value else None
    if isinstance(first, list) or (isinstance(first, dict) and "messages" in first):
        if len(value) > 1:
            raise InputError(f"{name} holds {len(value):,} conversations. Give one, or use `tokenloupe count`.")
        value = first
    return (
        Conversation(value.get("messages", []), value.get("tools") or None)
        if isinstance(value, dict)
        else Conversation(value)
    )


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
