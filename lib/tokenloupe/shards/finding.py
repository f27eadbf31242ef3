"""Which files at a path are shards, and which are their masks."""

from dataclasses import dataclass
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.shards.formats import FORMATS, SUFFIXES
from tokenloupe.shards.manifest import NAME, ShardRecord, inside
from tokenloupe.shards.masks.files import LOSS_SUFFIX, is_named_as_mask, pair_masks
from tokenloupe.workspace.guards import Guard

DATA_FOR_INDEX = {index: each.writer.suffix for each in FORMATS.values() for index in each.index_suffixes}


@dataclass(frozen=True)
class FoundFiles:
    shards: dict[Path, Path | None]  # each with its mask file
    unpaired_masks: list[Path]


def data_file(path: Path) -> Path:
    """People also point at an index, a loss file, the manifest, or the prefix that a shard and its index share."""
    for index, data in DATA_FOR_INDEX.items():
        if path.name.endswith(index):
            return path.with_name(path.name.removesuffix(index) + data)
    if path.name.endswith(f".ds{LOSS_SUFFIX}"):
        return path.with_suffix("")
    if path.name == NAME:
        return path.parent
    if not path.exists():
        for index, data in DATA_FOR_INDEX.items():
            if all((path.parent / (path.name + suffix)).is_file() for suffix in (index, data)):
                return path.parent / (path.name + data)
    return path


def listed_files(records: dict[Path, ShardRecord], folder: Path) -> FoundFiles:
    """Those that a manifest names."""
    masks = {
        path: next((inside(folder, name) for name in record.companions if is_named_as_mask(name)), None)
        for path, record in records.items()
    }
    return FoundFiles(masks, [])


def find_files(path: Path, guard: Guard) -> FoundFiles:
    """With no manifest: the shards in a folder and the folders in it, or this one shard."""
    folder = path if path.is_dir() else path.parent
    patterns = ("[!.]*", "[!.]*/[!.]*" if path.is_dir() else "*mask*/[!.]*")
    files = sorted(file for pattern in patterns for file in folder.glob(pattern) if file.is_file())
    paired, masks = pair_masks(files, folder, guard)
    if path.is_dir():
        shards = [file for file in files if file.suffix in SUFFIXES and file not in masks]
        return FoundFiles({file: paired.get(file) for file in shards}, sorted(masks - set(paired.values())))
    if path in masks:
        raise InputError(f"{path} is a loss mask, not a token shard. Give its shard, or their folder.")
    return FoundFiles({path: paired.get(path)}, [])
