"""Masks that lie beside their shards, a byte for each token: OLMo-core's mask files and datatrove's loss files."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from tokenloupe.core.errors import InputError
from tokenloupe.shards.masks.rows import Flags
from tokenloupe.shards.raw import read_exactly
from tokenloupe.shards.stored_files import read_head
from tokenloupe.workspace.guards import Guard

LOSS_SUFFIX = ".loss"
_SUFFIXES = (".npy", ".bin", ".mask")
# OLMo-core fixes no name, so a mask is matched with the shard whose name is the same without these words.
_MASK_WORDS = re.compile(r"(?<![a-z])((labels?|loss)[-_.]?)?masks?(?![a-z])")
_ID_WORDS = re.compile(r"(?<![a-z])((token|input)[-_.]?ids|tokens|ids)(?![a-z])")
_NUMPY_MAGIC = b"\x93NUMPY"


class MaskFile:
    """Reads as untrained whatever a short file lacks. `length` tells."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.header = _header_bytes(read_head(path))
            self.length = path.stat().st_size - self.header
        except OSError as error:
            raise InputError(f"{path} cannot be opened: {error.strerror}.") from None

    def read(self, start: int, end: int) -> Flags:
        stored = read_exactly(self.path, np.uint8, max(min(end, self.length) - start, 0), self.header + start)
        return np.pad(stored != 0, (0, max(end - start, 0) - len(stored)))

    def problems(self, tokens: int) -> list[str]:
        name, found = self.path.name, []
        if self.header:
            found.append(f"its mask, {name}, starts with a NumPy header, which a trainer would read as part of it")
        if self.length != tokens:
            found.append(f"wrong mask length: {name} has {self.length:,} bytes, for {tokens:,} tokens")
        return found


def is_named_as_mask(name: str) -> bool:
    """`name` is a file's name, with its folder's before it if that lies inside the shards' own."""
    return name.endswith(LOSS_SUFFIX) or (name.endswith(_SUFFIXES) and bool(_MASK_WORDS.search(name.lower())))


def pair_masks(files: Iterable[Path], folder: Path, guard: Guard) -> tuple[dict[Path, Path], set[Path]]:
    """Among the files in a folder: the mask of each shard that has one, and all that are masks, paired or not."""
    names = {file: file.relative_to(folder).as_posix() for file in files}
    shards: dict[tuple[str, ...], list[Path]] = {}
    for file, name in names.items():
        if file.suffix in (*_SUFFIXES, ".ds") and not is_named_as_mask(name):
            shards.setdefault(_key(name), []).append(file)
    paired, masks = dict[Path, Path](), set[Path]()
    for file, name in names.items():
        if not is_named_as_mask(name):
            continue
        guard(file)
        if file.suffix == LOSS_SUFFIX:
            owners = [file.with_suffix("")] if file.with_suffix("") in names else []
        else:
            owners = shards.get(_key(name), [])
        if len(owners) == 1:
            paired.setdefault(owners[0], file)
        if owners or file.suffix == LOSS_SUFFIX or holds_flags(file):
            masks.add(file)
    return paired, masks


def holds_flags(path: Path) -> bool:
    """Whether it starts with nothing but zeros and ones, as no real token shard does."""
    try:
        head = read_head(path)
    except OSError:
        return False
    return max(head[_header_bytes(head) :], default=2) <= 1


def _key(name: str) -> tuple[str, ...]:
    stem = name.lower().removesuffix(".mask").removesuffix(".npy").removesuffix(".bin").removesuffix(".ds")
    return tuple(re.findall(r"[^\W_]+", _ID_WORDS.sub("", _MASK_WORDS.sub("", stem))))


def _header_bytes(head: bytes) -> int:
    """A NumPy header ends with its first line."""
    return head.find(b"\n", 10) + 1 if head.startswith(_NUMPY_MAGIC) else 0
