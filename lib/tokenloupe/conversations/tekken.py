"""Mistral's chat format, which a tekken.json names by its version alone. The ids are those of mistral-common.

It is not a template: control tokens are placed by id, so a message that spells one stays text.
"""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from tokenloupe.conversations.conversation import Conversation, Message, arguments_text, calls_of, function_of, texts_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted

_VERSIONS = {"v3": 3, "v7": 7, "v11": 11, "v13": 13}
_BETWEEN_TEXTS = "\n\n"


class Control(NamedTuple):
    """A control token, by its spelling."""

    text: str


Piece = str | Control


def tekken_version(tokenizer: Tokenizer) -> int | None:
    """None for any other tokenizer, and for a version whose format we do not know."""
    return _VERSIONS.get(tokenizer.source.embedded_config.get("tekken_version", ""))


def ids_of(pieces: list[Piece], tokenizer: Tokenizer) -> list[int]:
    """Each text is encoded on its own."""
    ids = []
    for piece in pieces:
        if isinstance(piece, str):
            ids += tokenizer.encode(piece)
        elif piece.text in tokenizer.special_tokens:
            ids.append(tokenizer.special_tokens[piece.text])
        else:
            raise InputError(f"This conversation needs the token {piece.text}, which its tekken.json lacks.")
    return ids


def tekken_pieces(conversation: Conversation, version: int) -> list[Piece]:
    """The whole prompt. The format has no prompt for a reply, which simply follows."""
    return [piece for _, pieces in tekken_turns(conversation, version) for piece in pieces]


def tekken_turns(conversation: Conversation, version: int) -> Iterator[tuple[list[Message], list[Piece]]]:
    """The prompt a turn at a time, each with the messages that it was made of."""
    _check(conversation)
    turns = [(role, list(run)) for role, run in groupby(conversation.messages, lambda message: message["role"])]
    system = ""
    if version < 7:  # system messages go before the last user's text, and a user always speaks first
        system = _joined([each for role, run in turns if role == "system" for each in run if each.get("content")])
        turns = [(role, run) for role, run in turns if role != "system"]
        if not turns or turns[0][0] != "user":
            turns.insert(0, ("user", []))
    users = [place for place, (role, _) in enumerate(turns) if role == "user"]
    yield [], [Control("<s>")]
    call_ids: list[object] = []
    for place, (role, run) in enumerate(turns):
        pieces: list[Piece] = []
        if role == "user":
            if conversation.tools and place == users[0 if version >= 13 else -1]:
                pieces += _within("AVAILABLE_TOOLS", _json([_definition(tool) for tool in conversation.tools]))
            before = system + _BETWEEN_TEXTS if system and place == users[-1] else ""
            pieces += _within("INST", before + _joined(run))
        elif role == "system":
            for message in run:
                pieces += _within("SYSTEM_PROMPT", *_content([message]))
        elif role == "assistant":
            pieces += _reply(run, version)
            call_ids = [call.get("id") for message in run for call in calls_of(message)]
        else:
            for message in _in_order(run, call_ids) if version >= 13 else run:
                pieces += _within("TOOL_RESULTS", *_result(message, version))
        yield run, pieces


def _check(conversation: Conversation) -> None:
    for number, message in enumerate(conversation.messages, 1):
        if message["role"] not in ("system", "user", "assistant", "tool"):
            raise InputError(
                f"Message {number} has the role {quoted(message['role'])}. "
                "Mistral's format has only system, user, assistant and tool."
            )


def _reply(messages: list[Message], version: int) -> Iterator[Piece]:
    content = _content(messages)
    calls = [call for message in messages for call in calls_of(message)]
    if version < 7 and calls and any(content):
        raise InputError("Version 3 of Mistral's format has no place for text beside a tool call. Remove one.")
    if not (calls or any(content)):
        raise InputError("Mistral's format has no place for an empty reply. Remove it.")
    yield from [content[0].rstrip(" ")] if len(content) == 1 and isinstance(content[0], str) else content
    written = [_call(call) for call in calls]
    if version >= 11:
        for call in written:
            yield from (Control("[TOOL_CALLS]"), call["name"])
            if version == 11 and "id" in call:
                yield from (Control("[CALL_ID]"), call["id"])
            yield from (Control("[ARGS]"), _json(call["arguments"]))
    elif written:
        yield from (Control("[TOOL_CALLS]"), _json(written))
    if not any(message.get("prefix") for message in messages):  # a prefix is a reply for the model to continue
        yield Control("</s>")


def _call(call: dict[str, Any]) -> dict[str, Any]:
    function = function_of(call)
    written = {
        "name": str(function.get("name", "")),
        "arguments": _parsed(arguments_text(function.get("arguments", ""))),
    }
    if call.get("id") not in (None, "", "null"):
        written["id"] = str(call["id"])
    return written


def _result(message: Message, version: int) -> list[Piece]:
    value, call_id = _parsed(text := _joined([message])), message.get("tool_call_id")
    text = text if value is text else _json(value)
    if version >= 13:
        return [text]
    if call_id is None:
        raise InputError('Mistral\'s format needs a "tool_call_id" in the result of each tool. Add the id of its call.')
    if version < 7:
        return [_json({"content": value, "call_id": call_id})]
    return [str(call_id), Control("[TOOL_CONTENT]"), text]


def _in_order(results: list[Message], call_ids: list[object]) -> list[Message]:
    """Without ids in the prompt, only their order ties results to calls."""
    order = [*call_ids, *(each.get("tool_call_id") for each in results)]
    return sorted(results, key=lambda each: order.index(each.get("tool_call_id")))


def _content(messages: list[Message]) -> list[Piece]:
    """Their texts joined, with any reasoning between its own tokens."""
    pieces: list[Piece] = []
    for message in messages:
        content = message.get("content")
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict) and isinstance(part.get("thinking"), str):
                thought = _within("THINK", part["thinking"])
                pieces += thought if part.get("closed", True) else thought[:-1]
                continue
            for text in texts_of({"content": [part]}):
                if pieces and isinstance(last := pieces[-1], str):
                    pieces[-1] = last + _BETWEEN_TEXTS + text
                else:
                    pieces.append(text)
    return pieces


def _definition(tool: dict[str, Any]) -> dict[str, object]:
    function = function_of(tool)
    fields = {"name": "", "description": "", "parameters": {}}
    return {"type": "function", "function": {name: function.get(name, absent) for name, absent in fields.items()}}


def _within(name: str, *pieces: Piece) -> list[Piece]:
    return [Control(f"[{name}]"), *pieces, Control(f"[/{name}]")]


def _joined(messages: list[Message]) -> str:
    return _BETWEEN_TEXTS.join(text for message in messages for text in texts_of(message))


def _parsed(text: str) -> object:
    """Text that is JSON is written again with standard spacing."""
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError):
        return text


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
