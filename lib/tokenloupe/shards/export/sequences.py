"""From documents to the sequences that shards store."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from tokenloupe.chunking.packing import plan
from tokenloupe.chunking.windows import windows
from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import BulkEncoder, Ids, place_of
from tokenloupe.shards.export.layout import Layout
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.ordering import runs
from tokenloupe.shards.export.paragraphs import encode_by_paragraph
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import Skipped
from tokenloupe.shards.writer import TokenSequence

PLACES_KEPT = 10
_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 4_000_000, 20_000


def sequences(
    documents: Iterable[Document],
    encoder: BulkEncoder,
    options: ExportOptions,
    layout: Layout,
    skipped: Skipped,
    first: int = 0,
) -> Iterator[TokenSequence]:
    """`skipped` counts a document only once all its sequences were taken, so that it can be saved between any two.

    `first` is the number of the first document.
    """
    pieces = _pieces(_encoded(documents, encoder, options, layout), options, layout, skipped, first)
    return _packed(pieces, options, layout) if options.pack else pieces


def _encoded(
    documents: Iterable[Document], encoder: BulkEncoder, options: ExportOptions, layout: Layout
) -> Iterator[tuple[Document, Ids | None]]:
    """Each batch is encoded in a thread, while the next is read and the last is written."""

    def encode(batch: list[Document]) -> list[tuple[Document, Ids | None]]:
        texts = [document.text.strip() if options.strip else document.text for document in batch]
        encode_texts = partial(encode_by_paragraph, encoder) if options.by_paragraph else encoder.encode
        plain = encode_texts(texts, lambda index: place_of(batch[index]))
        rows = plain.framed(layout.before, layout.after).rows()
        margin = len(layout.before) + len(layout.after)
        if options.parse_special or options.no_doubles:
            rows = [_without_doubles(row, layout) if len(row) > margin else row[:0] for row in rows]
            margin = 0
        # Only its place is needed from here on, and shards hold on to many.
        return [
            (Document(each.id, "", each.source, each.line), row if len(row) > margin else None)
            for each, row in zip(batch, rows, strict=True)
        ]

    with ThreadPoolExecutor(1) as pool:
        running = None
        for batch in runs(documents, _BATCH_CHARACTERS, _BATCH_DOCUMENTS):
            finished, running = running, pool.submit(encode, batch)
            yield from finished.result() if finished else ()
        yield from running.result() if running else ()


def _without_doubles(ids: Ids, layout: Layout) -> Ids:
    """A text that spells out its own BOS or EOS does not get a second one."""
    start = len(layout.before) == 1 and ids[1] == ids[0]
    end = len(layout.after) == 1 and ids[-2] == ids[-1]
    return ids[int(start) : len(ids) - int(end)]


def _pieces(
    encoded: Iterable[tuple[Document, Ids | None]], options: ExportOptions, layout: Layout, skipped: Skipped, first: int
) -> Iterator[TokenSequence]:
    shard_format, length = named_format(options.format), options.sequence_length
    keeps_whole = shard_format.whole_documents and shard_format.rolls_over and not options.pack
    for number, (document, whole) in enumerate(encoded, first):
        if whole is None:
            skipped.empty_documents += 1
            continue
        ids = whole[:length] if options.cut == "trim" else whole
        step = len(ids) if length is None or options.pack == "concatenate" else min(length, len(ids))
        if keeps_whole and step > layout.capacity:
            room = f"a shard of {layout.max_size:,} bytes holds {layout.capacity:,}"
            problem = f"{place_of(document)} has {step:,} tokens, and {room}."
            if options.oversize == "error":
                raise InputError(f"{problem} Raise --max-size, or add --oversize split or --oversize skip.")
            if options.oversize == "skip":
                skipped.oversize_documents += 1
                skipped.places = [*skipped.places, problem][:PLACES_KEPT]
                continue
            step = layout.capacity
        if step == len(ids):
            yield TokenSequence(ids, [(document, step, True)], number)
        else:
            for start, end in windows(len(ids), step, min(options.overlap, step - 1)):
                yield TokenSequence(ids[start:end], [(document, end - start, not start)], number)
        skipped.trimmed_tokens += len(whole) - len(ids)


def _packed(pieces: Iterable[TokenSequence], options: ExportOptions, layout: Layout) -> Iterator[TokenSequence]:
    length = options.sequence_length or 0
    for segments in plan(pieces, lambda piece: len(piece.ids), length, options.pack or "pad"):
        own = np.concatenate([piece.ids[start:end] for piece, start, end in segments])
        row = np.full(length, layout.pad_id, np.uint32)
        row[: len(own)] = own
        yield TokenSequence(
            row, [(piece.parts[0][0], end - start, piece.parts[0][2] and not start) for piece, start, end in segments]
        )
