"""Which files in an export's folder we wrote. No other file is ever replaced or removed."""

import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

import msgspec

from tokenloupe.shards import manifest
from tokenloupe.shards.manifest import TOKENIZER_FOLDER, WORK_FOLDER
from tokenloupe.shards.output import OutputFolder

LOCK, PLAN, LEDGER = ".export-lock", ".export-plan", ".export-ledger"
SPOOLED = re.compile(r"input-\d+\.partial")
_WORK = re.compile(rf"began|{SPOOLED.pattern}|[0-9a-f]{{24}}/(checkpoint|progress|lock|\d+\.[\w.]+\.partial)")
_HALF_WRITTEN = re.compile(r"(^|/)\.([^/]+)\.\d+\.partial$")  # what a kill leaves of an atomic write


class PlannedInput(msgspec.Struct, frozen=True):
    name: str  # as it was first spelled, which is how the indexes name it
    place: str  # a hash of where it really lies
    fingerprint: str
    planned_fingerprint: str  # an earlier release may have known less of it
    listed: bool
    input_name: str = ""  # of the folder or glob, as it was first spelled


class ExportLedger(msgspec.Struct):
    """What the plan was made from, and what was written for it. The first release kept none."""

    inputs: list[PlannedInput] = []
    tokenizer_name: str = ""
    settings: str = ""  # a hash of the options and the tokenizer
    tokenizer_files: list[str] = []  # in the work folder
    placed: dict[str, str] = {}  # while files are moved into place: each path, and its SHA-256


def read_ledger(out: OutputFolder) -> ExportLedger:
    try:
        return msgspec.json.decode(out.read(LEDGER) or b"{}", type=ExportLedger)
    except (ValueError, RecursionError):
        return ExportLedger()


def update_ledger(out: OutputFolder, **changes: object) -> None:
    if (changed := msgspec.structs.replace(ledger := read_ledger(out), **changes)) != ledger:
        out.write(LEDGER, msgspec.json.encode(changed))


def intended_name(name: str) -> str:
    """`.manifest.json.41.partial` was to become `manifest.json`."""
    return _HALF_WRITTEN.sub(r"\1\2", name)


def clear_work(out: OutputFolder, tokenizer_files: Iterable[str]) -> None:
    """Once the export is finished."""
    copies = {f"{TOKENIZER_FOLDER}/{name}" for name in (*tokenizer_files, *read_ledger(out).tokenizer_files)}
    ours = {PLAN, LEDGER, manifest.NAME, manifest.TEMPLATE_NAME, *copies}
    litter = []
    for name in out.sizes():
        meant = intended_name(name)
        if name.startswith(f"{WORK_FOLDER}/"):
            if (inner := meant.removeprefix(f"{WORK_FOLDER}/")) in copies or _WORK.fullmatch(inner):
                litter.append(name)
        elif meant != name and meant in ours:
            litter.append(name)
    _remove(out, litter)
    for name in out.child(WORK_FOLDER).names():  # left empty by a kill
        if name == TOKENIZER_FOLDER or _WORK.fullmatch(f"{name}/lock"):
            out.remove_if_empty(f"{WORK_FOLDER}/{name}")
    out.remove_if_empty(WORK_FOLDER)
    update_ledger(out, placed={})


def drop_other_work(out: OutputFolder, kept_tasks: Collection[str]) -> None:
    """When the plan changes: the work of tasks that it no longer has, and what the old plan had put in place."""
    stale = [name for name in out.child(WORK_FOLDER).sizes() if "/" in name and name.split("/")[0] not in kept_tasks]
    _remove(out, [f"{WORK_FOLDER}/{name}" for name in stale if _WORK.fullmatch(intended_name(name))])
    present, placed = out.sizes(), read_ledger(out).placed
    _remove(out, [name for name, digest in placed.items() if name in present and out.digest(name) == digest])
    update_ledger(out, placed={})


def _remove(out: OutputFolder, names: Collection[str]) -> None:
    for name in names:
        out.remove(name)
    folders = {str(folder) for name in names for folder in PurePosixPath(name).parents[:-1]}
    for folder in sorted(folders, reverse=True):
        out.remove_if_empty(folder)
