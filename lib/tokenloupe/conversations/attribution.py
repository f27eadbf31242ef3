"""Whose a prompt's tokens are: where each message's text lies in it, and what the tools add."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tokenloupe.conversations.conversation import Conversation, Message, calls_of, with_texts
from tokenloupe.conversations.prompts import Prompt
from tokenloupe.core.errors import InputError
from tokenloupe.core.split import Split

# Around each message's text, to find it in the rendering. Escaping and a change of case leave them as they are.
_OPEN, _CLOSE = "@~70931~@", "@~70932~@"
_THINK_TAG = re.compile("(</?think>)")  # templates cut the text at these
_MARKED = re.compile(f"{_OPEN}([0-9]+){_OPEN}(.*?){_CLOSE}", re.DOTALL)


class Turn(NamedTuple):
    """One message's role, and where its text lies."""

    role: str
    start: int  # of a message's own text, in bytes of the split's
    end: int


def found_by_marks(text: str, conversation: Conversation, render: Callable[[Conversation], Prompt]) -> list[Turn]:
    """Searching could find "user" in the template's own words. None are found if the marks disturb the template."""

    def marked(number: int, content: str) -> str:
        pieces = _THINK_TAG.split(content)
        for place in range(0, len(pieces), 2):
            if core := pieces[place].strip():  # templates often trim
                pieces[place] = pieces[place].replace(core, f"{_OPEN}{number}{_OPEN}{core}{_CLOSE}", 1)
        return "".join(pieces)

    messages = [with_texts(each, partial(marked, number)) for number, each in enumerate(conversation.messages)]
    try:
        parts = _MARKED.split(render(replace(conversation, messages=messages)).text)
    except InputError:
        return []
    if "".join(part for place, part in enumerate(parts) if place % 3 != 1) != text:
        return []
    turns, position = [], 0
    for before, number, core in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        start = position + len(before.encode())
        turns.append(Turn(conversation.messages[int(number)]["role"], start, position := start + len(core.encode())))
    return turns


def found_by_search(text: str, own: list[tuple[str, str]]) -> list[Turn]:
    data, turns, position = text.encode(), [], 0
    for role, content in own:
        if (core := content.strip().encode()) and (start := data.find(core, position)) >= 0:
            turns.append(Turn(role, start, position := start + len(core)))
    return turns


def tokens_by_role(split: Split, turns: list[Turn]) -> dict[str, int]:
    roles = list(dict.fromkeys(turn.role for turn in turns))
    owner = np.full(len(split), -1)
    for role, start, end in turns:
        owner[split.ends.searchsorted(start, "right") : split.starts.searchsorted(end)] = roles.index(role)
    return {role: int((owner == number).sum()) for number, role in enumerate(roles)}


def tokens_of_tools(
    conversation: Conversation, tokens: int, count: Callable[[Conversation], int]
) -> tuple[int, list[str]]:
    """What is saved by taking out the definitions and emptying the calls, and which of the two saves nothing."""
    emptied = [_with_empty_calls(message) for message in conversation.messages]
    steps: dict[str, dict[str, Any]] = {"calls": {"messages": emptied}, "definitions": {"tools": None}}
    conversation = replace(conversation, tools=conversation.tools or None)
    left, ignored = tokens, []
    for what, change in steps.items():
        if (smaller := replace(conversation, **change)) == conversation:
            continue
        with suppress(InputError):  # a template that insists on them; their tokens then count as its own
            before, left, conversation = left, count(smaller), smaller
            if left == before:
                ignored.append(what)
    return tokens - left, ignored


def _with_empty_calls(message: Message) -> Message:
    if not (calls := calls_of(message)):
        return message
    empty = {"name": "", "arguments": {}}
    return message | {"tool_calls": [call | ({"function": empty} if "function" in call else empty) for call in calls]}
