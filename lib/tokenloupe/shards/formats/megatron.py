"""Megatron's indexed dataset: raw ids in a .bin, and a .idx of sequences and documents."""

import struct

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.raw import read_exactly
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.writer import ShardWriter

_MAGIC = b"MMIDIDX\0\0"
_HEADER = struct.Struct("<9sQBQQ")  # magic, version, dtype code, sequences, documents + 1
_DTYPES = {1: "uint8", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 8: "uint16"}


class MegatronWriter(ShardWriter):
    suffix = ".bin"

    def _finish(self) -> None:
        lengths = np.array(self.lengths, "<i8")
        offsets = (np.cumsum(lengths) - lengths) * self.dtype.itemsize
        documents = np.array([*self.first_sequences, len(lengths)], "<i8")
        code = next(code for code, name in _DTYPES.items() if name == self.dtype.name)
        header = _HEADER.pack(_MAGIC, 1, code, len(lengths), len(documents))
        self.write_companion(".idx", header + lengths.astype("<i4").tobytes() + offsets.tobytes() + documents.tobytes())


class MegatronShard(Shard):
    format = "megatron"
    has_index = True

    def _open(self, dtype: str | None) -> None:
        self._index = self.path.with_suffix(".idx")
        head = b""
        if self._index.is_file():
            with self._index.open("rb") as stream:
                head = stream.read(_HEADER.size)
        magic, version, code, self._sequences, self._entries = _HEADER.unpack(head.ljust(_HEADER.size, b"\0"))
        self._readable = magic == _MAGIC and version == 1 and code in _DTYPES
        if self._readable and dtype not in (None, _DTYPES[code]):
            self.problems.append(f"wrong dtype: its index says {_DTYPES[code]}, not {dtype}")
        self._map(dtype or _DTYPES.get(code))

    def sequence_ends(self) -> NDArray[np.int64] | None:
        if self.ends is None or self.damage:
            return self.ends
        return np.cumsum(read_exactly(self._index, "<i4", self._sequences, _HEADER.size), dtype=np.int64)

    def _read_index(self) -> NDArray[np.int64]:
        if not self._readable:
            raise InputError(f"{self._index.name} is missing, or has no Megatron header for integer ids")
        count, size = self._sequences, self._index.stat().st_size
        if size < (needed := _HEADER.size + 12 * count + 8 * self._entries):
            raise InputError(f"{self._index.name} is truncated: it has {size:,} of {needed:,} bytes")
        lengths = read_exactly(self._index, "<i4", count, _HEADER.size)
        rest = read_exactly(self._index, "<i8", count + self._entries, _HEADER.size + 4 * count)
        offsets, documents = rest[:count], rest[count:]
        ends = np.cumsum(lengths, dtype=np.int64)
        if (offsets != (ends - lengths) * self.dtype.itemsize).any():
            self.problems.append("its index does not add up: the byte offsets do not follow from the lengths and dtype")
        if not len(documents) or documents[0] != 0 or documents[-1] != count or (np.diff(documents) < 0).any():
            self.problems.append(f"its index does not add up: the documents do not run from 0 to {count:,} sequences")
            return ends
        return np.asarray(np.append(0, ends)[documents[1:]], np.int64)


FORMAT = ShardFormat(
    "megatron",
    MegatronWriter,
    MegatronShard,
    lambda path: path.suffix == ".bin" and path.with_suffix(".idx").is_file(),
    {"uint16": 65_498, "int32": 2**31 - 1},  # Megatron uses uint16 below a vocabulary of 65,500
    "from megatron.core.datasets.indexed_dataset import IndexedDataset\n\n"
    "dataset = IndexedDataset({stem})  # keep it: its rows are views of its memory map\nids = dataset[0]",
    index_suffixes=(".idx",),
)
