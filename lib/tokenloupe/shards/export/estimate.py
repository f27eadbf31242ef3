"""What an export will come to, before it runs. A small one is worked out in full, and a large one from a sample."""

import math
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokenloupe.chunking.packing import plan
from tokenloupe.chunking.windows import windows
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document
from tokenloupe.documents.report import ReadReport
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.columns import LOSS_MASK, TokenSequence
from tokenloupe.shards.export.chat_options import with_pairs_found, with_template_text
from tokenloupe.shards.export.corpus_profile import SAMPLE_CHARACTERS, CorpusProfile, as_examples
from tokenloupe.shards.export.examples import ExampleEncoder
from tokenloupe.shards.export.fitting import fitted
from tokenloupe.shards.export.layout import resolve
from tokenloupe.shards.export.mix import MixTally, mixed_sequences
from tokenloupe.shards.export.mix_report import mixture
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.ordering import task_documents
from tokenloupe.shards.export.plan import Task, make_tasks
from tokenloupe.shards.export.risks import ExampleTally
from tokenloupe.shards.export.sequences import example_sequences, sequences
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import MixtureRecord, Skipped, TokenizerRecord
from tokenloupe.shards.output import LocalFolder

_PREVIEW_CHARACTERS, _PREVIEW_SEQUENCES = 60_000, 30
_PACKED_PIECES = 20_000
_INDEX_BYTES = 32  # for each sequence: its origin, compressed, and the format's own entry

Encoder = BulkEncoder | ExampleEncoder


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
    trained_tokens: int | None = None  # of fine-tuning examples
    mixture: Sequence[MixtureRecord] = ()  # with weights


class _Output(NamedTuple):
    documents: float
    sequences: float
    tokens: float
    shards: int
    trained_tokens: float = 0


def estimate(tokenizer: Tokenizer, sample: CorpusProfile, options: ExportOptions) -> Estimate:
    """What exporting the sampled corpus would come to. Nothing is written. For weights, call `estimate_mix`."""
    if options.chat:
        sample = as_examples(sample)
        options = with_pairs_found(with_template_text(options), sample.files, sample.reading)
    layout = resolve(options, tokenizer)
    tasks = make_tasks(
        LocalFolder(Path()), sample.files, sample.reading, options, layout, TokenizerRecord.of(tokenizer)
    )
    encoder = (
        ExampleEncoder(tokenizer, options)
        if options.chat
        else BulkEncoder(tokenizer, parse_special=options.parse_special, fast=False)
    )
    losses, mixes = Losses(), {task.split: MixTally() for task in tasks}
    outputs = (
        [_counted(task, encoder, losses, mixes[task.split]) for task in tasks]
        if sample.whole
        else _projected(tasks, sample, encoder)
    )
    documents, count, tokens, shards, trained = (round(sum(column)) for column in zip(*outputs, strict=True))
    documents = min(documents, options.max_documents or documents)
    shards = max(shards, tokens > 0)
    mask_bytes = (1 if named_format(options.format).writer.mask_suffix else 4) if options.chat else 0
    size = tokens * (np.dtype(layout.dtype).itemsize + mask_bytes) + count * _INDEX_BYTES
    size += shards * named_format(options.format).writer.header_bytes + sum(map(len, tokenizer.source.files.values()))
    training = [task for task in tasks if task.split == "train"]
    if options.global_shuffle and not sample.whole:  # its start is known only once everything has been read
        training = [replace(training[0], options=msgspec.structs.replace(options, global_shuffle=False))]
    start = _sequences(training[0], encoder, Losses() if sample.whole else losses, MixTally(), whole=sample.whole)
    first = list(islice(start, _PREVIEW_SEQUENCES))
    if not sample.whole:
        deque(start, 0)  # the rest of the start is encoded already, and may lose text
        first = [] if options.global_shuffle else first
    mixed = mixture(sample.files, options, mixes) if options.weights else ()
    return Estimate(
        sample.whole,
        documents,
        tokens,
        shards,
        size,
        layout.dtype,
        first,
        losses,
        trained if options.chat else None,
        mixed,
    )


def free_bytes(folder: Path) -> int:
    """On the disk where this folder is, or would be."""
    folder = folder.absolute()
    return shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists())).free


def _sequences(task: Task, encoder: Encoder, losses: Losses, mix: MixTally, *, whole: bool) -> Iterator[TokenSequence]:
    documents = task_documents(task, ReadReport())
    room = task.token_cap
    documents = documents if whole else _first(documents)
    facts = (task.options, task.layout, Skipped())
    if task.options.weights:
        stream = mixed_sequences(task, encoder, ReadReport(), Skipped(), losses, mix)
    elif isinstance(encoder, ExampleEncoder):
        stream = example_sequences(documents, encoder, *facts, skip_bad=task.reading.skip_bad)
    else:
        stream = sequences(documents, encoder, *facts, losses=losses)
    for sequence in stream:
        if (room := room - len(sequence.ids)) < 0:
            return
        yield sequence


def _first(documents: Iterable[Document]) -> Iterator[Document]:
    left = _PREVIEW_CHARACTERS
    for document in documents:
        yield replace(document, text=document.text[:SAMPLE_CHARACTERS])
        if (left := left - len(document.text) - 1) <= 0:
            return


def _counted(task: Task, encoder: Encoder, losses: Losses, mix: MixTally) -> _Output:
    documents = count = tokens = shards = room = 0
    tally = ExampleTally()
    for sequence in _sequences(task, encoder, losses, mix, whole=True):
        if task.options.chat:
            tally.add(sequence)
        documents += sum(starts_here for _, _, starts_here in sequence.parts)
        count, tokens = count + 1, tokens + len(sequence.ids)
        if len(sequence.ids) > room:
            shards, room = shards + 1, task.layout.capacity
        room -= len(sequence.ids)
    if not (named_format(task.options.format).whole_documents or task.options.pack):
        shards = math.ceil(tokens / task.layout.capacity)
    return _Output(documents, count, tokens, shards, tally.trained_tokens)


def _projected(tasks: list[Task], sample: CorpusProfile, encoder: Encoder) -> list[_Output]:
    if not sample.excerpts:
        return [_Output(0, 0, 0, 0)]
    options = tasks[0].options
    if isinstance(encoder, ExampleEncoder):
        documents, count, tokens, _, trained = _all_examples(sample, encoder, tasks[0])
    else:
        documents, count, tokens, _, trained = _all_texts(sample, encoder, tasks[0])
    size = sum(file.size for file in sample.files)
    outputs = []
    for task in tasks:
        share = min(task.size / size, (options.max_documents or math.inf) / max(documents, 1))
        share *= options.validation if task.split == "val" else 1 - options.validation
        share = min(share, task.token_cap / max(tokens, 1))
        outputs.append(_Output(documents * share, count * share, tokens * share, 0, trained * share))
    return [_possible(output, task) for output, task in zip(outputs, tasks, strict=True)]


def _possible(output: _Output, task: Task) -> _Output:
    """A task's share of the averages, made into figures that an export could have."""
    options, capacity = task.options, task.layout.capacity
    documents, count, tokens, _, trained = output
    if options.pack and (length := options.sequence_length):  # rows are whole, and so are the rows of a shard
        count = min(math.ceil(round(count, 6)), task.token_cap / length) // 1
        tokens, capacity = count * length, capacity - capacity % length
    shards = math.ceil(tokens / capacity)
    if task.split == "val" and not task.options.max_tokens and documents < 1:  # it may well get none
        return _Output(documents, count, tokens, round(documents), trained)
    if not tokens:
        return _Output(0, 0, 0, 0)
    if named_format(options.format).whole_documents and options.oversize != "split":
        shards = min(shards, math.ceil(count))
    tokens = max(tokens, 1)
    return _Output(min(max(documents, 1), tokens), max(count, 1), tokens, shards, min(trained, tokens))


def _all_texts(sample: CorpusProfile, encoder: BulkEncoder, task: Task) -> _Output:
    rates = encoder.encode(sample.excerpts).lengths / np.array([len(text) for text in sample.excerpts])
    rate = np.average(rates, weights=sample.excerpt_weights)
    margin = len(task.layout.before) + len(task.layout.after)
    # Rounding the running total keeps short documents from all rounding one way.
    lengths = np.diff(np.round(np.cumsum(sample.lengths) * rate), prepend=0).clip(min=1) + margin
    options, weights = task.options, sample.weights
    if options.oversize == "skip" and named_format(options.format).whole_documents and not options.pack:
        weights = weights * (lengths.clip(max=options.sequence_length) <= task.layout.capacity)
    return _Output(weights.sum(), *_cut_and_packed(lengths.astype(np.int64), weights, options), 0)


def _all_examples(sample: CorpusProfile, encoder: ExampleEncoder, task: Task) -> _Output:
    """A template adds tokens to each message, so whole examples are encoded, cut and packed, and then weighted."""
    options, weights = task.options, sample.example_weights
    pieces = fitted(encoder.stream(sample.examples), options, task.layout, Skipped(), 0, skip_bad=task.reading.skip_bad)
    sizes, totals = [], np.zeros(4)
    for piece in pieces:
        sizes.append(len(piece.ids))
        counts = (piece.parts[0][2], 1, len(piece.ids), np.count_nonzero(piece.columns[LOSS_MASK]))
        totals += np.array(counts) * weights[piece.number]
    documents, count, tokens, trained = totals.tolist()
    if options.pack and (length := options.sequence_length):
        if options.pack != "concatenate":
            # Repeated, since a few examples leave their rows emptier than many do.
            sizes = list(islice(cycle(sizes), _PACKED_PIECES))
            tokens *= sum(length for _ in plan(sizes, int, length, options.pack)) / max(sum(sizes), 1)
        count = tokens / length
    return _Output(documents, count, tokens, 0, trained)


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
