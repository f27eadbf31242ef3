"""What reading a shard has in common across formats. Opening one reads almost nothing."""

import io
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards import origins
from tokenloupe.shards.masks.files import MaskFile
from tokenloupe.shards.masks.rows import BATCH_TOKENS, Flags, MaskedRows
from tokenloupe.shards.raw import read_exactly
from tokenloupe.shards.remote_path import StorageError
from tokenloupe.shards.stored_files import read_head

BLOCK_TOKENS = 1 << 22
_NUMPY_MAGIC = b"\x93NUMPY"

StoredIds = NDArray[Any]


class Shard:
    """Raw ids, read a stretch at a time. Damage that does not prevent reading is collected in `problems`."""

    format: str
    separator: int | None = None  # where there is no index, documents are found by this id
    separator_leads = False
    mask_file: MaskFile | None = None
    is_pair = False  # then its rows are each a prompt with one of two replies
    rejected: "Shard | None" = None  # of preference pairs, the same rows with the other reply

    def __init__(self, path: Path, dtype: str | None = None) -> None:
        """`dtype` is what the user or a manifest says."""
        self.path, self.problems = path, list[str]()
        self._header_problem = ""
        self.size = path.stat().st_size
        self._open(dtype)

    def _open(self, dtype: str | None) -> None:
        self._map(dtype)

    def _map(self, dtype: str | None, header: int = 0) -> None:
        head = read_head(self.path)
        if not header and head.startswith(_NUMPY_MAGIC):
            header, dtype = _numpy_header(head, self.path)
            self._header_problem = f"it starts with a NumPy header of {header} bytes, which a trainer would read as ids"
            self.problems.append(self._header_problem)
        width = apparent_width(head[header:])
        self.dtype = np.dtype(dtype or ("uint32" if width == 4 else "uint16")).newbyteorder("<")
        if width and {width, self.dtype.itemsize} == {2, 4}:
            self.problems.append(f"wrong dtype: it is read as {self.dtype.name}, but its ids look {width} bytes wide")
        self.tokens, spare = divmod(max(self.size - header, 0), self.dtype.itemsize)
        if spare:
            self.problems.append(
                f"it is truncated: its {self.size:,} bytes are not a whole number of {self.dtype.name} ids"
            )
        self._header = header

    def read(self, start: int, end: int) -> StoredIds:
        # Not mapped: reading the map of a file that shrinks meanwhile kills the process.
        if (count := min(end, self.tokens) - start) <= 0:
            return np.empty(0, self.dtype)
        return read_exactly(self.path, self.dtype, count, self._header + start * self.dtype.itemsize)

    def blocks(self) -> Iterator[tuple[int, StoredIds]]:
        for start in range(0, self.tokens, BLOCK_TOKENS):
            yield start, self.read(start, start + BLOCK_TOKENS)

    @property
    def stored_tokens(self) -> int:
        """More than `tokens` for pairs, where it takes in the rejected replies."""
        return self.tokens

    @property
    def has_mask(self) -> bool:
        return self.mask_file is not None

    def read_mask(self, start: int, end: int) -> Flags:
        """Which of these tokens are trained on: all of them, if there is no mask."""
        end = max(start, min(end, self.tokens))
        return self.mask_file.read(start, end) if self.mask_file else np.ones(end - start, bool)

    def masked_rows(self) -> Iterator[MaskedRows]:
        """All of it, in batches of a bounded size."""
        indexed = self.has_index and self.ends is not None
        edges = np.append(0, self.ends) if indexed and self.ends is not None else np.array([0, self.tokens])
        row = 0
        while row < len(edges) - 1:
            last = int(edges.searchsorted(edges[row] + BATCH_TOKENS, "right")) - 1
            start, end = int(edges[row]), int(edges[max(last, row + 1)])
            if indexed and last > row:
                yield MaskedRows(row, edges[row : last + 1] - start, self.read(start, end), self.read_mask(start, end))
            else:
                for offset in range(start, end, BATCH_TOKENS):
                    stop = min(offset + BATCH_TOKENS, end)
                    ids, trained = self.read(offset, stop), self.read_mask(offset, stop)
                    yield MaskedRows(row if indexed else offset, np.array([0, len(ids)]), ids, trained, whole=False)
            row = max(last, row + 1)

    @property
    def damage(self) -> list[str]:
        """The problems that would make what we read wrong."""
        return [problem for problem in self.problems if problem != self._header_problem]

    def row_fills(self) -> NDArray[np.int64] | None:
        """How many ids of each packed row are not padding. None unless the shard marks that."""
        return None

    @property
    def origins_path(self) -> Path:
        return origins.apart_from(self.path)

    @property
    def has_index(self) -> bool:
        return self.origins_path.is_file()

    @cached_property
    def ends(self) -> NDArray[np.int64] | None:
        """Where each document ends, in tokens. None if nothing tells. May read a whole index, or the whole shard."""
        try:
            ends = self._read_index()
        except StorageError:
            raise
        except (InputError, OSError) as error:
            self.problems.append(f"its index is damaged: {error}")
            ends = None
        if ends is None:
            return self.scan()
        if len(ends) and (ends[0] < 0 or (np.diff(ends) < 0).any()):
            self.problems.append("its index does not add up: its offsets go backwards")
        elif (last := int(ends[-1]) if len(ends) else 0) != self.tokens:
            fault = "it is truncated" if last > self.tokens else "its index does not add up"
            self.problems.append(f"{fault}: the index has {last:,} tokens, and the file {self.tokens:,}")
        return np.maximum.accumulate(np.clip(ends, 0, self.tokens))

    def sequence_ends(self) -> NDArray[np.int64] | None:
        """The same for each window of a document."""
        return self.ends

    def origin(self, offset: int) -> origins.Origin | None:
        """The document that the token at `offset` came from."""
        if not self.origins_path.is_file():
            return None
        return origins.read_row(self.origins_path, int(self._origin_spans[:, 1].searchsorted(offset, "right")))

    @cached_property
    def _origin_spans(self) -> NDArray[np.int64]:
        return origins.read_spans(self.origins_path)

    def _read_index(self) -> NDArray[np.int64] | None:
        if not self.origins_path.is_file():
            return None
        starts, ends = self._origin_spans[:, 0], self._origin_spans[:, 1]
        if len(wrong := np.flatnonzero(starts != np.append(0, ends)[:-1])):
            self.problems.append(f"its index does not add up: row {wrong[0] + 1:,} does not start where the last ended")
        return ends

    def scan(self, progress: Callable[[int], object] = lambda offset: None) -> NDArray[np.int64] | None:
        """Where documents end, by their separator."""
        if self.separator is None:
            return None
        found = [np.array([self.tokens])]
        for start, ids in self.blocks():
            found.append(np.flatnonzero(ids == self.separator) + start + (not self.separator_leads))
            progress(start)
        return np.setdiff1d(np.concatenate(found), [0])


def apparent_width(data: bytes) -> int | None:
    """Whether raw ids look 2 or 4 bytes wide. In 4-byte ids, every second 16-bit half is tiny."""
    halves = np.frombuffer(data[: len(data) // 4 * 4], "<u2").reshape(-1, 2)
    halves = halves[halves.any(axis=1)]
    if len(halves) < 4:
        return None
    if (halves[:, 1] >= 256).mean() > 0.05:
        return 2
    return 4 if (halves[:, 1] < 8).all() and (halves[:, 0] >= 8).mean() > 0.5 else None


def _numpy_header(head: bytes, path: Path) -> tuple[int, str]:
    stream = io.BytesIO(head)
    try:
        modern = np.lib.format.read_magic(stream) > (1, 0)
        dtype = (np.lib.format.read_array_header_2_0 if modern else np.lib.format.read_array_header_1_0)(stream)[2]
    except Exception as error:  # NumPy evaluates the header as Python, which fails in many ways
        raise InputError(f"{path} starts with a NumPy header that cannot be read: {error}") from None
    if dtype.kind not in "iu":
        raise InputError(f"{path} is a NumPy array of {dtype}, not of token ids.")
    return stream.tell(), dtype.name
