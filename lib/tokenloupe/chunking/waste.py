"""What each way of filling rows throws away or pads, from the documents' lengths in tokens."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.chunking.options import Cut, Strategy
from tokenloupe.chunking.packing import Segment, plan
from tokenloupe.chunking.windows import windows

Lengths = NDArray[np.int64]


class Waste(NamedTuple):
    """How many rows a way of filling them takes, and how much it drops and pads."""

    rows: int
    dropped: float  # share of the documents' tokens that are in no row
    padded: float  # share of the rows' places that hold padding


def waste(lengths: Lengths, length: int, cut: Cut, strategy: Strategy) -> Waste:
    """What it costs to put documents of these lengths into rows of `length` tokens."""
    total = int(lengths.sum())
    kept = int(np.minimum(lengths, length).sum()) if cut == "trim" else total
    if strategy == "concatenate":
        rows = -(-kept // length)
    elif strategy == "pad":
        rows = int(np.count_nonzero(lengths) if cut == "trim" else (-(-lengths // length)).sum())
    else:
        rows = sum(1 for _ in _rows(lengths, length, cut, strategy))
    return Waste(rows, 1 - kept / total if total else 0.0, 1 - kept / (rows * length) if rows else 0.0)


def first_rows(lengths: Lengths, length: int, cut: Cut, strategy: Strategy, count: int) -> list[list[tuple[int, int]]]:
    """For a picture: in each row, each segment's document number and its number of tokens."""
    rows = islice(_rows(lengths, length, cut, strategy), count)
    return [[(document, end - start) for (document, _), start, end in row] for row in rows]


def _rows(lengths: Lengths, length: int, cut: Cut, strategy: Strategy) -> Iterator[list[Segment[tuple[int, int]]]]:
    def pieces() -> Iterator[tuple[int, int]]:
        for document, count in enumerate(lengths.tolist()):
            if cut == "trim":
                yield document, min(count, length)
            elif strategy == "concatenate":  # it does its own cutting
                yield document, count
            else:
                yield from ((document, end - start) for start, end in windows(count, length))

    return plan(pieces(), lambda piece: piece[1], length, strategy)
