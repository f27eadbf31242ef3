"""Several inputs as one stream, in which each has its share of the tokens.

The next document always comes from the input that is furthest behind its share, so the shares hold at every point of
the export, to within a document of each input.
"""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec

from tokenloupe.documents.report import ReadReport
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.columns import TokenSequence
from tokenloupe.shards.export.examples import ExampleEncoder
from tokenloupe.shards.export.headway import ShuffleHeadway
from tokenloupe.shards.export.mix_input import INPUT, InputStream, InputUse
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.sequences import packed
from tokenloupe.shards.export.token_cap import within_cap
from tokenloupe.shards.export.weights import files_by_input, shares_of
from tokenloupe.shards.manifest import Skipped


class MixTally(msgspec.Struct):
    """What one split took from each input."""

    inputs: list[InputUse] = []
    ended_by: int | None = None  # the input that ran out
    cap_notes: list[str] = []  # if it ended far below --max-tokens


def mixed_sequences(
    task: Task,
    encoder: BulkEncoder | ExampleEncoder,
    report: ReadReport,
    skipped: Skipped,
    losses: Losses,
    tally: MixTally,
    shuffling: ShuffleHeadway | None = None,
) -> Iterator[TokenSequence]:
    """The task's sequences, up to its cap. `report`, `skipped`, `losses` and `tally` are whole once it has ended."""
    options, shares = task.options, shares_of(task.options)
    streams = [
        InputStream(task, files, share, encoder, shuffling)
        for files, share in zip(files_by_input(task.files, options), shares, strict=True)
    ]
    tally.inputs = uses = [stream.use for stream in streams]
    documents = islice(_interleaved(streams, tally), _document_cap(task))
    pieces = (piece for document in documents for piece in document)
    written, size = 0, task.size
    uncapped = packed(pieces, options, task.layout, task.token_cap) if options.pack else pieces
    for count, sequence in enumerate(within_cap(uncapped, task, tally.cap_notes)):
        written += len(sequence.ids)
        for document, tokens, _ in sequence.parts:
            uses[document.fields[INPUT]].tokens += tokens
        if not count % 256:
            done = written / task.token_cap if options.max_tokens else max(each.share_used for each in streams)
            report.bytes_read = int(done * size)
        yield sequence
    for stream in streams:
        stream.add_counts_to(report, skipped, losses)
        stream.finish()
    report.bytes_read = size


def _document_cap(task: Task) -> int | None:
    if not (cap := task.options.max_documents):
        return None
    held_out = round(cap * task.options.validation)
    return held_out if task.split == "val" else cap - held_out


def _interleaved(streams: list[InputStream], tally: MixTally) -> Iterable[list[TokenSequence]]:
    """Each document's pieces. An input is due when the export has grown to its tokens divided by its share."""
    due = [(0.0, number) for number, stream in enumerate(streams) if stream.start()]
    while due:
        length, number = due[0]
        if (pieces := streams[number].take()) is None:
            tally.ended_by = number
            return
        tokens = sum(len(piece.ids) for piece in pieces)
        heapq.heapreplace(due, (length + tokens / streams[number].share, number))
        yield pieces
