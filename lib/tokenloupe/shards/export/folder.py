"""The output folder: whose it is, and how finished shards appear in it.

Everything is written under `.partial`, with names that no reader takes. Only when every task is done are the shards
moved into place, and then the manifest is written.
"""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

import msgspec
from filelock import FileLock, Timeout

from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import InputFile
from tokenloupe.shards import manifest, origins
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.task import Checkpoint
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import WORK_FOLDER, ShardRecord
from tokenloupe.shards.writer import unfinished
from tokenloupe.workspace.atomic import write_atomically

_LOCK, _PLAN = ".export-lock", ".export-plan"
_HARMLESS = (".DS_Store", "Thumbs.db", "lost+found", ".gitkeep")


@contextmanager
def claimed(out: Path) -> Iterator[Path]:
    """Lock a folder that is empty or holds one of our exports. Gives the folder for unfinished files."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give a new or empty folder.")
    out.mkdir(parents=True, exist_ok=True)
    others = sorted(each.name for each in out.iterdir() if each.name not in (_LOCK, WORK_FOLDER, *_HARMLESS))
    if not (out / _PLAN).is_file() and (others := [name for name in others if not name.startswith(f".{_PLAN}")]):
        raise InputError(f"{out} already holds {others[0]}. Give a new or empty folder.")
    lock = FileLock(out / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"Another run is writing to {out}. Wait for it, or give another folder.") from None
    try:
        (out / WORK_FOLDER).mkdir(exist_ok=True)
        yield out / WORK_FOLDER
    finally:
        if (out / manifest.NAME).is_file():
            shutil.rmtree(out / WORK_FOLDER, ignore_errors=True)
        lock.release()


def agree_on_plan(out: Path, tasks: Sequence[Task]) -> None:
    """Record the plan, or refuse if the folder holds the work of another."""
    plan = hashlib.sha256(" ".join(task.folder.name for task in tasks).encode()).hexdigest().encode()
    recorded = (out / _PLAN).read_bytes() if (out / _PLAN).is_file() else plan
    if recorded not in (plan, b""):
        state = "a finished" if (out / manifest.NAME).is_file() else "an unfinished"
        raise InputError(
            f"{out} holds {state} export of other inputs, options or another tokenizer. "
            "Give another folder, or delete this one."
        )
    write_atomically(out / _PLAN, plan)


def release_plan(out: Path) -> None:
    """After bad input the command has to change, so the next one may take the folder over."""
    write_atomically(out / _PLAN, b"")


def spooled(file: InputFile, work: Path, number: int) -> InputFile:
    """A pipe as a file, since workers, a second split and a resumed run all need to read it."""
    if file.fingerprint:
        return file
    path = work / f"input-{number}.partial"
    with file.open() as source, path.open("wb") as copy:
        shutil.copyfileobj(source, copy)
    return replace(
        file, kind="path", location=str(path), size=path.stat().st_size, fingerprint=manifest.file_hash(path)
    )


def copy_tokenizer(files: Mapping[str, bytes], export: Path) -> None:
    (export / manifest.TOKENIZER_FOLDER).mkdir(exist_ok=True)
    for name, data in files.items():
        write_atomically(export / manifest.TOKENIZER_FOLDER / name, data)


def move_into_place(out: Path, results: Sequence[tuple[Task, Checkpoint]]) -> list[ShardRecord]:
    """Can be repeated after an interruption."""
    records: list[ShardRecord] = []
    digits = len(str(1 + max(task.group for task, _ in results)))  # as in dolma, so that names sort in order
    for task, result in results:
        shard_format = named_format(task.options.format)
        folder = PurePosixPath(task.split if task.options.validation and "{split}" not in shard_format.stem else "")
        group = str(task.group).zfill(digits)
        for number, shard in enumerate(result.shards):
            stem = shard_format.stem.format(split=task.split, group=group, number=number, serial=len(records))
            paths = {}
            # The ids go last, so that they never stand there without their index.
            for suffix in sorted(shard.hashes, key=lambda suffix: suffix == shard_format.writer.suffix):
                apart = suffix == origins.SUFFIX and not shard_format.origins_beside
                paths[suffix] = str(folder / ("sources" if apart else "") / (stem + suffix))
                source, target = unfinished(task.folder / str(number), suffix), out / paths[suffix]
                target.parent.mkdir(parents=True, exist_ok=True)
                if source.exists() or not target.exists():
                    source.replace(target)
            main = shard_format.writer.suffix
            counts = {name: value for name, value in msgspec.structs.asdict(shard).items() if name != "hashes"}
            companions = {paths[suffix]: digest for suffix, digest in sorted(shard.hashes.items()) if suffix != main}
            records.append(
                ShardRecord(paths[main], sha256=shard.hashes[main], split=task.split, companions=companions, **counts)
            )
    return records
