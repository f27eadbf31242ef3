"""The words on which tokenizers differ, in a table of bounded size."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.analysis.corpora.batch import AT_A_TIME, Batch, Counts, Mask, bytes_in

MOST_WORDS = 400_000
LONGEST_WORD = 256  # bytes
_SHELF_SHIFT = np.uint64(54)  # a key is a shelf's number, then this many bits of a word's hash
_FIRST_BYTES = np.array([256**size - 1 for size in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)

_Keys = NDArray[np.uint64]


class CostlyWord(NamedTuple):
    """A word, or a run of whitespace, with the tokens of all its occurrences for each tokenizer."""

    text: str
    occurrences: int
    tokens: list[int]
    is_complete: bool  # False if some occurrences may be missing, from both sides alike


class CostlyWords:
    """Words stand on numbered shelves, one for each group. A full table drops those that differ least."""

    def __init__(self, tokenizers: int) -> None:
        self._keys: _Keys = np.empty(0, np.uint64)
        self._rows: Counts = np.empty(0, np.int64)  # of each key, in what follows; the keys are in order
        self._sums: Counts = np.empty((1 + tokenizers, 0), np.int64)  # occurrences, then each tokenizer's tokens
        self._is_complete: Mask = np.empty(0, bool)
        self._texts, self._text_edges = np.empty(0, np.uint8), np.zeros(1, np.int64)  # the words' bytes, end to end
        self._was_thinned = np.zeros(1 << 64 - int(_SHELF_SHIFT), bool)  # by shelf

    def add(self, batch: Batch, shelves: Counts, run_tokens: Sequence[NDArray[np.int32]]) -> None:
        """`shelves` has a number for each document."""
        runs_in_each = np.diff(batch.run_of_byte[batch.starts], append=len(batch.run_starts))
        run_shelves = np.repeat(shelves.astype(np.uint16), runs_in_each)
        eights: _Keys = np.ndarray(len(batch.joined), "<u8", batch.joined + bytes(8), strides=(1,))
        for first in range(0, len(run_shelves), AT_A_TIME):
            runs = slice(first, first + AT_A_TIME)
            self._add_runs(batch, runs, eights, run_shelves[runs], [each[runs] for each in run_tokens])

    def _add_runs(
        self, batch: Batch, runs: slice, eights: _Keys, shelves: NDArray[np.uint16], tokens: list[NDArray[np.int32]]
    ) -> None:
        sizes = batch.run_ends[runs] - batch.run_starts[runs]
        joints = batch.run_of_byte[batch.ends] - runs.start  # the newlines that join the documents
        sizes[joints[(joints >= 0) & (joints < len(sizes))]] = 0
        sizes[sizes > LONGEST_WORD] = 0
        keys = _hashes(eights, batch.run_starts[runs], sizes) >> np.uint64(64) - _SHELF_SHIFT
        keys |= shelves.astype(np.uint64) << _SHELF_SHIFT
        order = np.argsort(keys)
        order = order.compress(sizes.take(order) > 0)
        if not len(order):
            return
        keys = keys.take(order)
        firsts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
        sums = [np.diff(firsts, append=len(keys)), *(np.add.reduceat(each.take(order), firsts) for each in tokens)]
        self._merge(batch, keys[firsts], runs.start + order[firsts], np.array(sums))
        if len(self._keys) > MOST_WORDS:
            self._thin()

    def most(self, shelf: int | None, place: int, against: int, count: int) -> list[CostlyWord]:
        """Those that cost tokenizer `place` the most tokens more than `against`, on one shelf or on all."""
        shelves = self._keys >> _SHELF_SHIFT
        own = np.arange(len(shelves)) if shelf is None else np.flatnonzero(shelves == shelf)
        _, firsts, word = np.unique(self._keys[own] << np.uint64(64) - _SHELF_SHIFT, True, True)
        rows = self._rows[own]
        sums = np.array([np.bincount(word, counts[rows]) for counts in self._sums], np.int64)
        # A word's count is whole if every shelf that has dropped words has held this one from its start.
        thinned = self._was_thinned.sum() if shelf is None else self._was_thinned[shelf]
        is_complete = np.bincount(word, self._is_complete[rows] & self._was_thinned[shelves[own]]) == thinned
        extra = sums[1 + place] - sums[1 + against]
        return [
            CostlyWord(self._text(rows[firsts[at]]), int(sums[0, at]), sums[1:, at].tolist(), bool(is_complete[at]))
            for at in np.argsort(-extra, kind="stable")[:count].tolist()
            if extra[at] > 0
        ]

    def _text(self, row: int) -> str:
        return self._texts[self._text_edges[row] : self._text_edges[row + 1]].tobytes().decode()

    def _merge(self, batch: Batch, keys: _Keys, runs: Counts, sums: Counts) -> None:
        places = self._keys.searchsorted(keys)
        is_new = places == len(self._keys)
        is_new[~is_new] = self._keys[places[~is_new]] != keys[~is_new]
        known, new = np.flatnonzero(~is_new), np.flatnonzero(is_new)
        rows = self._rows[places[known]]
        for counts, more in zip(self._sums, sums, strict=True):
            np.add.at(counts, rows, more.take(known))
        self._rows = np.insert(self._rows, places[new], len(self._rows) + np.arange(len(new)))
        self._keys = np.insert(self._keys, places[new], keys[new])
        self._sums = np.concatenate([self._sums, sums.take(new, axis=1)], axis=1)
        self._is_complete = np.append(self._is_complete, ~self._was_thinned[keys[new] >> _SHELF_SHIFT])
        self._append_texts(batch.data, batch.run_starts[runs[new]], batch.run_ends[runs[new]])

    def _append_texts(self, data: NDArray[np.uint8], starts: Counts, ends: Counts) -> None:
        self._texts = np.append(self._texts, data.take(bytes_in(np.column_stack([starts, ends]))))
        self._text_edges = np.append(self._text_edges, self._text_edges[-1] + np.cumsum(ends - starts))

    def _thin(self) -> None:
        """To half the limit. The fullest shelves give way first, so that a small group keeps its words."""
        shelves = (self._keys >> _SHELF_SHIFT).astype(np.int64)
        order = np.argsort((shelves << 48) - np.ptp(self._sums[1:], axis=0)[self._rows])
        ranks = np.arange(len(order)) - shelves.searchsorted(shelves)
        stays = ranks < max(np.partition(ranks, MOST_WORDS // 2)[MOST_WORDS // 2], 1)
        self._was_thinned[shelves[~stays]] = True
        kept = np.sort(order[stays])
        rows, texts, edges = self._rows[kept], self._texts, self._text_edges
        self._keys, self._rows = self._keys[kept], np.arange(len(kept))
        self._sums, self._is_complete = self._sums.take(rows, axis=1), self._is_complete[rows]
        self._texts, self._text_edges = texts[:0], edges[:1]
        self._append_texts(texts, edges[rows], edges[rows + 1])


def _hashes(eights: _Keys, run_starts: Counts, sizes: Counts) -> _Keys:
    """Of each run's first `sizes` bytes, eight at a time. A dict of every word would take longer than encoding."""

    def mixed(hashes: _Keys, starts: Counts, left: Counts) -> _Keys:
        hashes = (hashes ^ eights[starts] & _FIRST_BYTES[np.minimum(left, 8)]) * _ODD
        return (hashes ^ hashes >> np.uint64(32)) * _ODD

    hashes, done = mixed(sizes.astype(np.uint64) * _ODD, run_starts, sizes), 8
    longer = np.flatnonzero(sizes > done)
    while len(longer):
        hashes[longer] = mixed(hashes[longer], run_starts[longer] + done, sizes[longer] - done)
        done += 8
        longer = longer[sizes[longer] > done]
    return hashes
