"""A uniform shuffle of more documents than memory holds.

Each document draws a random key, and they come out in the order of the keys. Runs that fit in memory are sorted and
written to a temporary file, and then merged. That file has no name, so not even `kill -9` leaves it behind.
"""

import heapq
import math
import pickle
import random
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import count
from operator import itemgetter
from typing import IO, Any, NamedTuple

from tokenloupe.documents.document import Document
from tokenloupe.documents.report import ReadReport

RUN_CHARACTERS = 16_000_000
_BLOCKS_IN_A_RUN = 256  # merging holds one block of each run
_MOST_RUNS_MERGED = 128
_OVERHEAD = 200  # what a document takes in memory beside its text, in characters
_GROWTH = 16  # of a sample that proved too small

_Row = tuple[float, str, str, str, int, Mapping[str, Any]]  # a key, and a Document's first fields
_KEY = itemgetter(0)


class Wanted(NamedTuple):
    """How much will probably be taken. It saves disk and time, and never changes the order."""

    characters: float = math.inf
    documents: float = math.inf


def shuffled(
    read: Callable[[ReadReport], Iterable[Document]], report: ReadReport, seed: str, wanted: Wanted, memory: int
) -> Iterator[Document]:
    """All that `read` gives, with about `memory` characters held at a time.

    If more is taken than was `wanted`, it reads again. Only the first reading goes into `report`.
    """
    lowest, size = 0.0, 0
    for attempt in count():
        wanted_now = Wanted(*(amount * _GROWTH**attempt for amount in wanted))
        sample = _Sample(seed, lowest, wanted_now)
        for row in _sorted(sample.rows(read(ReadReport() if attempt else report)), memory):
            if row[0] >= sample.limit:
                break
            size = size or report.bytes_read
            report.bytes_read = size * int(row[0] * 1000) // 1000  # now progress is the share that has come out
            yield Document(*row[1:])
        if (lowest := sample.limit) == 1:
            report.bytes_read = size or report.bytes_read
            return


class _Sample:
    """Keeps the documents with the lowest keys. The limit falls as more are read, and holds once all are."""

    def __init__(self, seed: str, lowest: float, wanted: Wanted) -> None:
        self._draw, self._lowest, self._wanted = random.Random(seed).random, lowest, wanted
        self.limit = 1.0

    def rows(self, documents: Iterable[Document]) -> Iterator[_Row]:
        characters, (enough_characters, enough_documents) = 0, self._wanted
        for number, each in enumerate(documents, 1):
            characters += len(each.text) + 1
            if characters > enough_characters or number > enough_documents:
                self.limit = min(enough_characters / characters, enough_documents / number)
            if self._lowest <= (key := self._draw()) < self.limit:
                yield key, each.id, each.text, each.source, each.line, each.fields


def _sorted(rows: Iterable[_Row], memory: int) -> Iterator[_Row]:
    block = memory // _BLOCKS_IN_A_RUN
    with ExitStack() as files:
        scratch, runs, held, size = None, list[Iterator[_Row]](), list[_Row](), 0
        for row in rows:
            held.append(row)
            if (size := size + len(row[2]) + _OVERHEAD) >= memory:
                scratch = scratch or _new_file(files)
                runs.append(_stored(sorted(held, key=_KEY), scratch, block))
                held, size = [], 0
        while scratch and len(runs) > _MOST_RUNS_MERGED:
            with scratch:
                scratch = _new_file(files)
                groups = [runs[start : start + _MOST_RUNS_MERGED] for start in range(0, len(runs), _MOST_RUNS_MERGED)]
                runs = [_stored(heapq.merge(*group, key=_KEY), scratch, block) for group in groups]
        held.sort(key=_KEY)
        yield from heapq.merge(*runs, held, key=_KEY)


def _new_file(files: ExitStack) -> IO[bytes]:
    with _explained():
        file = tempfile.TemporaryFile(prefix="tokenloupe-")  # noqa: SIM115 - `files` closes it
    files.enter_context(_explained())  # closing a full disk's file fails too
    return files.enter_context(file)


def _stored(rows: Iterable[_Row], file: IO[bytes], block_size: int) -> Iterator[_Row]:
    """Writes the rows at once, and gives them back a block at a time."""
    start, block, size = file.tell(), list[_Row](), 0
    for row in rows:
        block.append(row)
        if (size := size + len(row[2]) + _OVERHEAD) >= block_size:
            pickle.dump(block, file, pickle.HIGHEST_PROTOCOL)
            block, size = [], 0
    pickle.dump(block, file, pickle.HIGHEST_PROTOCOL)
    return _loaded(file, start, file.tell())


def _loaded(file: IO[bytes], position: int, end: int) -> Iterator[_Row]:
    while position < end:
        file.seek(position)
        block = pickle.load(file)  # only this process can reach the file
        position = file.tell()
        yield from block


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(
            f"{error}, while --global-shuffle kept the text in {tempfile.gettempdir()}. TMPDIR names another folder"
        ) from None
