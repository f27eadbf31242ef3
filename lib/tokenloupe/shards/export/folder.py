"""The output folder: whose it is, and how finished shards appear in it.

Everything is written under `.partial`, with names that no reader takes. Only when every task is done are the shards
moved into place, and then the manifest is written.
"""

import hashlib
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import PurePosixPath

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import InputFile
from tokenloupe.shards import manifest, origins
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.task import Checkpoint
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import WORK_FOLDER, ShardRecord
from tokenloupe.shards.output import FolderBusyError, OutputFolder
from tokenloupe.shards.writer import stream_hash, unfinished

_LOCK, _PLAN = ".export-lock", ".export-plan"
_HARMLESS = (".DS_Store", "Thumbs.db", "lost+found", ".gitkeep")


@contextmanager
def claimed(out: OutputFolder) -> Iterator[OutputFolder]:
    """Lock a folder that is empty or holds one of our exports. Gives the folder for unfinished files."""
    others = sorted(name for name in out.names() if name not in (_LOCK, WORK_FOLDER, *_HARMLESS))
    if out.size(_PLAN) is None and (others := [name for name in others if not name.startswith(f".{_PLAN}")]):
        raise InputError(f"{out} already holds {others[0]}. Give a new or empty folder.")
    with ExitStack() as held:
        try:
            held.enter_context(out.locked(_LOCK, wait=False))
        except FolderBusyError:
            raise InputError(f"Another run is writing to {out}. Wait for it, or give another folder.") from None
        try:
            yield out.child(WORK_FOLDER)
        finally:
            if _is_finished(out):
                out.remove_folder(WORK_FOLDER)


def _is_finished(out: OutputFolder) -> bool:
    return out.size(manifest.NAME) is not None


def _plan_of(tasks: Sequence[Task]) -> bytes:
    return hashlib.sha256(" ".join(task.name for task in tasks).encode()).hexdigest().encode()


def holds_plan(out: OutputFolder, tasks: Sequence[Task]) -> bool:
    """Whether the folder holds the work of just these tasks."""
    return out.read(_PLAN) == _plan_of(tasks)


def agree_on_plan(out: OutputFolder, tasks: Sequence[Task]) -> None:
    """Record the plan, or refuse if the folder holds the work of another."""
    plan = _plan_of(tasks)
    if out.read(_PLAN) not in (None, b"", plan):
        state = "a finished" if _is_finished(out) else "an unfinished"
        raise InputError(
            f"{out} holds {state} export of other inputs, options or another tokenizer. "
            "Give another folder, or delete this one."
        )
    out.write(_PLAN, plan)


def release_plan(out: OutputFolder) -> None:
    """After bad input the command has to change, so the next one may take the folder over."""
    out.write(_PLAN, b"")


def spooled(file: InputFile, work: OutputFolder, number: int) -> InputFile:
    """What can be read only once, as a file: workers, a second split and a resumed run all need to read it."""
    if file.fingerprint:
        return file
    name = f"input-{number}.partial"
    with file.open() as source, work.create(name) as copy:
        shutil.copyfileobj(source, copy)
        fingerprint = stream_hash(copy)
        work.commit(name, copy)
    return replace(work.as_input(name), name=file.name, fingerprint=fingerprint, listed=file.listed)


def copy_tokenizer(files: Mapping[str, bytes], export: OutputFolder) -> None:
    for name, data in files.items():
        export.write(f"{manifest.TOKENIZER_FOLDER}/{name}", data)


def move_into_place(out: OutputFolder, results: Sequence[tuple[Task, Checkpoint]]) -> list[ShardRecord]:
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
                source = f"{WORK_FOLDER}/{task.name}/{unfinished(number, suffix)}"
                if out.size(source) is not None or out.size(paths[suffix]) is None:
                    out.move(source, paths[suffix])
            main = shard_format.writer.suffix
            counts = {name: value for name, value in msgspec.structs.asdict(shard).items() if name != "hashes"}
            companions = {paths[suffix]: digest for suffix, digest in sorted(shard.hashes.items()) if suffix != main}
            records.append(
                ShardRecord(paths[main], sha256=shard.hashes[main], split=task.split, companions=companions, **counts)
            )
    return records
