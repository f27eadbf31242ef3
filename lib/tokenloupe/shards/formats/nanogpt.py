"""nanoGPT: train.bin and val.bin, raw uint16."""

from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.writer import ShardWriter


class NanogptWriter(ShardWriter):
    suffix = ".bin"


class NanogptShard(Shard):
    format = "nanogpt"

    def _open(self, dtype: str | None) -> None:
        self._map(dtype or ("uint16" if self.path.stem in ("train", "val") else None))


FORMAT = ShardFormat(
    "nanogpt",
    NanogptWriter,
    NanogptShard,
    lambda path: path.suffix == ".bin",
    {"uint16": 2**16 - 1},
    'import numpy as np\n\nids = np.memmap({path}, dtype="uint16", mode="r")',
    stem="{split}",
    rolls_over=False,
)
