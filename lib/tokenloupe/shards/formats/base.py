"""The description of a shard format."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenloupe.shards.columns import SEGMENT_IDS, Column
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.writer import ShardWriter


@dataclass(frozen=True)
class ShardFormat:
    """All that the rest of the library knows about a format."""

    name: str
    writer: type[ShardWriter]
    reader: type[Shard]
    recognises: Callable[[Path], bool]
    dtypes: dict[str, int]  # each with the highest id for which it is the default, smallest first
    loading_code: str  # for the user; {path} is a shard's path as a Python string, {stem} that without its suffix
    # From `split`, `group`, `number` in the group and `serial` in the export.
    stem: str = "part-{group}-{number:05d}"
    whole_documents: bool = True
    rolls_over: bool = True
    eos_leads: bool = False
    origins_beside: bool = False  # the index of origins is part of the format
    index_suffixes: tuple[str, ...] = ()  # of the files that stand beside a shard
    columns: tuple[Column, ...] = ()  # that it can hold beside the ids. An export with any other is refused
    needs_eos: bool = True  # its readers expect an id between documents
    compressed: bool = False  # so its size is known only afterwards
    # Why its usual reader might reject sound shards, from their dtype and each one's tokens.
    loader_warnings: Callable[[str, Mapping[str, int]], list[str]] = lambda dtype, tokens_by_shard: []

    @property
    def marks_padding(self) -> bool:
        """If so, packed rows get segment ids and positions."""
        return SEGMENT_IDS in self.columns

    def default_pad_id(self, before: Sequence[int], after: Sequence[int]) -> int:
        """From the ids around each document. Where nothing marks padding, a zero would pass for a real token."""
        return 0 if self.marks_padding else next(iter((*after, *before)), 0)
