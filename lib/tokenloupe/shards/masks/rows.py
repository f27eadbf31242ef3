"""Rows of ids with their loss mask, as every format hands them to the checks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

BATCH_TOKENS = 1 << 19
Flags = NDArray[np.bool_]
Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class MaskedRows:
    """Some neighbouring rows, laid end to end."""

    first: int  # the number of the first row in its file; without an index, the offset of its first token
    edges: Numbers  # 0, and then where each row ends
    ids: NDArray[Any]
    trained: Flags
    labels: NDArray[Any] | None = None  # where the mask is stored as labels
    padding: Flags | None = None  # where the file marks it
    misfits: Flags | None = None  # for each row, whether its mask has another length than its ids
    whole: bool = True  # False for a stretch of a very long row, or of a file that has no index

    @property
    def lengths(self) -> Numbers:
        return np.diff(self.edges)

    def count(self, flags: Flags) -> Numbers:
        """How many tokens of each row are flagged."""
        return np.diff(np.append(0, np.cumsum(flags))[self.edges])

    def row_of(self, places: NDArray[np.integer]) -> Numbers:
        return self.edges.searchsorted(places, "right") - 1
