"""From a path to its manifest and a reader for each shard, whether we or another tool wrote them."""

import os
from functools import cached_property
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.shards.finding import DATA_FOR_INDEX, data_file, find_files, listed_files
from tokenloupe.shards.formats import FORMATS, SUFFIXES, named_format
from tokenloupe.shards.manifest import NAME, WORK_FOLDER, Manifest, ShardRecord, inside, read_manifest
from tokenloupe.shards.masks.files import MaskFile
from tokenloupe.shards.origins import apart_from
from tokenloupe.shards.remote_path import StorageError
from tokenloupe.shards.shard import Shard
from tokenloupe.shards.stored_files import path_of
from tokenloupe.workspace.guards import Guard, allow_all
from tokenloupe.workspace.paths import usable

DTYPES = ("uint8", "uint16", "uint32", "uint64", "int32", "int64")
_ANY_SUFFIX = f"{', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"


class ShardFiles:
    """Opens shards, damaged or not. What is wrong with them goes into `problems`."""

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
        guard(given := path_of(path))
        self.path, self.problems, self._given_tokenizer = data_file(usable(given)), list[str](), tokenizer
        self.guard = guard
        guard(self.path)
        if dtype not in (None, *DTYPES):
            raise InputError(f"There is no dtype {dtype!r} for ids. Choose from: {', '.join(DTYPES)}.")
        if not self.path.exists():
            raise InputError(f"{given} does not exist.")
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
            raise InputError(f"{given} holds no shards ({_ANY_SUFFIX}).{unfinished}")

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
        except StorageError:
            raise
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
