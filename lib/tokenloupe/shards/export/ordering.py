"""Which documents a task takes, and in what order."""

import hashlib
import random
from collections.abc import Iterable, Iterator
from itertools import islice

from tokenloupe.documents.document import Document
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.runs import runs

_WINDOW_CHARACTERS = 32_000_000


def task_documents(task: Task, report: ReadReport) -> Iterator[Document]:
    options, rng = task.options, random.Random(f"{task.options.seed}/{task.group}")
    documents = _ring(task, report, rng) if options.ring_size > 1 else read_inputs(task.files, task.reading, report)
    if options.shuffle:
        documents = _shuffled(documents, options.shuffle_window, rng)
    if options.max_documents:
        documents = _capped(documents, options.max_documents, strip=options.strip)
    if options.validation:
        held_out = task.split == "val"
        documents = (each for each in documents if (_draw(each.text, options.seed) < options.validation) == held_out)
    return documents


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


def _shuffled(documents: Iterable[Document], window: int, rng: random.Random) -> Iterator[Document]:
    for run in runs(documents, _WINDOW_CHARACTERS, window):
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
