"""Ranges of bytes in a text, as arrays."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import blocks

Offsets = NDArray[np.int64]
Ids = NDArray[np.int32]

Range = tuple[int, int]
_CONTINUING = bytes(range(0x80, 0xC0))  # the bytes of a character after its first


def merged_ranges(ranges: Sequence[Range] | Offsets = ()) -> Offsets:
    """An (n, 2) array in order, with touching ranges joined and empty ones gone."""
    rows = np.asarray(ranges, np.int64).reshape(-1, 2)
    rows = rows.compress(rows[:, 0] < rows[:, 1], axis=0)
    if not len(rows):
        return rows
    rows = rows.take(np.argsort(rows[:, 0], kind="stable"), axis=0)
    reach = np.maximum.accumulate(rows[:, 1])
    opens = np.append(True, rows[1:, 0] > reach[:-1])
    return np.column_stack([rows[opens, 0], reach[np.append(opens[1:], True)]])


def character_offsets(data: bytes) -> Offsets:
    """The byte offset of every character in UTF-8, and of the end."""
    return np.flatnonzero(np.frombuffer(data + b" ", np.uint8) & 0xC0 != 0x80)


class CharacterCounter:
    """How many characters start before a byte of UTF-8. Quick when each offset is near the last, and keeps no table."""

    def __init__(self, data: bytes) -> None:
        self._data, self._offset, self._count = data, 0, 0

    def starts_one(self, offset: int) -> bool:
        """The end counts as a start."""
        return offset == len(self._data) or self._data[offset] & 0xC0 != 0x80

    def before(self, offset: int) -> int:
        between = self._data[min(offset, self._offset) : max(offset, self._offset)].translate(None, _CONTINUING)
        self._count += len(between) if offset > self._offset else -len(between)
        self._offset = offset
        return self._count


@dataclass
class Alignment:
    """Where in a text each token comes from, and the ranges that did not survive."""

    starts: Offsets
    ends: Offsets
    unknown: Offsets = field(default_factory=merged_ranges)
    dropped: Offsets = field(default_factory=merged_ranges)
    changed: Offsets = field(default_factory=merged_ranges)

    def moved(self, shift: int, *, first: int = 0, low: int = 0) -> "Alignment":
        """From token `first` and byte `low` on, with `shift` added to every offset."""
        columns = self.starts[first:], self.ends[first:], self.unknown, self.dropped, self.changed
        return Alignment(*(offsets.clip(low) + shift for offsets in columns))


def joined_alignments(parts: Iterable[Alignment]) -> Alignment:
    """Of consecutive parts of one text, whose offsets are already those of the whole."""
    columns = [array("q") for _ in range(5)]  # these grow in place, where a list of parts would double the memory
    for part in parts:
        columns[0].frombytes(part.starts.tobytes())
        columns[1].frombytes(part.ends.tobytes())
        for column, ranges in zip(columns[2:], (part.unknown, part.dropped, part.changed), strict=True):
            edges = merged_ranges(ranges).ravel()
            if len(edges) and column and column[-1] == edges[0]:
                column.pop()
                edges = edges[1:]
            column.frombytes(edges.tobytes())
    starts, ends, *others = (np.frombuffer(column, np.int64) for column in columns)
    return Alignment(starts, ends, *(edges.reshape(-1, 2) for edges in others))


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
