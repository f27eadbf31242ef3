"""How often each value occurs in each group. Sparse, since there may be thousands of small groups."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.analysis.corpora.batch import Counts

_VALUE_BITS = 40


class Histogram(NamedTuple):
    """Distinct values in order, each with its count."""

    values: Counts
    counts: Counts

    def up_to(self, value: int) -> int:
        return int(self.counts[: self.values.searchsorted(value, "right")].sum())

    def percentile(self, percent: int) -> int | None:
        """The least value that this share of the counts stays within."""
        if not len(self.values):
            return None
        return int(self.values[(100 * np.cumsum(self.counts)).searchsorted(percent * self.counts.sum())])


class Histograms:
    """One for each group, by its number. Its size follows the distinct values, not the corpus."""

    def __init__(self) -> None:
        self._parts = [Histogram(np.empty(0, np.int64), np.empty(0, np.int64))]

    def add(self, groups: Counts, values: Counts, weights: Counts | None = None) -> None:
        """A value for each of `groups`."""
        self._append(_sum(groups << _VALUE_BITS | values, np.ones_like(values) if weights is None else weights))

    def add_rows(self, groups: Counts, values: NDArray[np.uint32], lengths: Counts) -> None:
        """Many small values for each of `groups`, end to end."""
        present, ranks = np.unique(groups, return_inverse=True)
        width = int(values.max(initial=0)) + 1
        keys = values if len(present) == 1 else np.repeat(ranks * width, lengths) + values
        if len(present) * width <= 4 * len(values):  # counting in a table is then quicker than sorting
            table = np.bincount(keys)
            seen = np.flatnonzero(table)
            counts = table[seen]
        else:
            seen, counts = np.unique(keys.astype(np.int64), return_counts=True)
        self._append(Histogram(present[seen // width] << _VALUE_BITS | seen % width, counts))

    def by_group(self, count: int) -> list[Histogram]:
        keys, counts = self._merged()
        edges = keys.searchsorted(np.arange(count + 1) << _VALUE_BITS).tolist()
        values = keys % (1 << _VALUE_BITS)
        return [Histogram(values[start:end], counts[start:end]) for start, end in pairwise(edges)]

    def total(self) -> Histogram:
        keys, counts = self._merged()
        return _sum(keys % (1 << _VALUE_BITS), counts)

    def _append(self, part: Histogram) -> None:
        self._parts.append(part)
        if sum(len(part.values) for part in self._parts[1:]) > 2 * len(self._parts[0].values):
            self._merged()

    def _merged(self) -> Histogram:
        if len(self._parts) > 1:
            self._parts = [_sum(*map(np.concatenate, zip(*self._parts, strict=True)))]
        return self._parts[0]


def _sum(values: Counts, weights: Counts) -> Histogram:
    order = np.argsort(values, kind="stable")  # quick on parts that are each in order
    firsts = np.flatnonzero(np.diff(values[order], prepend=-1))
    return Histogram(values[order[firsts]], np.add.reduceat(weights[order], firsts))
