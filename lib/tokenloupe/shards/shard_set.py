"""A shard, or a folder of them, from us or from another tool, as one run of entries and tokens.

An entry is what a shard's index lists: a document, unless an export cut it into windows or packed it into rows.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.masks.rows import Flags
from tokenloupe.shards.opening import ShardFiles
from tokenloupe.shards.origins import Origin
from tokenloupe.shards.shard import Shard, StoredIds
from tokenloupe.shards.stored_files import is_remote

MAX_EXCERPT_TOKENS = 1_000_000
_QUICK_SCAN_TOKENS = 200_000_000


@dataclass(frozen=True)
class Excerpt:
    """Some ids to show, and where they lie."""

    shard: Path
    entry: int | None  # from 0, across all the shards
    offset: int  # of its first token, across all the shards
    ids: StoredIds
    length: int  # of the whole entry, which `ids` may only begin
    origin: Origin | None
    trained: Flags | None = None  # for each of the ids, where there is a mask


class ShardSet(ShardFiles):
    """Reads shards by entry or by offset."""

    @property
    def entries(self) -> int | None:
        """How many there are to browse. None if that needs a long scan."""
        if self.manifest and self.manifest.documents == self.manifest.sequences:
            return sum(record.documents for record in self.records.values())
        if sum(shard.tokens for shard in self.shards if not shard.has_index) > _QUICK_SCAN_TOKENS:
            return None
        counts = [self._count(shard) for shard in self.shards]
        return None if None in counts else sum(filter(None, counts))

    @property
    def is_cut(self) -> bool:
        """Whether an export stored windows, pieces or packed rows, so that entries need not be documents."""
        if not (manifest := self.manifest):
            return False
        is_split = manifest.documents != manifest.sequences and named_format(manifest.format).whole_documents
        return bool(manifest.options.get("sequence_length") or is_split)

    @property
    def documents(self) -> int | None:
        """Those that start in these shards. None if counting needs a long scan."""
        entries = self.entries  # reads the indexes, which shows their damage
        return sum(record.documents for record in self.records.values()) if self.is_cut else entries

    @property
    def sequences(self) -> int | None:
        """Windows or rows, where there are any. Otherwise the documents."""
        return sum(record.sequences for record in self.records.values()) if self.is_cut else self.entries

    def _continues(self, shard: Shard) -> bool:
        """Whether it starts inside the last document of the shard before, as llmc's do."""
        if not shard.separator_leads or shard is self.shards[0] or not shard.tokens:
            return False
        if self.manifest and (record := self.records.get(shard.path)):
            options = self.manifest.options
            in_pieces = options.get("pack") or (options.get("sequence_length") and options.get("cut") != "trim")
            return not in_pieces and record.sequences > record.documents
        return bool(shard.separator is not None and shard.read(0, 1)[0] != shard.separator)

    @property
    def counts_by_manifest(self) -> bool:
        """At a URL, and where each entry is a document, the manifest saves fetching the other shards' indexes."""
        if not (is_remote(self.path) and self.manifest) or self.manifest.options.get("pack"):
            return False
        return self.manifest.documents == self.manifest.sequences

    def _count(self, shard: Shard) -> int | None:
        if self.counts_by_manifest:
            return self.records[shard.path].documents
        return None if shard.ends is None else len(shard.ends) - self._continues(shard)

    def lengths(self) -> NDArray[np.int64]:
        """Each entry's number of tokens."""
        ends, start = [np.zeros(1, np.int64)], 0
        for shard in self.shards:
            own = self._ends(shard)
            ends[-1] = ends[-1][: len(ends[-1]) - self._continues(shard)]
            ends.append(own + start)
            start += shard.tokens
        return np.diff(np.concatenate(ends)).astype(np.int64)

    def find_documents(self, progress: Callable[[int, int], object]) -> bool:
        """Read every index, or the ids where there is none, and say whether that told where documents end.

        `progress` gets the tokens covered and the tokens in all.
        """
        done, total = 0, self.tokens
        for shard in self.shards:
            if not shard.has_index:
                shard.ends = shard.scan(lambda offset: progress(done + offset, total))
            if shard.ends is None:
                return False
            progress(done := done + shard.tokens, total)
        return True

    def shard_at(self, offset: int) -> tuple[Shard, int]:
        """The shard that holds a token, and the token's offset in it."""
        own = offset
        for shard in self.shards:
            if 0 <= own < shard.tokens:
                return shard, own
            own -= shard.tokens
        raise InputError(f"There is no token at offset {offset}: they run from 0 to {self.tokens - 1}.")

    def entry(self, number: int) -> Excerpt:
        seen = start = 0
        for shard in self.shards:
            if self.counts_by_manifest and number >= seen + (count := self.records[shard.path].documents):
                seen, start = seen + count, start + shard.tokens
                continue
            ends, continues = self._ends(shard), self._continues(shard)
            if 0 <= number - seen < len(ends) - continues:
                own = number - seen + continues
                first = int(ends[own - 1]) if own else 0
                length = int(ends[own]) - first
                for later in self.shards[self.shards.index(shard) + 1 :] if own == len(ends) - 1 else []:
                    if not self._continues(later):
                        break
                    length += int(self._ends(later)[0])
                    if len(self._ends(later)) > 1:
                        break
                ids = self.read(start + first, min(length, MAX_EXCERPT_TOKENS))
                trained = self.read_mask(start + first, len(ids))
                return Excerpt(shard.path, number, start + first, ids, length, shard.origin(first), trained)
            seen, start = seen + len(ends) - continues, start + shard.tokens
        raise InputError(f"There is no document {number}: they are numbered from 0 to {seen - 1}.")

    def at(self, offset: int, count: int = 512, *, locate: bool = True) -> Excerpt:
        """Tokens from an offset on. `locate` also finds their entry, which reads the indexes so far."""
        shard, own = self.shard_at(offset)
        ids, earlier = self.read(offset, count), self.shards[: self.shards.index(shard)]
        trained = self.read_mask(offset, count)
        if not locate or not all(
            (each.has_index or each.tokens <= _QUICK_SCAN_TOKENS) and each.ends is not None
            for each in ((shard,) if self.counts_by_manifest else (*earlier, shard))
        ):
            return Excerpt(shard.path, None, offset, ids, len(ids), None, trained)
        number = sum(self._count(each) or 0 for each in earlier) - self._continues(shard)
        number += int(self._ends(shard).searchsorted(own, "right"))
        return Excerpt(shard.path, number, offset, ids, len(ids), shard.origin(own), trained)

    def read(self, offset: int, count: int) -> NDArray[np.int64]:
        parts = [np.empty(0, np.int64)]
        for shard in self.shards:
            if offset < shard.tokens and offset + count > 0:
                parts.append(shard.read(max(offset, 0), offset + count).astype(np.int64))
            offset -= shard.tokens
        return np.concatenate(parts)

    def read_mask(self, offset: int, count: int) -> Flags | None:
        """Which of the tokens that `read` gives are trained on. None if there are no masks."""
        if not self.has_masks:
            return None
        parts = [np.empty(0, bool)]
        for shard in self.shards:
            if offset < shard.tokens and offset + count > 0:
                parts.append(shard.read_mask(max(offset, 0), offset + count))
            offset -= shard.tokens
        return np.concatenate(parts)

    @property
    def has_masks(self) -> bool:
        """Whether the shards say which tokens are trained on."""
        return any(shard.has_mask for shard in self.shards)

    @cached_property
    def rejected(self) -> Self | None:
        """For preference pairs, the same documents with their rejected replies in place of the chosen ones."""
        sides = [shard.rejected for shard in self.shards if shard.rejected]
        if not sides or len(sides) < len(self.shards):
            return None
        other = copy(self)
        other.shards = sides
        vars(other).pop("_index", None)
        return other

    def first_entry(self, shard: Shard) -> int | None:
        """The number of a shard's first entry. None unless it and those before it have indexes."""
        earlier = self.shards[: self.shards.index(shard)]
        if not all(each.has_index and each.ends is not None for each in (*earlier, shard)):
            return None
        return sum(self._count(each) or 0 for each in earlier) - self._continues(shard)

    def _ends(self, shard: Shard) -> NDArray[np.int64]:
        if shard.ends is None:
            raise InputError(
                f"{shard.path} has no usable index. Give its tokenizer or its EOS id, or browse by offset."
            )
        return shard.ends
