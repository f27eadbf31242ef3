"""Running one task, in any process that sees the export's folder. It can be killed at any moment and run again."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.report import ReadReport
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.shards.columns import TokenSequence
from tokenloupe.shards.export.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from tokenloupe.shards.export.examples import ExampleEncoder
from tokenloupe.shards.export.headway import Headway, ShuffleHeadway
from tokenloupe.shards.export.mix import mixed_sequences
from tokenloupe.shards.export.ordering import task_documents
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.risks import PLACES_KEPT
from tokenloupe.shards.export.sequences import example_sequences, sequences
from tokenloupe.shards.export.token_cap import within_cap
from tokenloupe.shards.formats import named_format

BEGAN = "began"  # a file in the work folder, with the time at which an export of fine-tuning data began
# An encoder takes a second to start, so a worker keeps its last one from task to task.
_kept = threading.local()


def read_progress(task: Task) -> tuple[int, int, int]:
    """The bytes of input that are done, the tokens written, and until there are any, the bytes read to shuffle."""
    try:
        done, tokens, *shuffled = msgspec.json.decode(task.folder.read("progress") or b"", type=list[int])
    except (OSError, ValueError):  # not started, or just being written
        return 0, 0, 0
    return done, tokens, sum(shuffled)


def forget_progress(task: Task) -> None:
    """An interrupted task does again whatever followed its last checkpoint."""
    if any(read_progress(task)) and not read_checkpoint(task).done:
        task.folder.write("progress", b"", durable=False)


def run_task(
    task: Task,
    threads: int | None = None,
    on_progress: Callable[[], object] = lambda: None,
    tokenizer: Tokenizer | None = None,
) -> None:
    """`tokenizer` saves loading the task's own, where the caller has it."""
    # A cluster may start a task again while the worker that it gave up on is still writing.
    with task.folder.locked("lock", wait=True):
        state = read_checkpoint(task)
        if not state.done:
            _run(task, state, _encoder(task, threads, tokenizer), on_progress)


def forget_encoder() -> None:
    """Frees the encoder that is kept from one task to the next."""
    vars(_kept).clear()


def _encoder(task: Task, threads: int | None, tokenizer: Tokenizer | None) -> BulkEncoder | ExampleEncoder:
    began = (task.work.read(BEGAN) or b"").decode() if task.options.chat else ""
    key = (task.tokenizer, task.options, task.fast, threads, began)
    if getattr(_kept, "key", None) != key:
        tokenizer = tokenizer or task.tokenizer.rebuild(task.work.read, str(task.work))
        if task.options.chat:
            _kept.encoder = ExampleEncoder(tokenizer, task.options, threads, began)
        else:
            _kept.encoder = BulkEncoder(
                tokenizer, parse_special=task.options.parse_special, fast=task.fast, threads=threads
            )
        _kept.key = key
    encoder: BulkEncoder | ExampleEncoder = _kept.encoder
    return encoder


def _run(
    task: Task, state: Checkpoint, encoder: BulkEncoder | ExampleEncoder, on_progress: Callable[[], object]
) -> None:
    options, report = task.options, ReadReport()
    # Open rows, a token cap and a mix are state that a checkpoint does not hold, so such a task starts over.
    resumable = not (options.pack or options.max_tokens or options.weights)
    if task.fast:
        encoder.start_fast_engine()

    def publish_progress(done: int, tokens: int, shuffled: int = 0) -> None:
        task.folder.write("progress", msgspec.json.encode((done, tokens, shuffled)), durable=False)
        on_progress()

    headway, shuffling = Headway(task, report), None
    if options.global_shuffle:
        shuffling = ShuffleHeadway(lambda read: publish_progress(0, 0, read), task.folder.progress_seconds)
    documents = islice(headway.watching(task_documents(task, report, shuffling)), state.next_document, None)
    facts = (options, task.layout, state.skipped, state.next_document)
    if options.weights:
        stream = mixed_sequences(task, encoder, report, state.skipped, state.losses, state.mix, shuffling)
    elif isinstance(encoder, ExampleEncoder):
        stream = example_sequences(documents, encoder, *facts, skip_bad=task.reading.skip_bad)
    else:
        stream = sequences(documents, encoder, *facts, state.losses)
    if options.is_window_sample:
        stream = _noting_sources(stream, state)
    if options.max_tokens:
        stream = within_cap(stream, task, state.cap_notes)

    def watched(stream: Iterable[TokenSequence]) -> Iterator[TokenSequence]:
        tokens, due = sum(shard.tokens for shard in state.shards) - state.tokens_done, 0.0
        packed = 0  # documents, since a packed row has no number
        for sequence in stream:
            tokens += len(sequence.ids)
            if shuffling:
                shuffling.is_over = True
            if options.pack:
                packed += sum(starts_here for _, _, starts_here in sequence.parts)
            if (now := time.monotonic()) > due:
                publish_progress(headway.bytes_done(max(sequence.number, packed - 1), tokens), tokens)
                due = now + task.folder.progress_seconds
            yield sequence
        publish_progress(task.size, tokens)

    for _ in _write_shards(task, state, watched(stream), encoder.tokenizer):
        if resumable:
            write_checkpoint(task, state)
    if task.split == "train":  # both splits read the same records
        state.skipped.bad_records += report.skipped
        state.notes = report.notes
        state.skipped.places = [*state.skipped.places, *report.skipped_places][:PLACES_KEPT]
    state.engine, state.done = encoder.name_engine(), True
    write_checkpoint(task, state)


def _noting_sources(stream: Iterable[TokenSequence], state: Checkpoint) -> Iterator[TokenSequence]:
    for sequence in stream:
        yield sequence
        state.sources_used.update(document.source for document, _, _ in sequence.parts)
    state.has_read_all = True


def _write_shards(
    task: Task, state: Checkpoint, stream: Iterator[TokenSequence], tokenizer: Tokenizer
) -> Iterator[None]:
    """Yields after each shard that has a successor, with `state` saying where that one starts."""
    shard_format, packed = named_format(task.options.format), bool(task.options.pack)
    keeps_whole, layout = shard_format.whole_documents or packed, task.layout

    sequence, written_before = next(stream, None), state.tokens_done
    while sequence and written_before >= len(sequence.ids):
        written_before -= len(sequence.ids)
        sequence = next(stream, None)
    if sequence and written_before:
        sequence = sequence.cut(written_before, len(sequence.ids))

    while sequence:
        facts = (task.folder, len(state.shards), layout.dtype, layout.max_size, layout.columns)
        with shard_format.writer(
            *facts, packed=packed, tokenizer_name=tokenizer.name, unknown_id=tokenizer.unknown_id
        ) as writer:
            while sequence:
                if sequence.number != state.next_document:
                    state.next_document, state.tokens_done = sequence.number, 0
                if len(sequence.ids) <= (room := writer.room()):
                    taken, sequence = sequence, None
                elif keeps_whole or room < 1:
                    break
                else:
                    taken, sequence = sequence.cut(0, room), sequence.cut(room, len(sequence.ids))
                writer.add(taken)
                if task.options.chat:
                    state.tally.add(taken)
                state.tokens_done += len(taken.ids)
                sequence = sequence or next(stream, None)
            if sequence and not shard_format.rolls_over:
                raise InputError(
                    f"{shard_format.name} is one file, and this export needs more than {layout.max_size:,} bytes. "
                    "Leave out --max-size, or choose a format that has shards."
                )
            state.shards.append(writer.finish())
        if sequence:
            yield
