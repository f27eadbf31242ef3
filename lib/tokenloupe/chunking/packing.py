"""Packing sequences into rows of one length.

A plan works on lengths alone, so it serves both the picture of a corpus and the real rows.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from tokenloupe.chunking.options import Strategy
from tokenloupe.chunking.windows import check_size
from tokenloupe.core.errors import InputError

STRATEGIES: tuple[Strategy, ...] = get_args(Strategy)
DEFAULT_BINS = 128

Item = TypeVar("Item")
Number = TypeVar("Number", bound=np.integer)
Segment = tuple[Item, int, int]  # an item, and the range of its ids that this row holds


class Row(NamedTuple):
    """One packed row: its ids, and for each its segment and its position there."""

    ids: NDArray[np.int32]
    segment_ids: NDArray[np.int32]  # from 1; 0 is padding
    positions: NDArray[np.int32]  # from 0 in each segment


def pack(
    sequences: Iterable[Sequence[int] | NDArray[np.integer]],
    length: int,
    strategy: Strategy = "first-fit",
    *,
    bins: int = DEFAULT_BINS,
    pad_id: int = 0,
) -> Iterator[Row]:
    """Rows of exactly `length`, each with `ids`, `segment_ids` and `positions`.

    `pad` gives each sequence a row. `concatenate` joins them all and cuts wherever a row ends. `first-fit` and
    `best-fit` keep sequences whole, in `bins` open rows that are all given out when a sequence fits none.
    Only `concatenate` takes sequences longer than a row.
    """
    for segments in plan(sequences, len, length, strategy, bins):
        ids = padded([sequence[start:end] for sequence, start, end in segments], length, pad_id, np.int32)
        yield Row(ids, *numbering([end - start for _, start, end in segments], length))


def padded(
    pieces: Iterable[Sequence[int] | NDArray[np.integer]], length: int, padding: int, dtype: type[Number]
) -> NDArray[Number]:
    """The pieces one after another, in a row of exactly `length`."""
    row, filled = np.full(length, padding, dtype), 0
    for piece in pieces:
        row[filled : (filled := filled + len(piece))] = piece
    return row


def numbering(sizes: Iterable[int], length: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """The segment ids and the positions of a row whose segments have these sizes."""
    segment_ids, positions, filled = np.zeros(length, np.int32), np.zeros(length, np.int32), 0
    for number, size in enumerate(sizes, 1):
        place = slice(filled, filled := filled + size)
        segment_ids[place], positions[place] = number, np.arange(size)
    return segment_ids, positions


def plan(
    items: Iterable[Item], size_of: Callable[[Item], int], length: int, strategy: Strategy, bins: int = DEFAULT_BINS
) -> Iterator[list[Segment[Item]]]:
    """The segments of each row. Empty items take no part."""
    check_size(length)
    if strategy not in STRATEGIES or bins < 1:
        raise InputError(f"Packing takes one of {', '.join(STRATEGIES)}, and at least 1 bin; got {strategy!r}, {bins}.")
    sized = ((item, size) for item in items if (size := size_of(item)))
    if strategy == "concatenate":
        return _concatenate(sized, length)
    return _fit(sized, length, strategy, bins)


def _concatenate(sized: Iterable[tuple[Item, int]], length: int) -> Iterator[list[Segment[Item]]]:
    row: list[Segment[Item]] = []
    room = length
    for item, size in sized:
        start = 0
        while start < size:
            taken = min(room, size - start)
            row.append((item, start, start + taken))
            start, room = start + taken, room - taken
            if not room:
                yield row
                row, room = [], length
    if row:
        yield row


def _fit(
    sized: Iterable[tuple[Item, int]], length: int, strategy: Strategy, bins: int
) -> Iterator[list[Segment[Item]]]:
    rows: list[list[Segment[Item]]] = [[] for _ in range(bins)]
    room = np.full(bins, length)
    for item, size in sized:
        if size > length:
            raise InputError(
                f"A sequence of {size:,} tokens does not fit a row of {length:,}. Trim or window it first."
            )
        if strategy == "pad":
            yield [(item, 0, size)]
            continue
        fits = room >= size
        chosen = fits.argmax() if strategy == "first-fit" else np.where(fits, room, length + 1).argmin()
        if not fits[chosen]:
            yield from rows
            rows, room[:] = [[] for _ in range(bins)], length
        rows[chosen].append((item, 0, size))
        room[chosen] -= size
    yield from filter(None, rows)
