"""datatrove and nanotron: raw ids in a .ds, document ends in .ds.index, and three lines in .ds.metadata."""

import re

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards.columns import LOSS_MASK
from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.raw import read_exactly
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.writer import ShardWriter

_METADATA = re.compile(rb"[^\n]*\|([24])\r?\n(\d{1,18})\b")


class DatatroveWriter(ShardWriter):
    suffix = ".ds"
    mask_suffix = ".ds.loss"

    def _finish(self) -> None:
        self.write_companion(".ds.index", np.cumsum(self.lengths).astype("<u8").tobytes())
        power = min((len(str(self.tokens)) - 1) // 3, 4)
        for_people = f"{self.tokens / 1000**power:.3g} {' kMGT'[power].strip()}T"
        name = re.sub(r"[|\r\n]", "_", self.tokenizer_name)
        self.write_companion(".ds.metadata", f"{name}|{self.dtype.itemsize}\n{self.tokens}\n{for_people}".encode())


class DatatroveShard(Shard):
    format = "datatrove"

    def _open(self, dtype: str | None) -> None:
        metadata = self.path.with_suffix(".ds.metadata")
        stated = _METADATA.match(metadata.read_bytes()) if metadata.is_file() else None
        self._map(dtype or (f"uint{8 * int(stated[1])}" if stated else None))
        if stated and int(stated[1]) != self.dtype.itemsize:
            self.problems.append(
                f"wrong dtype: its metadata says {int(stated[1])} bytes a token, not {self.dtype.name}"
            )
        elif stated and int(stated[2]) != self.tokens:
            self.problems.append(f"its metadata says {int(stated[2]):,} tokens, and the file has {self.tokens:,}")

    @property
    def has_index(self) -> bool:
        return self.path.with_suffix(".ds.index").is_file()

    def _read_index(self) -> NDArray[np.int64] | None:
        index = self.path.with_suffix(".ds.index")
        if self.has_index and index.stat().st_size % 8:
            raise InputError(f"{index.name} is truncated inside an entry")
        return read_exactly(index, "<i8", index.stat().st_size // 8, 0) if self.has_index else None


FORMAT = ShardFormat(
    "datatrove",
    DatatroveWriter,
    DatatroveShard,
    lambda path: path.suffix == ".ds",
    {"uint16": 2**16 - 1, "uint32": 2**32 - 1},
    "from datatrove.utils.dataset import DatatroveFileDataset\n\n"
    'ids = DatatroveFileDataset({path}, seq_len=16, token_size={width})[0]["input_ids"]',
    index_suffixes=(".ds.index", ".ds.metadata"),
    columns=(LOSS_MASK,),
)
