"""Cuts that divide no block, row, item or statement that could stay whole."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tokenloupe.chunking import boundaries, languages
from tokenloupe.chunking.code import statements
from tokenloupe.chunking.outline import Outline
from tokenloupe.chunking.units import Unit, around, last_before
from tokenloupe.documents.document import Block

Fits = Callable[[int, int], bool]  # whether a range could be a chunk

_BOUNDARIES = {"code": "block", "table": "block", "header row": "row"}  # any other is named as its unit is
_CODE_KINDS = ("code", "statement")
_FENCE = re.compile(r"[ \t>*+\-\d.)]*+(?:`{3,}|~{3,})[ \t{.]*(?P<name>[\w+#]*).*\n")


@dataclass(slots=True)
class _Container(Unit):
    inner: list[Unit] = field(default_factory=list)

    def parts(self) -> Sequence[Unit]:
        return self.inner


@dataclass(slots=True)
class _CodeBlock(Unit):
    text: str  # of the document
    _parts: Sequence[Unit] | None = None

    def parts(self) -> Sequence[Unit]:
        if self._parts is None:
            fence = _FENCE.match(self.text, self.start, self.end)
            start, name = (fence.end(), fence["name"]) if fence else (self.start, "")
            language = languages.named(name) or languages.recognised(self.text[start : self.end]) or languages.OTHER
            last_line = self.text.rfind("\n", start, self.end - 1) + 1
            is_closed = fence and last_line and self.text[last_line : self.end].rstrip().endswith(("```", "~~~"))
            self._parts = statements(self.text, start, last_line if is_closed else self.end, language)
        return self._parts


class Structure:
    """The units of one document. Those inside another are looked for only if that one must be cut."""

    def __init__(self, text: str, outline: Outline) -> None:
        self._text, self._outline = text, outline

    @cached_property
    def _units(self) -> Sequence[Unit]:
        if language := self._outline.language:
            return statements(self._text, 0, len(self._text), language)
        return _nested(self._text, self._outline.blocks)

    def last_cuts(self, start: int, covered: int, high: int, fits: Fits) -> Iterator[tuple[int, str]]:
        """As `boundaries.last_cuts`, for a chunk whose new text starts at `covered`.

        A cut may lie beyond `high`, which is an estimate. There is none if the overlap keeps a unit from fitting.
        """
        headings, half = self._outline.starts, start + (high - start) // 2
        place = bisect_right(headings, high)
        heading = headings[place - 1] if place and not around(self._units, headings[place - 1]) else 0
        if heading > start + (high - start) // 4:
            yield heading, "heading"

        units, floor, is_code = self._units, start, self._outline.language is not None
        while unit := around(units, high):
            if unit.start >= covered and fits(unit.start, unit.end):
                if unit.start > covered:
                    with_heading = heading > covered and fits(heading, unit.end)
                    yield (heading, "heading") if with_heading else (unit.start, _boundary(unit))
                elif fits(start, unit.end):
                    yield unit.end, "end" if unit.end == len(self._text) else _boundary(unit)
                return
            if unit.start > half:
                yield unit.start, _boundary(unit)
            units, floor, is_code = unit.parts(), max(floor, unit.start), unit.kind in _CODE_KINDS

        # `high` is in the text between units, where the usual boundaries serve.
        before = last_before(units, high)
        floor = max(floor, before.end) if before else floor
        if before and floor > half:
            paragraph = boundaries.last_cut("paragraph", self._text, start, floor - 1, high)
            is_next = not paragraph or not self._text[floor:paragraph].strip()
            yield paragraph or floor, _boundary(before) if is_next else "paragraph"
        kinds = boundaries.IN_CODE if is_code else boundaries.IN_PROSE
        yield from (cut for cut in boundaries.last_cuts(self._text, start, high, (), kinds) if cut[0] >= floor)
        if before:
            yield floor, _boundary(before)

    def is_in_lines(self, offset: int) -> bool:
        """Whether this is in code or in a table, where an overlap should start with a line."""
        return self._outline.language is not None or bool(self._enclosing(offset, ("code", "table")))

    def header_before(self, start: int) -> str:
        """The header row that a chunk from `start` lacks, if it starts further down in a table."""
        if not self._outline.blocks or not (table := self._enclosing(start, ("table",))):
            return ""
        end = table.start
        for row in table.parts():
            if row.kind != "header row":
                break
            end = row.end
        return self._text[table.start : end].rstrip() if end <= start else ""

    def _enclosing(self, offset: int, kinds: Sequence[str]) -> Unit | None:
        unit = around(self._units, offset)
        while unit and unit.kind not in kinds:
            unit = None if unit.kind == "code" else around(unit.parts(), offset)
        return unit


def _boundary(unit: Unit) -> str:
    return _BOUNDARIES.get(unit.kind, unit.kind)


def _nested(text: str, blocks: Sequence[Block]) -> list[Unit]:
    root = _Container(0, len(text), "document")
    open_units = [root]
    for index, (start, end, kind) in enumerate(blocks):
        if kind == "list":  # it is cut between its items, like paragraphs
            continue
        while len(open_units) > 1 and open_units[-1].end <= start:
            open_units.pop()
        siblings = open_units[-1].inner
        if siblings and start < siblings[-1].end:
            continue
        # A chunk keeps its line end, which a format may leave out of the block.
        end = min(end + (text[end - 1 : end + 1].find("\n") == 1), open_units[-1].end)
        if kind == "code":
            siblings.append(_CodeBlock(start, end, kind, text))
        elif index + 1 < len(blocks) and blocks[index + 1].start < end:
            siblings.append(container := _Container(start, end, kind))
            open_units.append(container)
        else:
            siblings.append(Unit(start, end, kind))
    return root.inner
