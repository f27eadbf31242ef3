"""The output folder: whose it is, and how finished shards appear in it.

Everything is written under `.partial`, with names that no reader takes. Only when every task is done are the shards
moved into place, and then the manifest is written.
"""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, count
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.inputs import InputFile
from tokenloupe.shards import manifest, origins
from tokenloupe.shards.export import owned
from tokenloupe.shards.export.checkpoint import Checkpoint, read_checkpoint
from tokenloupe.shards.export.owned import LOCK, PLAN
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.formats import named_format
from tokenloupe.shards.manifest import WORK_FOLDER, Manifest, ShardRecord
from tokenloupe.shards.output import FolderBusyError, OutputFolder
from tokenloupe.shards.writer import Written, stream_hash, unfinished
from tokenloupe.workspace.digests import digest_of, digests_of

_HARMLESS = (".DS_Store", "Thumbs.db", "lost+found", ".gitkeep")


@contextmanager
def claimed(out: OutputFolder) -> Iterator[Callable[[], None]]:
    """Lock a folder that is empty or holds one of our exports. Gives a function that checks that it is still ours."""
    others = sorted(
        name for name in out.names() if owned.intended_name(name) not in (LOCK, PLAN, WORK_FOLDER, *_HARMLESS)
    )
    if out.size(PLAN) is None:
        in_work = sorted(out.child(WORK_FOLDER).names())
        others += [f"{WORK_FOLDER}/{name}" for name in in_work if not owned.SPOOLED.fullmatch(name)]
        if others and out.size(PLAN) is None:  # another run may have begun just now
            raise InputError(f"{out} already holds {others[0]}. Give a new or empty folder.")
    try:
        with out.locked(LOCK, wait=False) as confirm:
            try:
                yield confirm
            finally:
                with suppress(OSError):  # the next run clears what is left
                    if finished := finished_manifest(out):
                        owned.clear_work(out, finished.tokenizer.files)
    except FolderBusyError:
        raise InputError(f"Another run is writing to {out}. Wait for it, or give another folder.") from None


def finished_manifest(out: OutputFolder) -> Manifest | None:
    """None also if the file of that name is not ours."""
    return manifest.decode_manifest(out.read(manifest.NAME) or b"", f"{out}/{manifest.NAME}")


def spooled(file: InputFile, work: OutputFolder, number: int) -> InputFile:
    """What can be read only once, as a file: workers, a second split and a resumed run all need to read it."""
    if file.fingerprint:
        return file
    name = f"input-{number}.partial"
    with file.open() as source, work.create(name) as copy:
        shutil.copyfileobj(source, copy)
        fingerprint = stream_hash(copy)
        work.commit(name, copy)
    stored = replace(work.as_input(name), name=file.name, fingerprint=fingerprint, listed=file.listed)
    return replace(stored, input_number=file.input_number, input_name=file.input_name)


def tokenizer_copy(tokenizer: Tokenizer) -> dict[str, bytes]:
    """Its files, by their names in an export."""
    return {f"{manifest.TOKENIZER_FOLDER}/{name}": data for name, data in tokenizer.source.files.items()}


class _Move(NamedTuple):
    source: str
    target: str
    sha256: str
    size: int | None  # known of the ids, which are too large to hash again


def _moves(results: Sequence[tuple[Task, Checkpoint]]) -> Iterator[tuple[Task, Written, list[_Move]]]:
    """Each shard's files. The ids go last, so that they never stand there without their index."""
    serial = count()
    digits = len(str(1 + max((task.group for task, _ in results), default=0)))  # as in dolma, so that names sort
    for task, result in results:
        shard_format = named_format(task.options.format)
        folder = PurePosixPath(task.split if task.options.validation and "{split}" not in shard_format.stem else "")
        group, main = str(task.group).zfill(digits), shard_format.writer.suffix
        for number, shard in enumerate(result.shards):
            stem = shard_format.stem.format(split=task.split, group=group, number=number, serial=next(serial))
            moves = []
            for suffix in sorted(shard.hashes, key=lambda suffix: (suffix == main, suffix)):
                apart = suffix == origins.SUFFIX and not shard_format.origins_beside
                target = str(folder / ("sources" if apart else "") / (stem + suffix))
                source = f"{WORK_FOLDER}/{task.name}/{unfinished(number, suffix)}"
                moves.append(_Move(source, target, shard.hashes[suffix], shard.bytes if suffix == main else None))
            yield task, shard, moves


def drop_damaged_work(out: OutputFolder, tasks: Sequence[Task]) -> None:
    """A task starts over if any file of its finished shards is gone or changed."""
    sizes = out.sizes()
    begun = [task for task in tasks if f"{WORK_FOLDER}/{task.name}/checkpoint" in sizes]
    states = {task.name: read_checkpoint(task) for task in begun}

    def is_whole(move: _Move) -> bool:
        if move.source in sizes:
            return out.digest(move.source) == move.sha256 if move.size is None else sizes[move.source] == move.size
        return move.target in sizes and out.digest(move.target) == move.sha256

    results = [(task, states.get(task.name, Checkpoint())) for task in tasks]
    for name in {task.name for task, _, moves in _moves(results) if not all(map(is_whole, moves))}:
        out.remove(f"{WORK_FOLDER}/{name}/checkpoint")


def move_into_place(
    out: OutputFolder, results: Sequence[tuple[Task, Checkpoint]], beside: Mapping[str, bytes]
) -> list[ShardRecord]:
    """The shards, and the files `beside` them. Can be repeated after an interruption."""
    shards, present = list(_moves(results)), out.sizes()
    wanted = digests_of(beside)
    wanted |= {move.target: move.sha256 for _, _, moves in shards for move in moves}
    arrived = {move.target for _, _, moves in shards for move in moves if move.source not in present}
    for name in (manifest.NAME, *wanted):
        if name in present and name not in arrived and out.digest(name) != wanted.get(name):
            raise InputError(
                f"{out} holds {name}, which this export did not write and would replace. "
                "Move it away, then run the same command again to resume."
            )
    owned.update_ledger(out, placed=wanted)
    for name, data in beside.items():
        out.write(name, data)
    records = []
    for task, shard, moves in shards:
        for move in moves:
            if move.source in present or move.target not in present:
                out.move(move.source, move.target)
        counts = {name: value for name, value in msgspec.structs.asdict(shard).items() if name != "hashes"}
        *others, ids = moves
        companions = {move.target: move.sha256 for move in others}
        records.append(ShardRecord(ids.target, sha256=ids.sha256, split=task.split, companions=companions, **counts))
    return records


def require_whole(finished: Manifest, out: OutputFolder) -> None:
    """Of a finished export: the shards by their sizes, and every other file by its hash."""
    sizes = out.sizes()
    hashes = {f"{manifest.TOKENIZER_FOLDER}/{name}": digest for name, digest in finished.tokenizer.files.items()}
    hashes |= {name: digest for shard in finished.shards for name, digest in shard.companions.items()}
    if template := finished.options.get("template"):
        hashes[manifest.TEMPLATE_NAME] = digest_of(template.encode())
    damaged = chain(
        (
            each.path
            for each in finished.shards
            if each.bytes != sizes.get(each.path) and each.bytes != out.size(each.path)
        ),
        (name for name, digest in hashes.items() if out.digest(name) != digest),
    )
    if name := next(damaged, None):
        raise InputError(
            f"{out} holds this export, but {name} is gone or changed. Delete {manifest.NAME} there and run this again "
            "to redo it, or give another folder."
        )
