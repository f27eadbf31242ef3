"""Builds a document's text piece by piece, and keeps the offsets of its headings and blocks."""

import re
from dataclasses import dataclass
from typing import Literal

from tokenloupe.documents.document import Block, Document
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile

BlockKind = Literal["code", "table", "header row", "row", "list", "item"]
SPACE, LINE, PARAGRAPH = " ", "\n", "\n\n"
_WIDTHS = {"": 0, SPACE: 1, LINE: 2, PARAGRAPH: 3}


@dataclass(slots=True)
class OpenBlock:
    """A block, or a heading of that level. It starts with the first text that is written after it opens."""

    kind: BlockKind | int
    start: int | None = None
    end: int = 0


class TextLayout:
    """A gap waits for the next text, so that empty elements add no blank lines and no stretch ends in one."""

    def __init__(self, source: OpenFile) -> None:
        self._source = source
        self._parts: list[str] = []
        self._size = 0
        self._gap = ""
        self._gap_is_settled = False
        self._tabs = 0  # cells that have ended since the last text
        self._stretches: list[OpenBlock] = []
        self._waiting: list[OpenBlock] = []
        self._remarks: dict[str, None] = {}  # each once, in order

    @property
    def size(self) -> int:
        return self._size

    def write(self, text: str) -> None:
        if not text:
            return
        if self._size and not (self._tabs and self._gap == SPACE):
            self._add(self._gap)
        for stretch in self._waiting:
            stretch.start = self._size
        self._add("\t" * self._tabs + text)
        self._waiting.clear()
        self._gap, self._gap_is_settled, self._tabs = "", False, 0

    def mark_script(self, sign: str, text: str) -> None:
        """Call it before raised or lowered text, so that 10³ does not become 103."""
        if self._parts and not (self._gap or self._tabs):
            self.write(script_sign(self._parts[-1], sign, text))

    def gap(self, gap: str) -> None:
        """Of several gaps in a row, the widest stays."""
        if not self._gap_is_settled and _WIDTHS[gap] > _WIDTHS[self._gap]:
            self._gap = gap

    def line_break(self) -> None:
        """Two in a row make a blank line."""
        self.gap(PARAGRAPH if self._gap == LINE else LINE)

    def next_line(self) -> None:
        """The next row or item starts on the next line, whatever ends this one or starts that one."""
        self._gap, self._gap_is_settled, self._tabs = LINE, True, 0

    def next_cell(self) -> None:
        if not self._waiting:  # else the row is still empty, and the gap is the one before it
            self._gap = ""
        self._gap_is_settled = True
        self._tabs += 1

    def end_row(self) -> None:
        """Empty cells at its end leave no tabs."""
        self._gap_is_settled, self._tabs = False, 0

    def open(self, kind: BlockKind | int) -> OpenBlock:
        stretch = OpenBlock(kind)
        self._stretches.append(stretch)
        self._waiting.append(stretch)
        return stretch

    def close(self, stretch: OpenBlock) -> None:
        """The innermost first."""
        stretch.end = self._size
        if stretch.start is None:
            self._waiting.pop()
            self._stretches.pop()
        elif stretch.kind == "list":
            self._gap_is_settled = False  # by an empty last item

    def leave_out(self, what: str) -> None:
        """Names it in a note. `what` is a plural."""
        self.remark(f"{what} are left out.")

    def remark(self, remark: str) -> None:
        self._remarks[remark] = None

    def document(self) -> Document:
        source, text = self._source, "".join(self._parts)
        for remark in list(self._remarks)[:20]:
            source.note(remark)
        if not text:
            source.note("it holds no text.")
        headings, blocks = [], []
        for stretch in self._stretches:
            start = stretch.start or 0
            if not isinstance(stretch.kind, int):
                blocks.append(Block(start, stretch.end, stretch.kind))
            elif title := " ".join(text[start : min(stretch.end, start + 1000)].split()):
                headings.append((start, stretch.kind, title))
        fields = dict.fromkeys(source.options.keep_fields)
        return Document(f"{source.name}:1", text, source.name, 1, fields, (), tuple(headings), blocks=tuple(blocks))

    def _add(self, text: str) -> None:
        if text:
            self._parts.append(text)
            self._size += len(text)
            check_document_size(self._size, self._source.name)


def script_sign(before: str, sign: str, script: str) -> str:
    """`sign` where a raised or lowered number would run into the number before it. `1st` and `H2O` need none."""
    return sign if before[-1:].isdecimal() and re.match(r"[-+−–]?\d|[-+−–]$", script) else ""
