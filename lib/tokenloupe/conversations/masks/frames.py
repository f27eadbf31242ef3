"""From a real prompt to the bytes that each message wrote, by way of the frame of its shape."""

import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate

from tokenloupe.conversations.conversation import Conversation, function_of
from tokenloupe.conversations.masks.markers import Markers, learn_markers
from tokenloupe.conversations.masks.outline import (
    ChatOutline,
    Sketch,
    UncertainMaskError,
    is_reply,
    may_hold_placeholder,
    unused_mark,
)
from tokenloupe.conversations.masks.replies import Passage, ReplyFinder
from tokenloupe.conversations.prompts import ChatFormat, Prompt
from tokenloupe.conversations.sandbox import TemplateStoppedError
from tokenloupe.core.errors import InputError

_KEPT_CHARACTERS = 10_000_000  # of shapes and their frames
_MOST_MARKERS = 100
_CHANGES_TEXT = "what the template writes depends on the wording of a message"
_LEFT_OUT = {
    "text": "This template leaves out the text of some messages.",
    "reasoning": "This template leaves out the reasoning of some replies, so that is not trained on.",
    "name": "This template ignores some tool calls, so they are not trained on.",
}


@dataclass(frozen=True)
class Frame:
    """What a template writes around the texts of every conversation of one shape."""

    literals: list[bytes]
    numbers: list[int]  # of the slot between each two literals; -1 for a blank
    passages: list[Passage]  # in bytes of the literals alone
    slots_before: list[tuple[int, int]]  # the start and the end of each passage
    warnings: tuple[str, ...]

    def lengths_in(self, data: bytes, values: list[str]) -> list[int] | None:
        """The size of each slot, if the frame with these values, as they are or escaped, is exactly `data`."""
        plain = [value.encode("utf-8", "replace") for value in values]
        pieces = self.literals + plain
        pieces[::2], pieces[1::2] = self.literals, plain
        if b"".join(pieces) == data:
            return list(map(len, plain))
        if not data.startswith(self.literals[0]):
            return None
        lengths, place = [], len(self.literals[0])
        for value, as_it_is, literal in zip(values, plain, self.literals[1:], strict=True):
            if not data.startswith((shown := as_it_is) + literal, place):
                shown = json.dumps(value, ensure_ascii=False)[1:-1].encode(errors="replace")
                if not data.startswith(shown + literal, place):
                    return None
            lengths.append(len(shown))
            place += len(shown) + len(literal)
        return lengths if place == len(data) else None

    def filled(self, lengths: list[int]) -> list[Passage]:
        """Its passages, in bytes of a prompt whose slots have these sizes."""
        added = [0, *accumulate(lengths)]
        return [
            Passage(message, start + added[before_start], end + added[before_end], is_ended)
            for (message, start, end, is_ended), (before_start, before_end) in zip(
                self.passages, self.slots_before, strict=True
            )
        ]


class Frames:
    """Those of one format, each found when its shape first comes up."""

    def __init__(self, chat_format: ChatFormat) -> None:
        self._format = chat_format
        self._by_shape: dict[str, Frame | None] = {}
        self._characters = 0
        self._rendered: dict[str, str] = {}  # outlines that are expected, by shape
        self._markers: dict[str, Markers] = {}
        self._tails: dict[object, str] = {}

    def expect(self, outlines: Sequence[ChatOutline]) -> None:
        """Renders those of a new shape in one go, ahead of `locate`."""
        new = {each.shape: each for each in outlines if each.shape not in self._by_shape}
        prompts = self._format.whole_prompts([each.conversation() for each in new.values()])
        self._rendered = {
            shape: each.text for shape, each in zip(new, prompts, strict=True) if isinstance(each, Prompt)
        }

    def locate(self, outline: ChatOutline, text: str, data: bytes) -> tuple[list[Passage], tuple[str, ...]]:
        """The passages of the real prompt `text`, in bytes, and what the template left out."""
        if not may_hold_placeholder(text) and (frame := self._frame_of_shape(outline)):
            values = [outline.slots[number].value if number >= 0 else "" for number in frame.numbers]
            if (lengths := frame.lengths_in(data, values)) is not None:
                return frame.filled(lengths), frame.warnings
        # The template changed a text in some other way. With marks around each text, it shows us how.
        frame, shown = self._frame(ChatOutline(outline.source, unused_mark(outline.source)))
        if (lengths := frame.lengths_in(data, shown)) is None:
            raise UncertainMaskError(_CHANGES_TEXT)
        return frame.filled(lengths), frame.warnings

    def _frame_of_shape(self, outline: ChatOutline) -> Frame | None:
        if (shape := outline.shape) not in self._by_shape:
            if self._characters > _KEPT_CHARACTERS:
                self._by_shape, self._characters = {}, 0
            frame = None
            with suppress(UncertainMaskError):
                frame = self._frame(outline)[0]
            self._by_shape[shape] = frame
            self._characters += 4 * len(shape) + (sum(map(len, frame.literals)) if frame else 0)
        return self._by_shape[shape]

    def _frame(self, outline: ChatOutline) -> tuple[Frame, list[str]]:
        """Also what stands in each slot, if the outline has marks."""
        try:
            sketch, shown = outline.read(
                self._rendered.get(outline.shape) or self._render(outline.conversation(), False)
            )
            warnings = _left_out(outline, sketch)
            numbers = sketch.numbers
            if blanks := _without_an_anchor(outline, sketch):
                outline, sketch, numbers = self._with_blanks(outline, sketch, blanks)
                texts = iter(shown)
                shown = [next(texts, "") if number >= 0 else "" for number in numbers]
            markers = self._markers_for(outline.source)
            found = ReplyFinder(outline, sketch, markers, self._render, self._tails).passages()
        except (UncertainMaskError, TemplateStoppedError):
            raise
        except InputError as error:
            raise UncertainMaskError(f"the template fails on a simpler conversation ({error})") from None
        offsets = [0, *accumulate(len(each.encode()) for each in sketch.literals)]

        def edge(place: int) -> tuple[int, int]:
            slots = bisect_left(sketch.places, place)
            literal_start = sketch.places[slots - 1] + 1 if slots else 0
            return offsets[slots] + len(sketch.text[literal_start:place].encode()), slots

        edges = [(edge(each.start), edge(each.end)) for each in found]
        passages = [each._replace(start=a[0], end=b[0]) for each, (a, b) in zip(found, edges, strict=True)]
        literals = [each.encode() for each in sketch.literals]
        return Frame(literals, numbers, passages, [(a[1], b[1]) for a, b in edges], warnings), shown

    def _with_blanks(
        self, outline: ChatOutline, sketch: Sketch, blanks: set[int]
    ) -> tuple[ChatOutline, Sketch, list[int]]:
        """The same text, with an empty slot where each of these messages would show if it said something."""
        fuller = ChatOutline(outline.source, outline.mark, blanks)
        full = fuller.read(self._render(fuller.conversation(), False))[0]
        old_numbers = {new: old for old, new in enumerate(_real_slots(fuller))}
        numbers = [old_numbers.get(number, -1) for number in full.numbers]
        if [number for number in numbers if number >= 0] != sketch.numbers:
            raise UncertainMaskError(f"nothing shows where message {min(blanks) + 1} is, as it has no text")
        groups = [[full.literals[0]]]
        for number, literal in zip(numbers, full.literals[1:], strict=True):
            if number >= 0:
                groups.append([])
            groups[-1].append(literal)
        literals = []
        for whole, pieces in zip(sketch.literals, groups, strict=True):
            if (cut := _cut_like(whole, pieces)) is None:
                raise UncertainMaskError(f"nothing shows where message {min(blanks) + 1} is, as it has no text")
            literals += cut
        return fuller, Sketch(literals, full.numbers), numbers

    def _markers_for(self, conversation: Conversation) -> Markers:
        key = repr((bool(conversation.tools), conversation.template_args))
        if key not in self._markers:
            if len(self._markers) >= _MOST_MARKERS:
                self._markers.clear()
            self._markers[key] = learn_markers(self._render, conversation)
        return self._markers[key]

    def _render(self, conversation: Conversation, generation_prompt: bool) -> str:
        return self._format.prompt(conversation, generation_prompt=generation_prompt).text


def _real_slots(outline: ChatOutline) -> list[int]:
    return [number for number, slot in enumerate(outline.slots) if slot.kind != "blank"]


def _without_an_anchor(outline: ChatOutline, sketch: Sketch) -> set[int]:
    """Messages of which nothing shows, and replies that end in reasoning."""
    last_kinds = {slot.message: slot.kind for slot in (outline.slots[n] for n in sketch.numbers) if slot.kind != "id"}
    return {
        number
        for number, message in enumerate(outline.source.messages)
        if (number not in last_kinds and (is_reply(message) or message["role"] in ("user", "tool")))
        or (last_kinds.get(number) == "reasoning" and is_reply(message))
    }


def _cut_like(whole: str, pieces: list[str]) -> list[str] | None:
    """`whole`, cut where the pieces meet. Beside an empty text, a template may write less white space."""
    if whole == "".join(pieces):
        return pieces
    found = re.fullmatch("".join(rf"(\s*+{re.escape(piece.strip())}\s*+)" for piece in pieces), whole)
    return list(found.groups()) if found else None


def _left_out(outline: ChatOutline, sketch: Sketch) -> tuple[str, ...]:
    shown = set(sketch.numbers)
    # A reply may hold the same reasoning in two fields, of which a template reads one.
    written = {(slot.message, slot.kind) for slot in map(outline.slots.__getitem__, shown)}
    kinds = {
        slot.kind
        for number, slot in enumerate(outline.slots)
        if number not in shown and not (slot.kind != "name" and (slot.message, slot.kind) in written)
    }
    found = [warning for kind, warning in _LEFT_OUT.items() if kind in kinds]
    names = [str(function_of(tool).get("name", "")) for tool in outline.source.tools or []]
    if names and not any(name.rpartition(".")[2] in sketch.text for name in names):
        found.append("This template ignores the tool definitions.")
    return tuple(found)
