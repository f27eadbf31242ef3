"""Which documents a task takes, and in what order."""

import hashlib
import math
import random
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from tokenloupe.documents.document import Document
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.shards.export.global_shuffle import RUN_CHARACTERS, Wanted, shuffled
from tokenloupe.shards.export.headway import ShuffleHeadway
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.runs import runs

_WINDOW_CHARACTERS = 32_000_000
_MOST_CHARACTERS_A_TOKEN, _CHARACTERS_AHEAD, _DOCUMENTS_AHEAD = 8, 24_000_000, 100_000


def task_documents(task: Task, report: ReadReport, shuffling: ShuffleHeadway | None = None) -> Iterator[Document]:
    options, rng = task.options, random.Random(f"{task.options.seed}/{task.group}")

    def read(report: ReadReport) -> Iterator[Document]:
        documents = read_inputs(task.files, task.reading, report)
        return shuffling.watching(documents, report) if shuffling else documents

    if options.global_shuffle and not options.max_documents:
        return ordered(task, read, report, f"{options.seed}")
    if options.global_shuffle:  # the cap is for both splits together, so it comes before they part
        documents = shuffled(read, report, f"{options.seed}", _wanted(task, 1), RUN_CHARACTERS)
    else:
        documents = _ring(task, report, rng) if options.ring_size > 1 else read(report)
        if options.shuffle:
            documents = _shuffled(documents, options.shuffle_window, rng)
    if options.max_documents:
        documents = _capped(documents, options.max_documents, strip=options.strip)
    return _of_split(task, documents)


def ordered(
    task: Task, read: Callable[[ReadReport], Iterator[Document]], report: ReadReport, seed: str, part: float = 1
) -> Iterator[Document]:
    """What `read` gives for the task's split, shuffled as asked. An input of a mix gets a `part` of the memory."""
    options = task.options
    if options.global_shuffle:
        memory = int(RUN_CHARACTERS * part)
        return shuffled(lambda report: _of_split(task, read(report)), report, seed, _wanted(task, part), memory)
    documents = _of_split(task, read(report))
    if options.shuffle:
        return _shuffled(documents, options.shuffle_window, random.Random(seed), int(_WINDOW_CHARACTERS * part))
    return documents


def _wanted(task: Task, part: float) -> Wanted:
    """Generous, and with room for what the encoder reads ahead, since too little means reading everything again."""
    characters = task.token_cap * part * _MOST_CHARACTERS_A_TOKEN + _CHARACTERS_AHEAD
    return Wanted(characters, 2 * (task.options.max_documents or math.inf) + _DOCUMENTS_AHEAD)


def _of_split(task: Task, documents: Iterator[Document]) -> Iterator[Document]:
    options, held_out = task.options, task.split == "val"
    if not options.validation:
        return documents
    return (each for each in documents if (_draw(each.text, options.seed) < options.validation) == held_out)


def _draw(text: str, seed: int) -> float:
    """From the text alone, so that a repeated document never lands on both sides of the split."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{text}".encode()).digest()[:7]) / 2**56


def _capped(documents: Iterable[Document], count: int, *, strip: bool) -> Iterator[Document]:
    """Empty documents are left out later, so they do not count."""
    for document in documents:
        yield document
        count -= bool(document.text.strip() if strip else document.text)
        if not count:
            return


def _shuffled(
    documents: Iterable[Document], window: int, rng: random.Random, characters: int = _WINDOW_CHARACTERS
) -> Iterator[Document]:
    for run in runs(documents, characters, window):
        rng.shuffle(run)
        yield from run


def _ring(task: Task, report: ReadReport, rng: random.Random) -> Iterator[Document]:
    """Several files at once: a document from each in turn, or drawn in proportion to their sizes."""
    waiting = ((read_inputs([file], task.reading, report), file.size + 1) for file in task.files)
    ring, turn = list(islice(waiting, task.options.ring_size)), 0
    while ring:
        by_size = task.options.ring_by_size
        turn = rng.choices(range(len(ring)), [size for _, size in ring])[0] if by_size else turn % len(ring)
        if (document := next(ring[turn][0], None)) is None:
            ring[turn : turn + 1] = islice(waiting, 1)
        else:
            yield document
            turn += 1
