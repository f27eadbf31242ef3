"""A batch's ids from gigatoken, as plain arrays.

Its usual call answers with an Awkward array, and importing that library takes as long as encoding 17 MB. Its padded
call needs only NumPy, and copies the ids twice more. So a job starts with that one, and changes once it is large.
"""

import sys
from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

_IMPORT_PAYS_FROM_CHARACTERS = 120_000_000
_PARALLEL_WEIGHT = 4  # the padded call's groups are mostly too small for gigatoken to share among threads
_IMPORT_PAYS_FROM_TEXTS = 200_000  # the padded call costs a slice for each
_LARGEST_PADDED_BATCH = 16_000_000  # characters. A larger one has no room for copies


class BatchCaller:
    """Chooses between the two calls, which give the same ids."""

    def __init__(self) -> None:
        self._characters = self._texts = 0

    def encode(self, backend: Any, texts: list[str], *, parallel: bool) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The ids of all the texts in one array, and each text's number of them."""
        characters = sum(map(len, texts))
        self._characters += characters * (_PARALLEL_WEIGHT if parallel else 1)
        self._texts += len(texts)
        is_large = self._characters > _IMPORT_PAYS_FROM_CHARACTERS or self._texts > _IMPORT_PAYS_FROM_TEXTS
        if is_large or characters > _LARGEST_PADDED_BATCH or "awkward" in sys.modules:
            return through_awkward(backend, texts, parallel)
        return through_padding(backend, texts, parallel)


def through_awkward(backend: Any, texts: list[str], parallel: bool) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    layout = backend.encode_batch(texts, parallel=parallel).layout
    return layout.content.data, np.diff(layout.offsets.data)


def through_padding(backend: Any, texts: list[str], parallel: bool) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """Texts of about one length go together, so that there is little padding."""
    from gigatoken import BytesSource  # given a list, it would import Awkward to see whether that is one of its arrays

    groups = defaultdict(list)
    for index, text in enumerate(texts):
        if text:
            groups[len(text).bit_length()].append(index)
    nothing = np.empty(0, np.uint32)
    rows, lengths = [nothing] * len(texts), np.zeros(len(texts), np.int64)
    for indexes in groups.values():
        source = BytesSource([texts[index].encode() for index in indexes])
        table, counts = backend.encode_batch_padded(source, 0, parallel=parallel)
        lengths[indexes] = counts
        for place, (index, count) in enumerate(zip(indexes, counts.tolist(), strict=True)):
            rows[index] = table[place, :count]
    return np.concatenate([nothing, *rows]), lengths
