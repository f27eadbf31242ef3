"""Learns the merges of a byte-level BPE from counted words: the very merges of tokenizers' trainer, in their order.

That trainer is several times slower. gigatoken's is fast, but it has one split pattern and no limits, goes on merging
pairs that no longer occur, and blocks every other thread meanwhile.

The next merge is the commonest pair, and among equals the one with the lowest ids. The speed comes from making many
merges in one step of array operations, where that provably changes nothing: see `_independent`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.spelling import to_byte_level

Numbers = NDArray[Any]  # of 32 or 64 bits

_BYTES = sorted((bytes([byte]) for byte in range(256)), key=to_byte_level)  # as tokenizers numbers them
_EDGE = -1  # stands between words
_NO_PAIR = 0
_ID_BITS = 22  # a pair's key is its left id, and then its right id
_SHORTLIST = 600  # pairs; the best are sought among these, and not among all
_STEP = 128  # merges at most


def learn_merges(
    words: Mapping[bytes, int], wanted: int, min_frequency: int = 0, longest: int | None = None
) -> list[tuple[bytes, bytes]]:
    """Fewer than `wanted` if the pairs run out.

    >>> learn_merges({b"low": 3, b"lot": 1}, 2)
    [(b'l', b'o'), (b'lo', b'w')]
    """
    tokens, merges = list(_BYTES), list[tuple[bytes, bytes]]()
    pairs = _Pairs(words, wanted, longest)
    best = _Shortlist(pairs, max(min_frequency, 1))
    while len(merges) < wanted and len(ranked := best.ranked()[: min(_STEP, wanted - len(merges))]):
        step = _independent(pairs.keys[ranked].tolist())
        first_id = len(tokens)
        for left, right in step:
            merges.append((tokens[left], tokens[right]))
            tokens.append(tokens[left] + tokens[right])
        best.offer(pairs.merge(ranked[: len(step)], step, first_id))
    return merges


def _independent(keys: list[int]) -> list[tuple[int, int]]:
    """The best pairs, up to the first that could overlap an earlier one. One by one, they would be chosen alike.

    Merging `a b` lowers only the counts of `x a` and `b y`. The new `x ab` is no commoner than `x a` was, and loses
    ties to it, so it ranks behind these pairs too. Only a pair such as `a a` is its own neighbour: it ends the step.
    """
    step, lefts, rights = [], set[int](), set[int]()
    for key in keys:
        left, right = divmod(key, 1 << _ID_BITS)
        if left in rights or right in lefts:
            break
        step.append((left, right))
        if left == right:
            break
        lefts.add(left)
        rights.add(right)
    return step


class _Pairs:
    """All the words as one linked list of tokens, and for each pair its count and the places where it starts.

    Every occurrence of a pair arises in one step, the one that makes its newer token. Later it can only lose some.
    """

    def __init__(self, words: Mapping[bytes, int], wanted: int, longest: int | None) -> None:
        sizes = np.fromiter(map(len, words), np.int64, len(words)) + 1
        byte_ids = np.argsort([token[0] for token in _BYTES]).astype(np.int32)
        self._tokens = byte_ids[np.frombuffer(b" ".join([b"", *words, b""]), np.uint8)]
        self._tokens[0] = self._tokens[-1] = self._tokens[sizes.cumsum()] = _EDGE
        size = len(self._tokens)
        self._weights = np.repeat(np.array([0, *words.values()], np.int64), np.concatenate([[1], sizes]))
        place_type: Any = np.int32 if size < 2**29 else np.int64
        self._next: Numbers = np.arange(1, size + 1, dtype=place_type)
        self._previous: Numbers = np.arange(-1, size - 1, dtype=place_type)
        self._pair_at: Numbers = np.zeros(size, place_type)
        self._longest, self._lengths = longest, np.ones(256 + wanted, np.int64)
        # Merging at one place makes two pairs at most. Memory that is never written to costs nothing.
        self.keys, self.counts, self._ends = (np.zeros(3 * size, np.int64) for _ in range(3))
        self._places: Numbers = np.zeros(3 * size, place_type)  # pair p's are from _ends[p - 1] to _ends[p]
        self.size = _NO_PAIR + 1
        self._add(np.arange(size - 1))

    def merge(self, chosen: Numbers, step: list[tuple[int, int]], first_id: int) -> Numbers:
        """Makes new tokens of the `chosen` pairs, whose two ids are in `step`. Gives the pairs that this creates."""
        starts, ends = self._ends[chosen - 1].tolist(), self._ends[chosen].tolist()
        found = [self._places[start:end] for start, end in zip(starts, ends, strict=True)]
        if step[-1][0] == step[-1][1]:
            found[-1] = self._without_overlaps(found[-1][self._pair_at[found[-1]] == chosen[-1]])
        at, which = np.concatenate(found, dtype=np.int64), np.repeat(np.arange(len(step)), list(map(len, found)))
        still_there = self._pair_at[at] == chosen[which]
        at, which = at[still_there], which[still_there]

        right, weights = self._next[at].astype(np.int64), self._weights[at]
        for places in (at, right, self._previous[at].astype(np.int64)):
            np.subtract.at(self.counts, self._pair_at[places], weights)
            self._pair_at[places] = _NO_PAIR
        self._tokens[at] = first_id + which
        self._lengths[first_id : first_id + len(step)] = self._lengths[np.array(step)].sum(axis=1)
        self._next[at] = after = self._next[right]
        self._previous[after] = at
        before = self._previous[at]
        return self._add(np.concatenate([at, before[self._tokens[before] < first_id]]))

    def _without_overlaps(self, places: Numbers) -> Numbers:
        """In a run such as `a a a a`, every other pair from the left is merged."""
        places, index = np.sort(places), np.arange(len(places))
        starts_run = np.concatenate([[True], self._next[places[:-1]] != places[1:]])
        kept: Numbers = places[(index - np.maximum.accumulate(index * starts_run)) % 2 == 0]
        return kept

    def _add(self, places: Numbers) -> Numbers:
        left, right = self._tokens[places], self._tokens[self._next[places]]
        allowed = (left != _EDGE) & (right != _EDGE)
        if self._longest:
            allowed &= self._lengths[left] + self._lengths[right] <= self._longest
        places, left, right = places[allowed], left[allowed], right[allowed]
        if not len(places):
            return np.zeros(0, np.int64)
        keys = left.astype(np.int64) << _ID_BITS | right
        only_bytes = self.size == _NO_PAIR + 1  # NumPy sorts 16 bits much faster
        order = (left << 8 | right).astype(np.uint16).argsort(kind="stable") if only_bytes else keys.argsort()
        places, keys = places[order], keys[order]
        edges = np.concatenate([[0], np.flatnonzero(keys[1:] != keys[:-1]) + 1, [len(keys)]])
        new, used = np.arange(self.size, self.size + len(edges) - 1), self._ends[self.size - 1]
        self.keys[new], self.counts[new] = keys[edges[:-1]], np.add.reduceat(self._weights[places], edges[:-1])
        self._ends[new] = used + edges[1:]
        self._places[used : used + len(places)] = places
        self._pair_at[places] = np.repeat(new, edges[1:] - edges[:-1])
        self.size += len(new)
        return new


class _Shortlist:
    """Every pair that ranks at or above a bar. When none is left, the bar is lowered."""

    def __init__(self, pairs: _Pairs, least_count: int) -> None:
        self._pairs, self._least_count = pairs, least_count
        self._listed: Numbers = np.zeros(0, np.int64)
        self._bar_count = self._bar_key = 0

    def offer(self, new: Numbers) -> None:
        self._listed = np.concatenate([self._listed, new])

    def ranked(self) -> Numbers:
        """The best first. Empty when no pair is common enough."""
        listed = self._above_bar(self._listed)
        if not len(listed):
            listed = self._lower_bar()
        self._listed = listed[np.lexsort((self._pairs.keys[listed], -self._pairs.counts[listed]))]
        return self._listed

    def _above_bar(self, listed: Numbers) -> Numbers:
        needed = self._bar_count + (self._pairs.keys[listed] > self._bar_key)
        return np.compress(self._pairs.counts[listed] >= needed, listed)

    def _lower_bar(self) -> Numbers:
        counts, keys = self._pairs.counts[: self._pairs.size], self._pairs.keys
        # A guess at the new bar spares most of the work, since most pairs are rare.
        listed = np.flatnonzero(counts >= max(self._bar_count // 2, self._least_count))
        if not len(listed):
            listed = np.flatnonzero(counts >= self._least_count)
        if not len(listed):
            return listed
        size = min(_SHORTLIST, len(listed))
        self._bar_count = int(np.partition(counts[listed], -size)[-size])
        tied = keys[listed[counts[listed] == self._bar_count]]
        last = min(_SHORTLIST, len(tied)) - 1
        self._bar_key = int(np.partition(tied, last)[last])
        return self._above_bar(listed)
