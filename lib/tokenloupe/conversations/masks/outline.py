"""A conversation with its texts taken out, and where they turn up when a template writes it."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import accumulate
from operator import itemgetter
from typing import Any, Literal, NamedTuple

from tokenloupe.conversations.conversation import Conversation, Message, function_of
from tokenloupe.core.errors import InputError

# Templates act on these, so they stay in the outline, as does the white space around a text.
_STEERING = re.compile(r"(</?think>|</?tool_response>|<\|channel>|<channel\|>|\[/?THINK\]|/(?:no_?)?think\b)")
_KEYWORD = re.compile(r"[\w./-]*")
_REASONING_FIELDS = ("reasoning_content", "reasoning", "thinking")
# A text's has nine characters, which Mistral's templates ask of a call's id. A number's is a number.
_AROUND_A_NUMBER = "80417"
_PLACEHOLDER = re.compile(f"~@([0-9]{{5,}})@~|{_AROUND_A_NUMBER}([0-9]{{5}}){_AROUND_A_NUMBER}")
_SLOT = "\ufffc"
_ROLE = itemgetter("role")

SlotKind = Literal["text", "reasoning", "call", "name", "id", "blank"]


class UncertainMaskError(InputError):
    """The template writes the conversation, but not so that its replies can be told from the rest."""


class Slot(NamedTuple):
    """One text that was taken out."""

    message: int  # counted from 0
    kind: SlotKind
    value: str


class Sketch:
    """A rendered outline: the template's own texts, and between each two the number of a slot."""

    def __init__(self, literals: list[str], numbers: list[int]) -> None:
        self.literals, self.numbers = literals, numbers
        self.text = _SLOT.join(literals)  # one character stands for each slot
        self.places = [end - 1 for end in accumulate(len(each) + 1 for each in literals[:-1])]


class ChatOutline:
    """With a `mark`, each text stays, between two marks, which also shows what a template makes of it.

    The messages in `blanks` get one more slot at their end, by which an empty message can be found.
    """

    def __init__(self, conversation: Conversation, mark: str = "", blanks: Collection[int] = ()) -> None:
        self.source, self.mark = conversation, mark
        self.slots: list[Slot] = []
        self._ids: dict[str, str] = {}
        self.messages: list[Message] = []
        has_extras = mark or blanks or conversation.tools or conversation.template_args
        if not has_extras and all(map(_is_bare, conversation.messages)):  # as most are, so they share their outlines
            self.slots = [Slot(number, "text", each["content"]) for number, each in enumerate(conversation.messages)]
            self.messages, self.shape = _bare_outline(tuple(map(_ROLE, conversation.messages)))
            return
        for self._number, message in enumerate(conversation.messages):
            outlined = {name: self._field(name, value) for name, value in message.items()}
            if self._number in blanks:
                outlined["content"] = _extended(outlined.get("content"), self._slot("", "blank"))
            self.messages.append(outlined)

    @cached_property
    def shape(self) -> str:
        """Equal for conversations that differ only in their texts."""
        return repr((self.messages, self.source.tools, self.source.template_args))

    def conversation(self, length: int | None = None) -> Conversation:
        """What the template is given: all of it, or the first messages."""
        return replace(self.source, messages=self.messages[:length])

    def read(self, rendered: str) -> tuple[Sketch, list[str]]:
        """Also what stands in each slot, if there are marks."""
        if self.mark:
            parts = re.split(f"~{self.mark}@([0-9]+)@(.*?)@{self.mark}~", rendered, flags=re.DOTALL)
            literals, numbers, shown = parts[::3], parts[1::3], parts[2::3]
        else:
            parts = _PLACEHOLDER.split(rendered)
            literals, shown = parts[::3], []
            numbers = [of_text or of_number for of_text, of_number in zip(parts[1::3], parts[2::3], strict=True)]
        if any(int(number) >= len(self.slots) for number in numbers):
            raise UncertainMaskError("the template changes the text of its messages too much")
        return Sketch(literals, list(map(int, numbers))), shown

    def _field(self, name: str, value: Any) -> Any:
        if name == "role":
            return value
        if name == "tool_calls" and value:
            return list(map(self._call, value))
        if isinstance(value, list) and name == "content":
            return list(map(self._part, value))
        if isinstance(value, str):
            if name in ("content", "text", "name"):
                return self._text(value, "text") if name != "name" else self._id(value)
            if name in _REASONING_FIELDS:
                return self._text(value, "reasoning")
            if name in ("id", "tool_call_id"):
                return self._id(value)
        return self._data(value, lambda each: self._unless_keyword(each, "text") if isinstance(each, str) else each)

    def _part(self, part: Any) -> Any:
        if isinstance(part, dict):
            return {name: self._field(name, value) for name, value in part.items()}
        return self._field("text", part)

    def _call(self, call: dict[str, Any]) -> dict[str, Any]:
        function = function_of(call)
        outlined = dict(function)
        if isinstance(name := function.get("name"), str) and name:
            outlined["name"] = self._slot(name, "name")
        if "arguments" in function:
            outlined["arguments"] = self._data(function["arguments"], self._argument)
        whole = outlined if function is call else call | {"function": outlined}
        return whole | {"id": self._id(call["id"])} if isinstance(call.get("id"), str) else whole

    def _data(self, value: Any, change: Callable[[Any], Any]) -> Any:
        if isinstance(value, dict):
            return {self._unless_keyword(str(key), "call"): self._data(each, change) for key, each in value.items()}
        if isinstance(value, list):
            return [self._data(each, change) for each in value]
        return change(value)

    def _argument(self, value: Any) -> Any:
        if type(value) in (int, float) and not self.mark:  # or each number would make a new shape
            self.slots.append(Slot(self._number, "call", repr(value)))
            return int(f"{_AROUND_A_NUMBER}{len(self.slots) - 1:05}{_AROUND_A_NUMBER}")
        return self._text(value, "call") if isinstance(value, str) else value

    def _unless_keyword(self, text: str, kind: SlotKind) -> str:
        return text if _KEYWORD.fullmatch(text) else self._text(text, kind)

    def _id(self, text: str) -> str:
        """Equal ids stay equal, since they tie a result to its call."""
        if not text or (self.mark and _KEYWORD.fullmatch(text)):
            return text
        if text not in self._ids:
            self._ids[text] = self._slot(text, "id")
        return self._ids[text]

    def _text(self, text: str, kind: SlotKind) -> str:
        if not _may_steer(text):
            core = text.strip()
            return _with_slot(text, core, self._slot(core, kind)) if core else text
        pieces = _STEERING.split(text)
        for place in range(0, len(pieces), 2):
            if core := (piece := pieces[place]).strip():
                is_thought = kind == "text" and place + 1 < len(pieces) and pieces[place + 1] == "</think>"
                pieces[place] = _with_slot(piece, core, self._slot(core, "reasoning" if is_thought else kind))
        return "".join(pieces)

    def _slot(self, value: str, kind: SlotKind) -> str:
        number = len(self.slots)
        self.slots.append(Slot(self._number, kind, value))
        return f"~{self.mark}@{number}@{value}@{self.mark}~" if self.mark else _placeholder(number)


def _placeholder(number: int) -> str:
    return f"~@{number:05}@~"


def _is_bare(message: Message) -> bool:
    """Whether it is a role and a text that makes exactly one slot."""
    if tuple(message) != ("role", "content") or type(text := message["content"]) is not str:
        return False
    return bool(text) and text.strip() == text and not _may_steer(text)


@lru_cache(maxsize=64)
def _bare_outline(roles: tuple[str, ...]) -> tuple[list[Message], str]:
    """Its messages, and its shape."""
    messages: list[Message] = [{"role": role, "content": _placeholder(number)} for number, role in enumerate(roles)]
    return messages, repr((messages, None, {}))


def _may_steer(text: str) -> bool:
    """False if `_STEERING` cannot match, in a fraction of its time."""
    has_sign = "<" in text or "/" in text or "[" in text
    return has_sign and ("think" in text or "THINK]" in text or "tool_response>" in text or "channel" in text)


def _with_slot(text: str, core: str, slot: str) -> str:
    return slot if len(core) == len(text) else text.replace(core, slot, 1)


def _extended(content: Any, text: str) -> Any:
    if not isinstance(content, list):
        return (content or "") + text
    if content and isinstance(last := content[-1], dict) and isinstance(last.get("text"), str):
        return [*content[:-1], last | {"text": last["text"] + text}]
    return [*content, {"type": "text", "text": text}]


def may_hold_placeholder(text: str) -> bool:
    """Of its own, by chance or by design."""
    return ("~" in text and "~@" in text) or _AROUND_A_NUMBER in text


def unused_mark(conversation: Conversation) -> str:
    """Digits that it does not hold. Escaping and a change of case leave digits as they are."""
    held, mark = repr(conversation), 70931
    while str(mark) in held:
        mark = mark * 7 + 1
    return str(mark)


def is_reply(message: Message) -> bool:
    """Whether the model wrote it."""
    return bool(message["role"] == "assistant")
