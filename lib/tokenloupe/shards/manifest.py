"""manifest.json: what an export holds. It is written last, so it marks the export as finished."""

import hashlib
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import STRIPS_KEY, Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.formats import build
from tokenloupe.shards.stored_files import is_remote
from tokenloupe.workspace.digests import digest_of
from tokenloupe.workspace.paths import usable
from tokenloupe.workspace.stored import Upgrade, current_version, decode_stored

UPGRADES: tuple[Upgrade, ...] = ()
FORMAT_VERSION = current_version(UPGRADES)
NAME = "manifest.json"
TOKENIZER_FOLDER = "tokenizer"
TEMPLATE_NAME = "chat_template.jinja"  # the one that --template gave
WORK_FOLDER = ".partial"  # in an export that is unfinished
_OURS = re.compile(rb'"written_by"\s*:\s*"tokenloupe ')


class TokenizerRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """With its files, which are copied into the export, this rebuilds the tokenizer with no network."""

    name: str
    main: str
    files: dict[str, str]  # name and SHA-256
    settings: dict[str, Any]
    applies_configs: bool = False  # the first release kept configs that it did not apply

    @classmethod
    def of(cls, tokenizer: Tokenizer) -> "TokenizerRecord":
        source = tokenizer.source
        hashes = {name: digest_of(data) for name, data in sorted(source.files.items())}
        applies_configs = source.is_configured or STRIPS_KEY in source.embedded_config
        return cls(source.name, source.main, hashes, dict(source.settings), applies_configs)

    def load(self, export: Path) -> Tokenizer:
        """From the copy in a folder on disk."""

        def read(name: str) -> bytes | None:
            return path.read_bytes() if (path := inside(export, name)).is_file() else None

        return self.rebuild(read, str(export))

    def rebuild(self, read: Callable[[str], bytes | None], export: str) -> Tokenizer:
        """`read` gives a file of the export by its name, or None."""
        files = {}
        for name, digest in self.files.items():
            data = read(copy := f"{TOKENIZER_FOLDER}/{name}")
            if data is None or digest_of(data) != digest:
                raise InputError(f"The export's copy of its tokenizer, {export}/{copy}, is missing or has changed.")
            files[name] = data
        if self.main not in files:
            raise InputError(f"The manifest in {export} lists no tokenizer file {quoted(self.main)}.")
        return self.with_files(files)

    def with_files(self, available: Mapping[str, bytes]) -> Tokenizer:
        """From those of these files that it lists."""
        files = {name: available[name] for name in self.files}
        return build(Source(self.name, self.main, files, self.settings, applies_configs=self.applies_configs))


class ShardRecord(msgspec.Struct):
    path: str
    bytes: int
    tokens: int
    sha256: str
    split: str
    documents: int  # that start in it
    sequences: int
    unknown_tokens: int
    companions: dict[str, str]  # its index files: path and SHA-256


class Skipped(msgspec.Struct):
    """What an export left out."""

    empty_documents: int = 0
    oversize_documents: int = 0
    trimmed_tokens: int = 0
    bad_records: int = 0
    places: list[str] = []  # the first few oversize documents and bad records


class ExampleCounts(msgspec.Struct):
    """The fine-tuning examples that were written, but may teach the wrong thing. One can count under several."""

    RISKS: ClassVar = ("cut", "untrained", "unended")

    cut: int = 0  # trimmed, or spread over several sequences
    untrained: int = 0  # with nothing to train on
    unended: int = 0  # with a trained reply that has no end-of-turn token, or loses it
    places: dict[str, list[str]] = {}  # the first few of each


class InputRecord(msgspec.Struct):
    name: str
    bytes: int
    mixture: int | msgspec.UnsetType = msgspec.UNSET  # with weights, the place of its input in that list


class MixtureRecord(msgspec.Struct):
    """One input of an export with weights."""

    input: str
    share: float  # that its weight asked for
    tokens: int  # in all the splits, without padding
    epochs: float  # of its training documents. Estimated, if much of the input was left


class Manifest(msgspec.Struct, kw_only=True):
    """The record of a finished export: its inputs, tokenizer, options and shards."""

    format_version: int = FORMAT_VERSION
    written_by: str
    format: str
    dtype: str
    documents: int
    sequences: int
    tokens: int
    before: list[int]  # the ids put before each document
    after: list[int]
    engine: str
    tokenizer: TokenizerRecord
    inputs: list[InputRecord]
    reading: dict[str, Any]
    options: dict[str, Any]
    skipped: Skipped
    notes: list[str]
    shards: list[ShardRecord]
    mixture: list[MixtureRecord] | msgspec.UnsetType = msgspec.UNSET  # only with weights
    # Only an export of fine-tuning examples has these.
    trained_tokens: int | msgspec.UnsetType = msgspec.UNSET
    examples: ExampleCounts | msgspec.UnsetType = msgspec.UNSET


def read_manifest(folder: Path) -> Manifest | None:
    """None if there is none, or if it is another tool's."""
    if not (folder / NAME).is_file():
        return None
    return decode_manifest(inside(folder, NAME).read_bytes(), str(folder / NAME))


def decode_manifest(data: bytes, place: str) -> Manifest | None:
    """None if it is another tool's."""
    return decode_stored(data, place, Manifest, UPGRADES, damage="is damaged: {}") if _OURS.search(data) else None


def inside(folder: Path, relative: str) -> Path:
    """A path that a manifest names. It may not lead out of the export, by `..` or by a link."""
    path = folder / relative
    if is_remote(folder):
        is_inside = path.is_relative_to(folder) and ".." not in relative.split("/") and "::" not in relative
    else:
        is_inside = "\0" not in relative and Path(os.path.realpath(path)).is_relative_to(folder.resolve())
    if not is_inside:
        raise InputError(f"The manifest in {folder} names {quoted(relative)}, which is outside that folder.")
    return path if is_remote(path) else usable(path)


def file_hash(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
