"""Where each reply starts and ends in a rendered outline."""

import re
from itertools import groupby
from typing import NamedTuple

from tokenloupe.conversations.masks.markers import TAG, Markers, Render, shared_start, without_reasoning
from tokenloupe.conversations.masks.outline import ChatOutline, Sketch, UncertainMaskError, is_reply
from tokenloupe.conversations.sandbox import TemplateStoppedError
from tokenloupe.core.errors import InputError

_MOST_TAILS = 500
_EMPTY_REASONING = re.compile(r"\s+(?=</think>)")
_NUMBER = re.compile("[0-9]+")


class Passage(NamedTuple):
    """What one message wrote in one go. Of a reply, that is what is trained; of another message, its own text."""

    message: int
    start: int
    end: int
    is_ended: bool = True  # False for a reply that no end-of-turn token follows


class _Run(NamedTuple):
    """Slots of one message with none of another between them, by their order in the sketch."""

    message: int
    slots: list[int]


class ReplyFinder:
    """For one sketch. `tails` keeps what shorter conversations have shown, from one sketch to the next."""

    def __init__(
        self, outline: ChatOutline, sketch: Sketch, markers: Markers, render: Render, tails: dict[object, str]
    ) -> None:
        self._outline, self._sketch, self._markers, self._render, self._tails = outline, sketch, markers, render, tails
        self._messages, self._tools = outline.source.messages, str(outline.source.tools or "")
        self._runs = _runs(outline, sketch)

    def passages(self) -> list[Passage]:
        """In characters of the sketch's text."""
        found: list[Passage] = []
        places, seen = self._sketch.places, set[int]()
        for index, (message, slots) in enumerate(self._runs):
            numbers = {self._sketch.numbers[slot] for slot in slots}
            if not is_reply(self._messages[message]):
                found.append(Passage(message, places[slots[0]], places[slots[-1]] + 1))
                continue
            if numbers & seen:
                raise UncertainMaskError(f"the template writes message {message + 1} twice")
            seen |= numbers
            self._check_one_turn(index)
            start = self._start(index, found[-1].end if found else 0)
            length, is_ended = self._end(index)
            found.append(Passage(message, start, places[slots[-1]] + 1 + length, is_ended))
        return found

    def _gap(self, index: int) -> tuple[int, str]:
        """The template's own text before a run, or after the last, and where it starts."""
        places = self._sketch.places
        start = places[self._runs[index - 1].slots[-1]] + 1 if index else 0
        end = places[self._runs[index].slots[0]] if index < len(self._runs) else None
        return start, self._sketch.text[start:end]

    def _follows_reply(self, index: int) -> bool:
        return index > 0 and is_reply(self._messages[self._runs[index - 1].message])

    def _start(self, index: int, earliest: int) -> int:
        header, opening = self._markers.header, self._markers.opening
        offset, gap = self._gap(index)
        earliest = max(earliest, offset)
        message = self._runs[index].message
        # Only the definitions of tools are left to spell a header, and they come before the real one.
        is_spelled = header.strip() in self._tools
        place = gap.rfind(header, earliest - offset) if is_spelled else gap.find(header, earliest - offset)
        if header.strip() and place >= 0:
            place += len(header)
            if opening and gap.startswith(opening, place):
                place += len(opening)
                place = empty.end() if (empty := _EMPTY_REASONING.match(gap, place)) else place
            return offset + place
        if self._follows_reply(index) and not gap[earliest - offset :].strip():
            spacing = self._markers.after_last[len(self._markers.after_last.rstrip()) :] or header
            return earliest + (len(spacing) if gap.startswith(spacing, earliest - offset) else 0)
        if not index:
            if self._outline.slots[self._sketch.numbers[self._runs[0].slots[0]]].kind not in ("text", "blank"):
                raise UncertainMaskError(f"nothing shows where message {message + 1} starts")
            return len(gap)
        prompt = self._tail(index, prompted=True)
        shared = shared_start(prompt, gap)
        if without_reasoning(prompt[len(shared) :]).strip() and not self._follows_reply(index):
            raise UncertainMaskError(f"the header of message {message + 1} is not the template's prompt for a reply")
        if not prompt.endswith(header) and gap.startswith(header, len(shared)):
            shared += header
        return max(earliest, offset + len(shared))

    def _end(self, index: int) -> tuple[int, bool]:
        """How much of the gap after a reply is its own, and whether that ends its turn."""
        markers, message, gap = self._markers, self._runs[index].message, self._gap(index + 1)[1]
        has_calls = bool(self._messages[message].get("tool_calls"))
        # An end that is no tag, such as a quotation mark, could be part of a call.
        ends = [end for end in markers.ends if end in gap and (TAG.search(end) or not has_calls)]
        if has_calls and not ends:  # Command A closes a text and then its turn, and a call shares only the last tag
            ends = [tag for end in markers.ends for tag in TAG.findall(end)[1:][-1:] if tag in gap]
        if ends:
            place, end = min((gap.find(end), end) for end in ends)
            return place + len(end), True
        goes_on = index + 1 < len(self._runs) and is_reply(self._messages[self._runs[index + 1].message])
        if goes_on and markers.ends and not (markers.header.strip() and markers.header in gap):
            return (len(gap) if has_calls else 0), True  # two messages make one turn
        tail = self._tail(index + 1, prompted=False)
        own = shared_start(tail, gap)
        rest = tail[len(own) :].strip()
        if rest and rest not in markers.after_last:
            raise UncertainMaskError(f"nothing shows where message {message + 1} ends")
        if markers.ends and has_calls:
            return len(own.rstrip()), not rest and bool(markers.after_last.strip())
        if markers.ends_with_next_header and (tag := TAG.match(gap, len(own))) and not goes_on:
            return tag.end(), True
        return min(len(own), len(tail.removesuffix(markers.after_last))), False

    def _tail(self, index: int, *, prompted: bool) -> str:
        """The gap before a run as it would be if the conversation stopped there."""
        message, slots = self._runs[index - 1]
        own = self._outline.messages[message]
        content = _NUMBER.sub("", str(own.get("content")))  # less the numbers of its slots
        key = (self._gap(index)[1], own["role"], content, "tool_calls" in own, prompted, self._markers)
        if key not in self._tails:
            length = max(run.message for run in self._runs[:index]) + 1
            try:
                sketch = self._outline.read(self._render(self._outline.conversation(length), prompted))[0]
            except TemplateStoppedError:
                raise
            except InputError:
                sketch = Sketch([""], [])
            runs, last = _runs(self._outline, sketch), self._sketch.numbers[slots[-1]]
            owned = [slot for run in runs for slot in run.slots]
            if not (matching := [slot for slot in owned if sketch.numbers[slot] == last]):
                raise UncertainMaskError(f"nothing shows where message {message + 1} ends")
            end = next((sketch.places[slot] for slot in owned if slot > matching[-1]), None)
            if len(self._tails) >= _MOST_TAILS:
                self._tails.clear()
            self._tails[key] = sketch.text[sketch.places[matching[-1]] + 1 : end]
        return self._tails[key]

    def _check_one_turn(self, index: int) -> None:
        """A turn that ends inside a reply must be followed by another of the assistant's."""
        message, slots = self._runs[index]
        inner = self._sketch.text[self._sketch.places[slots[0]] : self._sketch.places[slots[-1]]]
        for end in filter(TAG.search, self._markers.ends):
            if self._markers.header.strip() and not all(self._markers.header in each for each in inner.split(end)[1:]):
                raise UncertainMaskError(f"the template puts another turn inside message {message + 1}")


def _runs(outline: ChatOutline, sketch: Sketch) -> list[_Run]:
    """Ids, and the names of calls after their first mention, belong to nobody: a tool's result repeats them."""
    owned, named = [], set()
    for order, number in enumerate(sketch.numbers):
        message, kind, _ = outline.slots[number]
        if kind != "id" and number not in named:
            owned.append((message, order))
        if kind == "name":
            named.add(number)
    return [_Run(message, [order for _, order in run]) for message, run in groupby(owned, lambda each: each[0])]
