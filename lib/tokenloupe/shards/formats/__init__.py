"""Shard formats, each writer beside its reader. docs/architecture.md says how to add one."""

from tokenloupe.core.errors import InputError
from tokenloupe.shards.formats import datatrove, dolma, llmc, megatron, nanogpt, parquet
from tokenloupe.shards.formats.base import ShardFormat

# nanogpt takes any .bin, so it comes after the formats that can tell theirs.
FORMATS: dict[str, ShardFormat] = {
    module.FORMAT.name: module.FORMAT for module in (dolma, megatron, datatrove, llmc, nanogpt, parquet)
}
SUFFIXES = tuple(dict.fromkeys(each.writer.suffix for each in FORMATS.values()))


def named_format(name: str) -> ShardFormat:
    if name not in FORMATS:
        raise InputError(f"There is no shard format {name!r}. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[name]
