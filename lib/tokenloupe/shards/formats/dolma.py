"""dolma and OLMo: raw ids in a .npy with no NumPy header, and a .csv.gz index."""

from pathlib import Path

from tokenloupe.shards import origins
from tokenloupe.shards.columns import LOSS_MASK
from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.writer import ShardWriter


class DolmaWriter(ShardWriter):
    suffix = ".npy"
    mask_suffix = ".mask"  # not .npy, or a trainer's `*.npy` would take masks for ids


class DolmaShard(Shard):
    format = "dolma"

    @property
    def origins_path(self) -> Path:
        return self.path.with_suffix(origins.SUFFIX)


FORMAT = ShardFormat(
    "dolma",
    DolmaWriter,
    DolmaShard,
    lambda path: path.suffix == ".npy",
    {"uint8": 2**8 - 1, "uint16": 2**16 - 1, "uint32": 2**32 - 1, "uint64": 2**64 - 1},
    'import numpy as np\n\nids = np.memmap({path}, dtype="{dtype}", mode="r")  # no header, so not np.load',
    origins_beside=True,
    index_suffixes=(origins.SUFFIX,),
    columns=(LOSS_MASK,),
)
