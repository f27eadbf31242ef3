"""Giving a template each message in the form that it was written for.

Templates disagree on whether a call's arguments are an object or a string, and on whether content may be a list
of parts or null. Given the other form, they fail, print Python's `repr`, encode JSON twice or leave the text out.
Nothing declares the form, so each template is tried on tiny conversations, once for each question that comes up.
"""

import json
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Literal

from tokenloupe.conversations.conversation import (
    Conversation,
    Message,
    arguments_object,
    arguments_text,
    texts_of,
    with_arguments,
)
from tokenloupe.conversations.sandbox import TemplateStoppedError
from tokenloupe.core.errors import InputError

_FIRST, _SECOND = "probeone", "probetwo"
_PARTS = [{"type": "text", "text": _FIRST}, {"type": "text", "text": _SECOND}]
_ARGUMENTS = {"probekey": "probevalue"}
_SCHEMA = {"type": "object", "properties": {"city": {"type": "string", "description": "Where"}}, "required": ["city"]}
_TOOLS = [{"type": "function", "function": {"name": "look", "description": "Looks", "parameters": _SCHEMA}}]
_CALL_ID = "call00001"  # Mistral's templates insist on nine characters
_QUESTION: Message = {"role": "user", "content": "Hi"}
_ContentForm = Literal["text", "one part", "parts", "either"]


class Forms:
    """What one template takes. `render` runs it on a conversation as it stands."""

    def __init__(self, render: Callable[[Conversation], str]) -> None:
        self._render = render
        self._content_form = cache(self._find_content_form)

    def fit(self, message: Message, number: int) -> Message:
        """The message, changed only where the template would get it wrong. `number` names it in an error."""
        if message.get("tool_calls"):
            if self._arguments_form is dict:
                message = with_arguments(message, lambda given: arguments_object(given, number))
            elif self._arguments_form is str:
                message = with_arguments(message, arguments_text)
        role, content = message["role"], message.get("content")
        if isinstance(content, str):
            return message
        if content is None:
            if role not in ("assistant", "tool") or self._takes_no_content(message):
                return message
            content = ""
        if isinstance(content, list):
            if self._content_form(role) == "text":
                content = "".join(texts_of(message))
            elif self._content_form(role) == "one part":
                content = [_part("".join(texts_of(message)))]
            else:
                content = [_part(each) if isinstance(each, str) else each for each in content]
        return message | {"content": content}

    def leaves_out(self, message: Message) -> bool:
        """Whether its content is a string where the template, written for a vision model, reads only parts."""
        content = message.get("content")
        is_text = bool(content) and isinstance(content, str)
        return is_text and self._needs_parts and self._content_form(message["role"]) in ("one part", "parts")

    def in_parts(self, message: Message) -> Message:
        """With its string as a part, if the template reads only parts."""
        return message | {"content": [_part(message["content"])]} if self.leaves_out(message) else message

    @cached_property
    def _needs_parts(self) -> bool:
        """Asked first, so that an ordinary template is tried only once for an ordinary conversation."""
        return _FIRST not in self._try([{"role": "user", "content": _FIRST}]) and self._content_form("user") == "parts"

    def _find_content_form(self, role: str) -> _ContentForm:
        def rendered(content: object) -> str:
            own: Message = {"role": role, "content": content}
            if role == "tool":
                result = own | {"name": "look", "tool_call_id": _CALL_ID}
                return self._try([_QUESTION, _call(self._sample_arguments, content=""), result], _TOOLS)
            if role == "user":
                return self._try([own])
            question = {"role": "user", "content": [_part("Hi")]} if self._needs_parts else _QUESTION
            return self._try([question, own] if role == "assistant" else [own, question])

        text = rendered(_PARTS)
        between = text.partition(_FIRST)[2].partition(_SECOND)[0]
        if _FIRST not in text or _SECOND not in text or "'type'" in between or '"type"' in between:
            return "one part" if _FIRST not in rendered(_FIRST) and _FIRST in rendered(_PARTS[:1]) else "text"
        return "either" if _FIRST in rendered(_FIRST) else "parts"

    @cached_property
    def _arguments_form(self) -> type | None:
        """None if it makes no difference."""
        for content in ("", None):  # some show a call only if it has no content
            as_object, as_text = (
                self._try([_QUESTION, _call(arguments, content=content)], _TOOLS)
                for arguments in (_ARGUMENTS, json.dumps(_ARGUMENTS))
            )
            if "probevalue" in as_object and repr(_ARGUMENTS) not in as_object:
                return None if as_object == as_text else dict
            if json.dumps(_ARGUMENTS) in as_text:
                return str
        return None

    @property
    def _sample_arguments(self) -> object:
        return json.dumps(_ARGUMENTS) if self._arguments_form is str else _ARGUMENTS

    def _takes_no_content(self, message: Message) -> bool:
        return bool(message.get("tool_calls")) and self._calls_without_content["content" in message]

    @cached_property
    def _calls_without_content(self) -> dict[bool, bool]:
        """Whether it can do a call whose content is null (True), and one that has no such field (False)."""
        empty, null, absent = (
            self._try([_QUESTION, _call(self._sample_arguments, **content)], _TOOLS)
            for content in ({"content": ""}, {"content": None}, {})
        )
        return {True: bool(null) and null.count("None") <= empty.count("None"), False: bool(absent)}

    def _try(self, messages: list[Message], tools: list[Any] | None = None) -> str:
        """Empty if the template refuses."""
        try:
            return self._render(Conversation(messages, tools))
        except TemplateStoppedError:
            raise
        except InputError:
            return ""


def _part(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _call(arguments: object, **content: str | None) -> Message:
    call = {"id": _CALL_ID, "type": "function", "function": {"name": "look", "arguments": arguments}}
    return {"role": "assistant", **content, "tool_calls": [call]}
