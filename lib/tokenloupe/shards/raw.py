"""Reading numbers from a file that may have changed since it was opened."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from tokenloupe.core.errors import InputError


def read_exactly(path: Path, dtype: DTypeLike, count: int, offset: int) -> NDArray[Any]:
    """`count` values from the byte `offset` on."""
    values = np.empty(count, dtype)
    try:
        with path.open("rb") as stream:
            stream.seek(offset)
            size = stream.readinto(values.data)
    except OSError as error:
        raise InputError(f"{path} can no longer be read: {error.strerror or error}.") from None
    if size < values.nbytes:
        raise InputError(f"{path} has shrunk since it was opened. Open it again once nothing is writing to it.")
    return values
