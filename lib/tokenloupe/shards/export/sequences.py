"""From documents to the sequences that shards store."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from tokenloupe.chunking.packing import DEFAULT_BINS, Segment, numbering, padded, plan
from tokenloupe.chunking.windows import windows
from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import BulkEncoder, place_of
from tokenloupe.engines.losses import Losses
from tokenloupe.shards.columns import LOSS_MASK, NO_COLUMNS, POSITIONS, SEGMENT_IDS, Column, TokenSequence
from tokenloupe.shards.export.encoding import DocumentEncoder
from tokenloupe.shards.export.examples import ExampleEncoder
from tokenloupe.shards.export.fitting import fitted
from tokenloupe.shards.export.layout import Layout
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.risks import PLACES_KEPT, facts_of
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import Skipped


def sequences(
    documents: Iterable[Document],
    encoder: BulkEncoder,
    options: ExportOptions,
    layout: Layout,
    skipped: Skipped,
    first: int = 0,
    losses: Losses | None = None,
) -> Iterator[TokenSequence]:
    """`skipped` counts a document only once all its sequences were taken, so that it can be saved between any two.

    So does `losses`. `first` is the number of the first document.
    """
    encoded = DocumentEncoder(encoder, options, layout.before, layout.after, losses or Losses()).stream(documents)
    pieces = _pieces(encoded, options, layout, skipped, first)
    return packed(pieces, options, layout) if options.pack else pieces


def example_sequences(
    documents: Iterable[Document],
    encoder: ExampleEncoder,
    options: ExportOptions,
    layout: Layout,
    skipped: Skipped,
    first: int = 0,
    *,
    skip_bad: bool,
) -> Iterator[TokenSequence]:
    """The same for fine-tuning examples."""
    pieces = fitted(encoder.stream(documents), options, layout, skipped, first, skip_bad=skip_bad)
    return packed(pieces, options, layout) if options.pack else pieces


def unpacked(
    documents: Iterable[Document],
    encoder: BulkEncoder | ExampleEncoder,
    options: ExportOptions,
    layout: Layout,
    skipped: Skipped,
    losses: Losses,
    *,
    skip_bad: bool,
) -> Iterator[TokenSequence]:
    """Either kind before packing, for a mix. Each piece has the `number` of its document."""
    if isinstance(encoder, ExampleEncoder):
        return fitted(encoder.stream(documents), options, layout, skipped, 0, skip_bad=skip_bad)
    encoded = DocumentEncoder(encoder, options, layout.before, layout.after, losses).stream(documents)
    return _pieces(encoded, options, layout, skipped, 0)


def _pieces(
    encoded: Iterable[TokenSequence], options: ExportOptions, layout: Layout, skipped: Skipped, first: int
) -> Iterator[TokenSequence]:
    shard_format, length = named_format(options.format), options.sequence_length
    keeps_whole = shard_format.whole_documents and shard_format.rolls_over and not options.pack
    trim_to = length if options.cut == "trim" else None
    window = None if options.pack == "concatenate" else length
    for number, whole in enumerate(encoded, first):
        if not (size := len(whole.ids)):
            skipped.empty_documents += 1
            continue
        whole.number = number
        kept = min(size, trim_to) if trim_to else size
        step = min(kept, window) if window else kept
        if keeps_whole and step > layout.capacity:
            room = f"a shard of {layout.max_size:,} bytes holds {layout.capacity:,}"
            problem = f"{place_of(whole.parts[0][0])} has {step:,} tokens, and {room}."
            if options.oversize == "error":
                raise InputError(f"{problem} Raise --max-size, or add --oversize split or --oversize skip.")
            if options.oversize == "skip":
                skipped.oversize_documents += 1
                skipped.places = [*skipped.places, problem][:PLACES_KEPT]
                continue
            step = layout.capacity
        if step == size:
            yield whole
        else:
            for start, end in windows(kept, step, min(options.overlap, step - 1)):
                yield whole.cut(start, end)
        skipped.trimmed_tokens += size - kept


def packed(
    pieces: Iterable[TokenSequence], options: ExportOptions, layout: Layout, token_cap: float | None = None
) -> Iterator[TokenSequence]:
    """`token_cap` is that of the split, if it is not the training split."""
    length, bins = options.sequence_length or 0, DEFAULT_BINS
    if options.max_tokens and (options.weights or options.global_shuffle):
        # The first of the open rows collect the short documents, so the cap should fall where all are given out.
        cap = options.max_tokens - round(options.max_tokens * options.validation) if token_cap is None else token_cap
        rows = max(1, int(cap) // length)
        bins = rows // math.ceil(rows / DEFAULT_BINS)
    carried, numbered = DocumentEncoder.columns(options), SEGMENT_IDS in layout.columns
    for segments in plan(pieces, lambda piece: len(piece.ids), length, options.pack or "pad", bins):
        ids = padded([piece.ids[start:end] for piece, start, end in segments], length, layout.pad_id, np.uint32)
        columns: dict[Column, NDArray[np.integer]] = {}
        for column in carried:
            values = [piece.columns[column][start:end] for piece, start, end in segments]
            columns[column] = padded(values, length, column.padding, column.dtype)
        if options.chat:
            _keep_apart(segments, columns[LOSS_MASK])
        if numbered:
            columns[SEGMENT_IDS], columns[POSITIONS] = numbering([end - start for _, start, end in segments], length)
        parts = [(piece.parts[0][0], end - start, piece.parts[0][2] and not start) for piece, start, end in segments]
        yield TokenSequence(ids, columns or NO_COLUMNS, parts)


def _keep_apart(segments: list[Segment[TokenSequence]], mask: NDArray[np.integer]) -> None:
    """No example's first token is learned from its neighbour. One that runs past the row's end counts as cut."""
    filled = 0
    for piece, start, end in segments:
        mask[filled] = 0
        filled += end - start
        if end < len(piece.ids):
            facts_of(piece).note_split(range(end, len(piece.ids), len(mask)))
