"""What an export will come to, before it runs. A small one is worked out in full, and a large one from a sample."""

import math
import shutil
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.chunking.packing import plan
from tokenloupe.chunking.windows import windows
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.columns import TokenSequence
from tokenloupe.shards.export.layout import resolve
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.ordering import task_documents
from tokenloupe.shards.export.plan import Task, make_tasks
from tokenloupe.shards.export.sequences import sequences
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import Skipped, TokenizerRecord
from tokenloupe.shards.output import LocalFolder

SAMPLE_CHARACTERS = 600_000
_FILES_SAMPLED = 16
_READ_CHARACTERS = 8_000_000  # over all the sampled files, for the documents' lengths
_EXCERPT_CHARACTERS = 2_000
_PREVIEW_CHARACTERS, _PREVIEW_SEQUENCES = 60_000, 30
_INDEX_BYTES = 32  # for each sequence: its origin, compressed, and the format's own entry


@dataclass(frozen=True)
class CorpusProfile:
    """Depends on neither the tokenizer nor the export's options, so it can be kept while they change."""

    files: list[InputFile]
    reading: ReadOptions
    report: ReadReport
    whole: bool  # small enough to encode all of it
    lengths: NDArray[np.int64]  # of documents, in characters
    weights: NDArray[np.float64]  # how many documents of the corpus each of those stands for
    excerpts: list[str]
    excerpt_weights: list[float]  # and how many characters each of these


class Estimate(NamedTuple):
    """The expected size of an export, and its first sequences."""

    exact: bool  # the tokens and documents are counted; the bytes never are
    documents: int
    tokens: int
    shards: int
    bytes: int
    dtype: str
    first: list[TokenSequence]  # a long one may be cut short
    losses: Losses  # of all the documents if it is exact, else of the first few


class _Output(NamedTuple):
    documents: float
    sequences: float
    tokens: float
    shards: int


def take_sample(files: list[InputFile], reading: ReadOptions) -> CorpusProfile:
    """The starts of files that are evenly spread over the corpus's bytes."""
    report, ends = ReadReport(), np.cumsum([file.size for file in files])
    whole, step = bool(ends[-1] <= SAMPLE_CHARACTERS), ends[-1] / _FILES_SAMPLED
    if whole or len(files) <= _FILES_SAMPLED:
        stands_for = {number: float(file.size) for number, file in enumerate(files)}
    else:
        hits = Counter(ends.searchsorted((np.arange(_FILES_SAMPLED) + 0.5) * step).tolist())
        stands_for = {number: count * step for number, count in hits.items()}
    lengths, weights, excerpts, excerpt_weights = list[int](), list[float](), list[str](), list[float]()
    shares = min(len(stands_for), _FILES_SAMPLED)
    for number, size in stands_for.items():
        texts, stored = _start_of(files[number], reading, report, _READ_CHARACTERS // shares)
        whole = whole and stored >= files[number].size
        lengths += map(len, texts)
        weights += [size / max(stored, 1)] * len(texts)
        own = _excerpts("\n".join(texts), SAMPLE_CHARACTERS // shares)
        excerpts += own
        excerpt_weights += [sum(map(len, texts)) * size / max(stored, 1) / len(own) for _ in own]
    whole = whole and sum(lengths) <= SAMPLE_CHARACTERS
    return CorpusProfile(
        files, reading, report, whole, np.array(lengths, np.int64), np.array(weights), excerpts, excerpt_weights
    )


def _start_of(file: InputFile, reading: ReadOptions, report: ReadReport, enough: int) -> tuple[list[str], int]:
    """Texts, and the stored bytes they came from. Files are read by the block, so it stops where one ends."""
    texts, characters, start, stored = list[str](), 0, report.bytes_read, 0
    for document in read_inputs([file], reading, report):
        if characters >= enough and stored and report.bytes_read - start > stored:
            return texts, stored
        stored, characters = report.bytes_read - start, characters + len(document.text) + 1
        if document.text:
            texts.append(document.text)
    return texts, file.size


def _excerpts(text: str, characters: int) -> list[str]:
    step = max(_EXCERPT_CHARACTERS, len(text) * _EXCERPT_CHARACTERS // characters)
    return [text[start : start + _EXCERPT_CHARACTERS] for start in range(0, len(text), step)]


def estimate(tokenizer: Tokenizer, sample: CorpusProfile, options: ExportOptions) -> Estimate:
    """What exporting the sampled corpus would come to. Nothing is written."""
    layout = resolve(options, tokenizer)
    tasks = make_tasks(
        LocalFolder(Path()), sample.files, sample.reading, options, layout, TokenizerRecord.of(tokenizer)
    )
    encoder = BulkEncoder(tokenizer, parse_special=options.parse_special, fast=False)
    losses = Losses()
    outputs = (
        [_counted(task, encoder, losses) for task in tasks] if sample.whole else _projected(tasks, sample, encoder)
    )
    documents, count, tokens, shards = (round(sum(column)) for column in zip(*outputs, strict=True))
    size = tokens * np.dtype(layout.dtype).itemsize + count * _INDEX_BYTES
    size += shards * named_format(options.format).writer.header_bytes + sum(map(len, tokenizer.source.files.values()))
    training = [task for task in tasks if task.split == "train"]
    start = _sequences(training[0], encoder, Losses() if sample.whole else losses, whole=sample.whole)
    first = list(islice(start, _PREVIEW_SEQUENCES))
    if not sample.whole:
        deque(start, 0)  # the rest of the start is encoded already, and may lose text
    return Estimate(sample.whole, documents, tokens, shards, size, layout.dtype, first, losses)


def free_bytes(folder: Path) -> int:
    """On the disk where this folder is, or would be."""
    folder = folder.absolute()
    return shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free


def _sequences(task: Task, encoder: BulkEncoder, losses: Losses, *, whole: bool) -> Iterator[TokenSequence]:
    documents = task_documents(task, ReadReport())
    room = task.token_cap
    documents = documents if whole else _first(documents)
    for sequence in sequences(documents, encoder, task.options, task.layout, Skipped(), losses=losses):
        if (room := room - len(sequence.ids)) < 0:
            return
        yield sequence


def _first(documents: Iterable[Document]) -> Iterator[Document]:
    left = _PREVIEW_CHARACTERS
    for document in documents:
        yield replace(document, text=document.text[:SAMPLE_CHARACTERS])
        if (left := left - len(document.text) - 1) <= 0:
            return


def _counted(task: Task, encoder: BulkEncoder, losses: Losses) -> _Output:
    documents = count = tokens = shards = room = 0
    for sequence in _sequences(task, encoder, losses, whole=True):
        documents += sum(starts_here for _, _, starts_here in sequence.parts)
        count, tokens = count + 1, tokens + len(sequence.ids)
        if len(sequence.ids) > room:
            shards, room = shards + 1, task.layout.capacity
        room -= len(sequence.ids)
    if not (named_format(task.options.format).whole_documents or task.options.pack):
        shards = math.ceil(tokens / task.layout.capacity)
    return _Output(documents, count, tokens, shards)


def _projected(tasks: list[Task], sample: CorpusProfile, encoder: BulkEncoder) -> list[_Output]:
    if not sample.excerpts:
        return [_Output(0, 0, 0, 0)]
    options, layout = tasks[0].options, tasks[0].layout
    rates = encoder.encode(sample.excerpts).lengths / np.array([len(text) for text in sample.excerpts])
    rate = np.average(rates, weights=sample.excerpt_weights)
    # Rounding the running total keeps short documents from all rounding one way.
    lengths = np.diff(np.round(np.cumsum(sample.lengths) * rate), prepend=0) + len(layout.before) + len(layout.after)
    count, tokens = _cut_and_packed(lengths.astype(np.int64), sample.weights, options)
    documents, size = sample.weights.sum(), sum(file.size for file in sample.files)
    outputs = []
    for task in tasks:
        share = min(task.size / size, (options.max_documents or math.inf) / documents)
        share *= options.validation if task.split == "val" else 1 - options.validation
        share = min(share, task.token_cap / max(tokens, 1))
        shards = math.ceil(tokens * share / layout.capacity)
        outputs.append(_Output(documents * share, count * share, tokens * share, shards))
    return outputs


def _cut_and_packed(
    lengths: NDArray[np.int64], weights: NDArray[np.float64], options: ExportOptions
) -> tuple[float, float]:
    """The sequences and tokens that documents of these lengths become."""
    if not (length := options.sequence_length):
        return float(weights.sum()), float(lengths @ weights)
    lengths = np.minimum(lengths, length) if options.cut == "trim" else lengths
    pieces = np.maximum(1, np.ceil((lengths - options.overlap) / (length - options.overlap)))
    tokens = float((lengths + (pieces - 1) * options.overlap) @ weights)
    if not options.pack:
        return float(pieces @ weights), tokens
    if options.pack != "concatenate":
        some = lengths[:: 1 + int(pieces.sum()) // 20_000].tolist()
        sizes = [end - start for each in some for start, end in windows(each, length, options.overlap)]
        tokens *= sum(length for _ in plan(sizes, int, length, options.pack)) / max(sum(sizes), 1)
    return tokens / length, tokens
