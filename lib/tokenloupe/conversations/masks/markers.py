"""What a template writes before and after a reply, learned from tiny conversations."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from tokenloupe.conversations.conversation import Conversation, Message
from tokenloupe.conversations.masks.outline import ChatOutline, UncertainMaskError
from tokenloupe.conversations.sandbox import TemplateStoppedError
from tokenloupe.core.errors import InputError

Render = Callable[[Conversation, bool], str]  # with or without the prompt for a reply

TAG = re.compile(r"<[^<>\s]+>|\[/?[A-Z_]+\]")
_ATOM = re.compile(rf"{TAG.pattern}|\w+|.", re.DOTALL)
_REASONING_TAG = re.compile(r"<[^<>\s]*(?:think|thought|reason|channel)[^<>\s]*>|\[/?THINK\]", re.IGNORECASE)
_CLOSING_TAG = re.compile("end|eo[stm]|^.?/", re.IGNORECASE)
_QUESTION: Message = {"role": "user", "content": "Hi"}
_REPLY: Message = {"role": "assistant", "content": "Hello"}


@dataclass(frozen=True)
class Markers:
    """Those of one template, with one set of arguments."""

    header: str  # blank if none is written for the reply alone, as where `[/INST]` closes the question
    opening: str  # what the prompt for a reply adds to the header, such as `<think>`
    ends: tuple[str, ...]  # of a turn; some templates have another for the last
    after_last: str  # all that follows the text of a last reply
    ends_with_next_header: bool  # as in GLM, whose replies stop at `<|user|>`


def learn_markers(render: Render, like: Conversation) -> Markers:
    """`like` gives the tools and the template's arguments."""
    try:
        return _learn(render, like, _QUESTION, _REPLY)
    except TemplateStoppedError:
        raise
    except InputError:  # one for a vision model reads only parts
        in_parts = (each | {"content": [{"type": "text", "text": each["content"]}]} for each in (_QUESTION, _REPLY))
        return _learn(render, like, *in_parts)


def _learn(render: Render, like: Conversation, question: Message, reply: Message) -> Markers:
    def literals(*messages: Message, prompt: bool = False) -> list[str]:
        outline = ChatOutline(replace(like, messages=list(messages)))
        sketch = outline.read(render(outline.conversation(), prompt))[0]
        if [outline.slots[number].message for number in sketch.numbers][-1:] != [len(messages) - 1]:
            raise UncertainMaskError("the template leaves out the text of a plain message")
        return sketch.literals

    asked, prompted = literals(question)[-1], literals(question, prompt=True)[-1]
    *_, before_last, after_last = literals(question, reply)
    earlier = literals(question, reply, question)
    before, after = earlier[-3:-1] if len(earlier) > 3 else (before_last, after_last)  # some keep only the last turn
    closed = len(shared_start(asked, prompted))
    header = without_reasoning(prompted[closed:])
    opening = prompted[closed + len(header) :]
    if not before.startswith(prompted[:closed] + header) or not header.strip():
        # Its prompt for a reply is missing or unlike its headers, so all that it puts before a reply is the header.
        header, opening = without_reasoning(before[len(shared_start(asked, before)) :]).rstrip(" "), ""
    ends = _ends(before, after, after_last)
    ends_with_next_header = not ends and after.startswith("<") and bool(TAG.fullmatch(after.rstrip()))
    return Markers(header, opening, ends, after_last, ends_with_next_header)


def _ends(before: str, after: str, after_last: str) -> tuple[str, ...]:
    """From what stands before an earlier reply, after it, and after a last one."""
    shared = shared_start(after, after_last)
    rest = after_last[len(shared) :]
    if closing := "".join(takewhile(lambda atom: atom.isspace() or _closes(atom), _ATOM.findall(shared))).strip():
        return (closing,)
    if rest.strip() and before.endswith(rest):  # it always prompts for one more reply
        first = TAG.match(shared.lstrip())
        return (first[0],) if first and not shared.endswith(first[0]) else ()
    if shared.strip():
        return (shared.strip(),)
    ends = [after_last.strip()] if after_last.strip() else []
    if (first := TAG.match(after.lstrip())) and (_closes(first[0]) or before.lstrip().startswith(first[0])):
        ends.append(first[0])
    return tuple(ends)


def _closes(atom: str) -> bool:
    return bool(TAG.fullmatch(atom) and _CLOSING_TAG.search(atom))


def shared_start(first: str, second: str) -> str:
    """Their common beginning, which ends inside no tag or word."""
    length = 0
    for one, other in zip(_ATOM.finditer(first), _ATOM.finditer(second), strict=False):
        if one[0] != other[0]:
            break
        length = one.end()
    return first[:length]


def without_reasoning(text: str) -> str:
    """Up to the first tag that opens or closes reasoning."""
    return _REASONING_TAG.split(text, maxsplit=1)[0]
