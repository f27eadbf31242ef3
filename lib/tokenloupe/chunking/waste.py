"""What each way of filling rows throws away or pads, from the documents' lengths in tokens."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.chunking.options import Cut, Strategy
from tokenloupe.chunking.packing import Segment, plan
from tokenloupe.chunking.windows import check_size, windows

Lengths = NDArray[np.int64]
Groups = Sequence[NDArray[np.int64]]  # the numbers of the documents that may share a row


class Filling(NamedTuple):
    """A way of putting documents into rows of `length` tokens."""

    length: int
    cut: Cut
    strategy: Strategy
    overlap: int = 0

    @property
    def repeats(self) -> int:
        """The overlap that takes effect: an export has none when it trims or concatenates."""
        return 0 if self.cut == "trim" or self.strategy == "concatenate" else self.overlap


class Waste(NamedTuple):
    """How many rows a way of filling them takes, and how much it drops, pads and repeats."""

    rows: int
    dropped: float  # share of the documents' tokens that are in no row
    padded: float  # share of the rows' places that hold padding
    repeated: float  # share of the rows' places that hold a window's overlap


def waste(lengths: Lengths, filling: Filling, groups: Groups | None = None) -> Waste:
    """What it costs to put documents of these lengths into rows. Without `groups`, all are packed together."""
    length, overlap = filling.length, filling.repeats
    check_size(length, overlap)
    kept = np.minimum(lengths, length) if filling.cut == "trim" else lengths
    pieces = np.where(kept > length, -(-(kept - overlap) // (length - overlap)), kept > 0)
    if filling.strategy == "concatenate":
        rows = sum(-(-int(kept[group].sum()) // length) for group in _groups(lengths, groups))
    elif filling.strategy == "pad":
        rows = int(pieces.sum())
    else:
        rows = sum(1 for _ in _rows(lengths, filling, groups))
    if not rows:
        return Waste(0, 0.0, 0.0, 0.0)
    fresh, repeated, places = int(kept.sum()), int(np.maximum(pieces - 1, 0).sum()) * overlap, rows * length
    return Waste(rows, 1 - fresh / int(lengths.sum()), 1 - (fresh + repeated) / places, repeated / places)


def first_rows(
    lengths: Lengths, filling: Filling, count: int, groups: Groups | None = None
) -> list[list[tuple[int, int]]]:
    """For a picture: in each row, each segment's document number and its number of tokens."""
    rows = islice(_rows(lengths, filling, groups), count)
    return [[(document, end - start) for (document, _), start, end in row] for row in rows]


def _groups(lengths: Lengths, groups: Groups | None) -> Groups:
    return [np.arange(len(lengths))] if groups is None else groups


def _rows(lengths: Lengths, filling: Filling, groups: Groups | None) -> Iterator[list[Segment[tuple[int, int]]]]:
    length = filling.length

    def pieces(group: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
        for document, count in zip(group.tolist(), lengths[group].tolist(), strict=True):
            if filling.cut == "trim":
                yield document, min(count, length)
            elif filling.strategy == "concatenate":  # it does its own cutting
                yield document, count
            else:
                yield from ((document, end - start) for start, end in windows(count, length, filling.overlap))

    return chain.from_iterable(
        plan(pieces(group), lambda piece: piece[1], length, filling.strategy) for group in _groups(lengths, groups)
    )
