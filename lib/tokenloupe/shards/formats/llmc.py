"""llm.c and modded-nanogpt: 256 int32 of header, then raw ids with EOT before each document."""

import struct
from collections.abc import Mapping
from pathlib import Path

from tokenloupe.core.wording import counted
from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.writer import ShardWriter

_HEADER_BYTES = 1024
_FIELDS = struct.Struct("<iii")  # magic, version, tokens
_MAGIC_AND_VERSION = {"uint16": (20240520, 1), "uint32": (20240801, 7)}
_MAX_TOKENS = 2**31 - 1
_DEFAULT_BATCH, _EIGHT_GPU_BATCH = 4 * 1024, 8 * 64 * 1024  # tokens: train_gpt2.cu's default, and run_gpt2_124M.sh's


class LlmcWriter(ShardWriter):
    suffix = ".bin"
    header_bytes = _HEADER_BYTES

    def room(self) -> int:
        return min(super().room(), _MAX_TOKENS - self.tokens)

    def _finish(self) -> None:
        self.file.seek(0)
        self.file.write(_FIELDS.pack(*_MAGIC_AND_VERSION[self.dtype.name], self.tokens))


def loader_warnings(dtype: str, tokens_by_shard: Mapping[str, int]) -> list[str]:
    """Why llm.c's loader would stop. It takes only uint16, and wants a batch and one token more from every shard."""
    found = []
    if dtype != "uint16":
        found.append(
            f"llm.c's C and CUDA trainers, train_gpt2.py and modded-nanogpt read only uint16, and reject {dtype} "
            "shards; llm.c's train_llama3.py reads them. The others need a tokenizer of at most 65,536 ids, "
            "and --dtype uint16."
        )
    if tokens_by_shard:
        name, tokens = min(tokens_by_shard.items(), key=lambda each: each[1])
        is_runt = tokens <= _EIGHT_GPU_BATCH < max(tokens_by_shard.values())
        if tokens <= _DEFAULT_BATCH or is_runt:
            found.append(
                f"{name} has only {counted(tokens, 'token')}. llm.c stops at a shard that is no larger than a batch: "
                f"processes times batch size times sequence length, {_DEFAULT_BATCH:,} by default in "
                f"train_gpt2.cu and {_EIGHT_GPU_BATCH:,} in its eight-GPU script for GPT-2 124M. "
                "Leave it out of the pattern, use a smaller batch, or export more text or with another --max-size."
            )
    return found


def _read_header(path: Path) -> tuple[str | None, int, int]:
    """The dtype that its magic number stands for, the version and the token count."""
    with path.open("rb") as stream:
        magic, version, tokens = _FIELDS.unpack(stream.read(_FIELDS.size).ljust(_FIELDS.size, b"\0"))
    return next((dtype for dtype, known in _MAGIC_AND_VERSION.items() if known[0] == magic), None), version, tokens


class LlmcShard(Shard):
    format = "llmc"
    separator_leads = True

    def _open(self, dtype: str | None) -> None:
        stated, version, tokens = _read_header(self.path)
        self._map(dtype or stated, _HEADER_BYTES)
        if stated is None or version != _MAGIC_AND_VERSION[stated][1]:
            self.problems.append("its header has a wrong magic number or version")
        elif stated != self.dtype.name:
            self.problems.append(f"wrong dtype: its header says {stated}, not {self.dtype.name}")
        elif tokens != self.tokens:
            fault = "it is truncated" if tokens > self.tokens else "its header does not add up"
            self.problems.append(f"{fault}: the header says {tokens:,} tokens, and the file has {self.tokens:,}")


FORMAT = ShardFormat(
    "llmc",
    LlmcWriter,
    LlmcShard,
    lambda path: path.suffix == ".bin" and _read_header(path)[0] is not None,
    {"uint16": 2**16 - 1, "uint32": 2**32 - 1},
    'import numpy as np\n\nids = np.memmap({path}, dtype="{dtype}", mode="r", offset=1024)',
    stem="data_{split}_{serial:06d}",
    whole_documents=False,
    eos_leads=True,
    loader_warnings=loader_warnings,
)
