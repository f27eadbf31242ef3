"""A shard, or a folder of them, from us or from another tool, as one run of entries and tokens.

An entry is what a shard's index lists: a document, unless an export cut it into windows or packed it into rows.
"""

import os
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.shards.finding import DATA_FOR_INDEX, data_file, find_files, listed_files
from tokenloupe.shards.formats import FORMATS, SUFFIXES, named_format
from tokenloupe.shards.manifest import NAME, WORK_FOLDER, Manifest, ShardRecord, inside, read_manifest
from tokenloupe.shards.masks.files import MaskFile
from tokenloupe.shards.masks.rows import Flags
from tokenloupe.shards.origins import Origin, apart_from
from tokenloupe.shards.shard import Shard, StoredIds
from tokenloupe.workspace.guards import Guard, allow_all
from tokenloupe.workspace.paths import usable

DTYPES = ("uint8", "uint16", "uint32", "uint64", "int32", "int64")
MAX_EXCERPT_TOKENS = 1_000_000
_QUICK_SCAN_TOKENS = 200_000_000
_ANY_SUFFIX = f"{', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"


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


class ShardSet:
    """Opens shards, damaged or not, and reads them by entry or by offset."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        tokenizer: Tokenizer | None = None,
        format: str | None = None,
        dtype: str | None = None,
        eos_id: int | None = None,
        guard: Guard = allow_all,
    ) -> None:
        """The options are for shards with no manifest, and override one. `guard` sees each path, and may raise."""
        guard(given := Path(path).expanduser())
        self.path, self.problems, self._given_tokenizer = data_file(usable(given)), list[str](), tokenizer
        self.guard = guard
        guard(self.path)
        if dtype not in (None, *DTYPES):
            raise InputError(f"There is no dtype {dtype!r} for ids. Choose from: {', '.join(DTYPES)}.")
        if not self.path.exists():
            raise InputError(f"{path} does not exist.")
        self.manifest: Manifest | None = None
        self.folder = self.path.absolute() if self.path.is_dir() else self.path.absolute().parent
        self.records = self._find_manifest(guard)
        if self.manifest:
            format, dtype = format or self.manifest.format, dtype or self.manifest.dtype
            if dtype not in DTYPES:
                raise InputError(f"The manifest in {self.folder} has the dtype {dtype!r}, which is not one for ids.")

        own_eos = None if tokenizer is None else tokenizer.eos_id
        marks = [*self.manifest.after[-1:], *self.manifest.before] if self.manifest else [own_eos]
        self.eos_id: int | None = eos_id if eos_id is not None else next(iter(marks), None)
        self.shards: list[Shard] = []
        found = listed_files(self.records, self.folder) if self.records else find_files(self.path, guard)
        self.unpaired_masks = found.unpaired_masks
        for file, mask in found.shards.items():
            for each in (file, *(file.with_suffix(suffix) for suffix in DATA_FOR_INDEX), apart_from(file)):
                guard(inside(self.folder, self.name_of(each)) if self.manifest and file != self.folder else each)
            self._add(file, mask, format, dtype)
        if not (self.shards or self.problems):
            unfinished = " An export here is unfinished; run it again." if (self.path / WORK_FOLDER).exists() else ""
            raise InputError(f"{path} holds no shards ({_ANY_SUFFIX}).{unfinished}")

    def _find_manifest(self, guard: Guard) -> dict[Path, ShardRecord]:
        """A manifest counts if it lists this shard, or shards in this folder."""
        own = self.path.absolute()
        for folder in [own, own.parent] if own.is_dir() else [own.parent, own.parent.parent]:
            if (folder / NAME).is_file():
                guard(folder / NAME)
            if manifest := read_manifest(folder):
                listed = {inside(folder, record.path): record for record in manifest.shards}
                if records := {path: record for path, record in listed.items() if path.is_relative_to(own)}:
                    self.folder, self.manifest = folder, manifest
                    return records
        return {}

    def _add(self, file: Path, mask: Path | None, format: str | None, dtype: str | None) -> None:
        if not file.is_file():
            self.problems.append(f"{self.name_of(file)}: it is in the manifest, but missing")
            return
        found = named_format(format) if format else next((f for f in FORMATS.values() if f.recognises(file)), None)
        if found is None:
            raise InputError(f"{file} is not a {_ANY_SUFFIX} shard. Name its format, and its dtype.")
        tokenizer = self._given_tokenizer
        if "uint8" in found.dtypes and tokenizer and tokenizer.vocabulary.highest_id < 256:
            dtype = dtype or "uint8"  # raw files do not say, and one-byte ids have no telling pattern
        try:
            shard = found.reader(file, dtype)
        except InputError as error:
            self.problems.append(str(error))
            return
        except OSError as error:
            raise InputError(f"{file} cannot be opened: {error.strerror}.") from None
        shard.separator = self.eos_id
        if mask:
            self.guard(mask)
            if mask.is_file():
                shard.mask_file = MaskFile(mask)
            else:
                self.problems.append(f"{self.name_of(mask)}: it is in the manifest, but missing")
        self.shards.append(shard)

    def name_of(self, path: Path) -> str:
        return path.absolute().relative_to(self.folder).as_posix()

    @cached_property
    def tokenizer(self) -> Tokenizer | None:
        """The one given, else the manifest's."""
        return self._given_tokenizer or (self.manifest.tokenizer.load(self.folder) if self.manifest else None)

    @property
    def tokens(self) -> int:
        return sum(shard.tokens for shard in self.shards)

    def stored_tokens(self, shard: Shard) -> int:
        """As a manifest counts them. For pairs that is more than `tokens`, which runs over one side."""
        record = self.records.get(shard.path)
        return record.tokens if record and shard.rejected else shard.stored_tokens

    @property
    def all_tokens(self) -> int:
        return sum(map(self.stored_tokens, self.shards))

    @property
    def entries(self) -> int | None:
        """How many there are to browse. None if that needs a long scan."""
        if self.manifest and self.manifest.documents == self.manifest.sequences:
            return sum(record.documents for record in self.records.values())
        if sum(shard.tokens for shard in self.shards if not shard.has_index) > _QUICK_SCAN_TOKENS:
            return None
        counts = [self._count(shard) for shard in self.shards]
        return None if None in counts else sum(filter(None, counts))

    def _continues(self, shard: Shard) -> bool:
        """Whether it starts inside the last document of the shard before, as llmc's do."""
        if not shard.separator_leads or shard is self.shards[0] or not shard.tokens:
            return False
        if self.manifest and (record := self.records.get(shard.path)):
            options = self.manifest.options
            in_pieces = options.get("pack") or (options.get("sequence_length") and options.get("cut") != "trim")
            return not in_pieces and record.sequences > record.documents
        return bool(shard.separator is not None and shard.read(0, 1)[0] != shard.separator)

    def _count(self, shard: Shard) -> int | None:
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
            for each in (*earlier, shard)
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
