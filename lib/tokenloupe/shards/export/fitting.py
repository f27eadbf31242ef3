"""Fitting fine-tuning examples to the sequence length and to a shard. None is cut unless the options ask for it."""

from collections.abc import Iterable, Iterator

import numpy as np

from tokenloupe.chunking.windows import windows
from tokenloupe.core.errors import InputError
from tokenloupe.shards.columns import LOSS_MASK, PAIR_PART, PairPart, TokenSequence
from tokenloupe.shards.export.examples import Refused
from tokenloupe.shards.export.layout import Layout
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.risks import PLACES_KEPT, facts_of
from tokenloupe.shards.manifest import Skipped


def fitted(
    encoded: Iterable[TokenSequence | Refused],
    options: ExportOptions,
    layout: Layout,
    skipped: Skipped,
    first: int,
    *,
    skip_bad: bool,
) -> Iterator[TokenSequence]:
    """The examples' sequences, before packing. `skipped` and `first` are as in `sequences`."""
    for number, whole in enumerate(encoded, first):
        if isinstance(whole, Refused):
            if not skip_bad:
                raise InputError(f"{whole.message} --skip-bad leaves such records out.")
            skipped.bad_records += 1
            skipped.places = [*skipped.places, whole.message][:PLACES_KEPT]
        elif not len(whole.ids):
            skipped.empty_documents += 1
        else:
            whole.number = number
            kept = trimmed(whole, options)
            problem, advice = _oversize(kept, options, layout)
            if problem and options.oversize == "error":
                raise InputError(f"{problem} {advice}")
            if problem and options.oversize == "skip":
                skipped.oversize_documents += 1
                skipped.places = [*skipped.places, problem][:PLACES_KEPT]
                continue
            yield from split(kept, options, layout.capacity)
            skipped.trimmed_tokens += len(whole.ids) - len(kept.ids)


def trimmed(whole: TokenSequence, options: ExportOptions) -> TokenSequence:
    """Under `--cut trim`, its start. Each reply of a pair may fill what the prompt leaves."""
    facts, length = facts_of(whole), options.sequence_length
    if options.cut != "trim" or not length or facts.length <= length:
        return whole
    positions = np.arange(len(whole.ids))
    if options.pairs:
        parts = whole.columns[PAIR_PART]
        positions[parts == PairPart.REJECTED] -= np.count_nonzero(parts == PairPart.CHOSEN)
    keep = positions < length
    columns = {column: values[keep] for column, values in whole.columns.items()}
    if options.pairs:
        trained_parts = columns[PAIR_PART][columns[LOSS_MASK] > 0]
        facts.untrained = PairPart.CHOSEN not in trained_parts or PairPart.REJECTED not in trained_parts
    else:
        facts.untrained = not columns[LOSS_MASK][1:].any()
    facts.cut = True
    facts.unended |= any(end > length for end in facts.reply_ends)
    return TokenSequence(whole.ids[keep], columns, [(facts, int(keep.sum()), True)], whole.number)


def split(example: TokenSequence, options: ExportOptions, capacity: int) -> list[TokenSequence]:
    """Its windows, if it is longer than a sequence or a shard. Concatenating makes its own cuts."""
    size, step = len(example.ids), min(options.sequence_length or capacity, capacity)
    if size <= step or options.pairs or options.pack == "concatenate":
        return [example]
    ranges = windows(size, step, overlap := min(options.overlap, step - 1))
    facts_of(example).note_split(() if overlap else range(step, size, step))
    return [example.cut(start, end) for start, end in ranges]


def _oversize(example: TokenSequence, options: ExportOptions, layout: Layout) -> tuple[str, str]:
    """What is too small for it, where the options do not already say how to cut it, and what the user can do."""
    facts, length, size = facts_of(example), options.sequence_length, len(example.ids)
    place, skip = facts.place, "--oversize skip to leave such examples out"
    may_cut = options.cut == "trim" or options.overlap or options.pack == "concatenate"
    if length and facts.length > length and not may_cut:
        in_windows = "" if options.pairs else "--oversize split to cut them into windows, "
        return (
            f"{place} has {facts.length:,} tokens, and --sequence-length is {length:,}.",
            f"Raise that, or add {skip}, {in_windows}or --cut trim to keep their start.",
        )
    size = size if options.pairs else min(size, length or size)
    if size > layout.capacity:
        room = f"a shard of {layout.max_size:,} bytes holds {layout.capacity:,}"
        return f"{place} has {size:,} tokens, and {room}.", f"Raise --max-size, or add {skip}."
    return "", ""
