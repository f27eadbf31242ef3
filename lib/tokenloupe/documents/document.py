"""The unit that every page and command works on."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

UNIT = "unit of its place"  # a key in a fine-tuning example's fields: what its `line` counts, such as "row"
BLANK = "\0blank"  # the field that marks a document which only `keep_blank` keeps
Blank = Literal["case", "end"]  # the end is what follows a file's last separator


class Block(NamedTuple):
    """A stretch of a document that reads best whole, in character offsets. Blocks nest, and never cross."""

    start: int
    end: int
    kind: Literal["code", "table", "header row", "row", "list", "item"]


@dataclass(slots=True)
class Document:
    """One text, and where it comes from."""

    id: str  # the id field as text, else `source:line`
    text: str
    source: str  # the file as the user named it; `archive.zip/member` inside an archive
    line: int = 1  # the line or row where it starts
    fields: Mapping[str, Any] = field(default_factory=dict)  # those in `keep_fields`; None where a record lacks one
    page_starts: tuple[int, ...] = ()  # PDF: the character offset of each page
    headings: tuple[tuple[int, int, str], ...] = ()  # as its format declares: character offset, level from 1, title
    # As its format declares, in the order of their starts, the outer one first.
    blocks: tuple[Block, ...] = field(default=(), kw_only=True)

    @property
    def unit(self) -> str:
        """What `line` counts."""
        return str(self.fields.get(UNIT, "line"))

    @property
    def place(self) -> str:
        """For a message, as in `chats.parquet, row 7`."""
        return f"{self.source}, {self.unit} {self.line}"

    def __setstate__(self, state: tuple[None, dict[str, object]]) -> None:
        """A pickle from the first release has no blocks."""
        for name, value in {"blocks": (), **state[1]}.items():
            setattr(self, name, value)


class Bad(NamedTuple):
    """Stands in for a record that could not be parsed, so that faults are reported in the order of the file."""

    cause: str


def utf8_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def batched(documents: Iterable[Document], max_bytes: int) -> Iterator[list[Document]]:
    """Runs of documents with at most `max_bytes` of UTF-8 text in each. A larger document stands alone."""
    batch: list[Document] = []
    total = 0
    for document in documents:
        # A short document still takes memory, so a run of empty ones must end too.
        size = max(utf8_size(document.text), 64)
        if batch and total + size > max_bytes:
            yield batch
            batch, total = [], 0
        batch.append(document)
        total += size
    if batch:
        yield batch
