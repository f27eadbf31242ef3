"""What `--with-headings` puts in front of a chunk."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from tokenloupe.chunking.outline import Outline
from tokenloupe.chunking.structure import Structure


class ChunkContext(NamedTuple):
    """The heading path and a table's header row, as far as there is room for them."""

    text: str = ""
    tokens: int = 0  # on the tokenizer that needs most
    shortened: bool = False


class Contexts:
    """The context of each place in one document. It leaves at least a quarter of the room to the text."""

    def __init__(self, outline: Outline, structure: Structure, count: Callable[[str], int], room: int) -> None:
        self._outline, self._structure, self._count, self._most = outline, structure, count, room * 3 // 4
        self._latest: tuple[tuple[tuple[str, ...], str], ChunkContext] = (((), ""), ChunkContext())

    def at(self, start: int) -> ChunkContext:
        wanted = (self._outline.path_before(start), self._structure.header_before(start))
        if wanted != self._latest[0]:
            self._latest = (wanted, self._longest(*wanted))
        return self._latest[1]

    def _longest(self, path: tuple[str, ...], header: str) -> ChunkContext:
        for attempt, text in enumerate(_ever_shorter(path, header)):
            if (tokens := self._count(text)) <= self._most:
                return ChunkContext(text, tokens, shortened=attempt > 0)
        return ChunkContext(shortened=True)


def _ever_shorter(path: tuple[str, ...], header: str) -> Iterator[str]:
    """The outer headings go first. Then the header row goes instead, and last the end of the nearest heading."""
    paths = [" > ".join(path[first:]) + "\n\n" for first in range(len(path))]
    if header:
        yield from (f"{headings}{header}\n" for headings in [*paths, ""])
    yield from paths or ([] if header else [""])
    words = path[-1].split() if path else []
    while words := words[: len(words) * 2 // 3]:
        yield " ".join(words) + "\n\n"
