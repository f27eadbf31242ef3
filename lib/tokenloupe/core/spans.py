"""Ranges of bytes in a text, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import blocks

Offsets = NDArray[np.int64]
Ids = NDArray[np.int32]

Range = tuple[int, int]


def merged_ranges(ranges: Sequence[Range] | Offsets = ()) -> Offsets:
    """An (n, 2) array in order, with touching ranges joined and empty ones gone."""
    array = np.asarray(ranges, np.int64).reshape(-1, 2)
    array = array.compress(array[:, 0] < array[:, 1], axis=0)
    if not len(array):
        return array
    array = array.take(np.argsort(array[:, 0], kind="stable"), axis=0)
    reach = np.maximum.accumulate(array[:, 1])
    opens = np.append(True, array[1:, 0] > reach[:-1])
    return np.column_stack([array[opens, 0], reach[np.append(opens[1:], True)]])


def character_offsets(data: bytes) -> Offsets:
    """The byte offset of every character in UTF-8, and of the end."""
    return np.append(np.flatnonzero(np.frombuffer(data, np.uint8) & 0xC0 != 0x80), len(data))


@dataclass
class Alignment:
    """Where in a text each token comes from, and the ranges that did not survive."""

    starts: Offsets
    ends: Offsets
    unknown: Offsets = field(default_factory=merged_ranges)
    dropped: Offsets = field(default_factory=merged_ranges)
    changed: Offsets = field(default_factory=merged_ranges)


def tile(lengths: Offsets, kept: NDArray[np.bool_] | None = None) -> Alignment:
    """Lay tokens end to end over the input, or over just its `kept` bytes."""
    ends = np.cumsum(lengths)
    if kept is None:
        return Alignment(ends - lengths, ends)
    places, gone = np.flatnonzero(kept), np.flatnonzero(~kept)
    dropped = merged_ranges(np.column_stack([gone, gone + 1]))
    return Alignment(places[ends - lengths], places[ends - 1] + 1, dropped=dropped)


def as_spans(pairs: Sequence[Range]) -> Offsets:
    parts = [np.fromiter(chain.from_iterable(block), np.int64, 2 * len(block)) for block in blocks(pairs)]
    return np.concatenate([np.empty(0, np.int64), *parts]).reshape(-1, 2)
