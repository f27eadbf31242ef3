"""A batch's ids from gigatoken, as plain arrays.

It answers with an Awkward array, or with a list of views where that library cannot be imported. The import takes as
long as encoding 17 MB, so `tune_process` puts it off. A view for each text costs more only once texts are very many.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.process import allow_awkward

_IMPORT_PAYS_FROM_TEXTS = 150_000
_IMPORT_PAYS_FROM_BATCH = 10_000  # texts. More such batches are likely to follow


class BatchCaller:
    """Counts the texts, to tell when the import pays."""

    def __init__(self) -> None:
        self._texts = 0

    def encode(self, backend: Any, texts: list[str], *, parallel: bool) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """The ids of one text or more in one array, and each text's number of them."""
        self._texts += len(texts)
        if self._texts > _IMPORT_PAYS_FROM_TEXTS or len(texts) > _IMPORT_PAYS_FROM_BATCH:
            allow_awkward()
        rows = backend.encode_batch(texts, parallel=parallel)
        if not isinstance(rows, list):
            return rows.layout.content.data, np.diff(rows.layout.offsets.data)
        lengths, whole = np.fromiter(map(len, rows), np.int64, len(rows)), rows[0].base
        is_shared = isinstance(whole, np.ndarray) and whole.shape == (lengths.sum(),)
        return whole if is_shared else np.concatenate(rows), lengths
