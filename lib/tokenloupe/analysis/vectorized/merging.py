"""Greedy lowest-rank merging of many words at once.

All the words lie in one array. In each round every word merges its own lowest-ranked pair, and words with
nothing left to merge drop out. With merges a+a → X and X+a → Y:

    a a a a a | b a a   →   X X a | b X   →   X Y | b X
"""

import heapq
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.int64]
Merges = Mapping[tuple[int, int], tuple[int, int]]  # (left, right) to (rank, merged id)

_NEVER = np.iinfo(np.int64).max
# A round costs the same however little it merges. On one long, varied word that would be quadratic, so once
# rounds merge less than this share, a heap finishes the job.
_WORTHWHILE_SHARE = 1 / 200
_ROUND_OVERHEAD = 4_000  # in array elements


class Merger:
    """Applies a table of BPE merges to arrays of words."""

    def __init__(self, merges: Merges) -> None:
        self._merges = merges
        left, right = np.array([*merges], np.int64).reshape(-1, 2).T
        ranks, merged = np.array([*merges.values()], np.int64).reshape(-1, 2).T
        first_use = np.full(max(left.max(initial=0), right.max(initial=0), merged.max(initial=0)) + 1, _NEVER)
        np.minimum.at(first_use, np.concatenate([left, right]), np.tile(ranks, 2))
        order = np.argsort(left << 32 | right)
        # Each table has a last row that stands for "no merge".
        self._keys = np.append((left << 32 | right)[order], _NEVER)
        self._ranks, self._merged = np.append(ranks[order], _NEVER), np.append(merged[order], -1)
        # A merge whose result can at once take part in an earlier one must be done one place at a time.
        self._one_at_a_time = np.append((first_use[merged] <= ranks)[order], False)

    def merge(self, ids: Array, words: Array) -> tuple[Array, Array]:
        """`words` numbers the word of each id, in rising order. Gives the merged ids, with their words."""
        done_ids, done_words = [ids[:0]], [words[:0]]
        rows = self._rows(ids, words, np.arange(len(ids)))  # of the pair that starts at each place
        while len(ids):
            ranks = self._ranks[rows]
            starts = np.flatnonzero(np.diff(words, prepend=-1))
            lowest = np.repeat(np.minimum.reduceat(ranks, starts), np.diff(starts, append=len(ids)))
            keep = lowest != _NEVER
            done_ids.append(ids[~keep])
            done_words.append(words[~keep])
            places = self._without_clashes(np.flatnonzero((ranks == lowest) & keep), rows, words)
            if len(places) < _WORTHWHILE_SHARE * (len(ids) + _ROUND_OVERHEAD):
                for start, end in zip(starts.tolist(), [*starts[1:].tolist(), len(ids)], strict=True):
                    if keep[start]:
                        done_ids.append(np.array(self._with_a_heap(ids[start:end].tolist()), np.int64))
                        done_words.append(np.full(len(done_ids[-1]), words[start]))
                break
            ids, is_new = ids.copy(), np.zeros(len(ids), bool)
            ids[places], is_new[places], keep[places + 1] = self._merged[rows[places]], True, False
            ids, words, rows, fresh = ids[keep], words[keep], rows[keep], np.flatnonzero(is_new[keep])
            touched = np.concatenate([fresh, fresh[fresh > 0] - 1])
            rows[touched] = self._rows(ids, words, touched)
        order = np.argsort(words := np.concatenate(done_words), kind="stable")
        return np.concatenate(done_ids)[order], words[order]

    def _rows(self, ids: Array, words: Array, places: Array) -> Array:
        following = np.minimum(places + 1, len(ids) - 1)
        keys = ids[places] << 32 | ids[following]
        rows = self._keys.searchsorted(keys)
        is_pair = (self._keys[rows] == keys) & (following > places) & (words[following] == words[places])
        return np.where(is_pair, rows, len(self._keys) - 1)

    def _without_clashes(self, places: Array, rows: Array, words: Array) -> Array:
        """In a run such as aaaaa the pairs overlap, and every second one from the left is taken."""
        counter = np.arange(len(places))
        run_starts = np.maximum.accumulate(np.where(np.diff(places, prepend=-2) > 1, counter, 0))
        is_first_in_word = np.diff(words[places], prepend=-1) > 0
        taken = ((counter - run_starts) % 2 == 0) & (is_first_in_word | ~self._one_at_a_time[rows[places]])
        return np.compress(taken, places)

    def _with_a_heap(self, ids: list[int]) -> list[int]:
        ids, merges = [*ids, -1], self._merges  # -1 merges with nothing, and marks a place that is gone
        before, after = list(range(-1, len(ids) - 1)), list(range(1, len(ids) + 1))
        heap = [
            (merge[0], place) for place in range(len(ids) - 1) if (merge := merges.get((ids[place], ids[place + 1])))
        ]
        heapq.heapify(heap)
        while heap:
            rank, place = heapq.heappop(heap)
            right = after[place]
            if (merge := merges.get((ids[place], ids[right]))) and merge[0] == rank:
                ids[place], ids[right], after[place] = merge[1], -1, after[right]
                before[after[place]] = place
                for left in (before[place], place):
                    if left >= 0 and (merge := merges.get((ids[left], ids[after[left]]))):
                        heapq.heappush(heap, (merge[0], left))
        return [token_id for token_id in ids if token_id >= 0]
