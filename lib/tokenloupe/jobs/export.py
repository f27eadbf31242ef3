"""The export job."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from tokenloupe.core.addresses import is_url
from tokenloupe.core.wording import counted
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading
from tokenloupe.jobs.record import JobProgress
from tokenloupe.jobs.running import as_progress
from tokenloupe.loading.spec import load_watched
from tokenloupe.shards.export.chat_options import is_template_text
from tokenloupe.shards.export.options import ExportOptions, WorkerOptions
from tokenloupe.shards.export.request import export_as_asked
from tokenloupe.shards.export.summary import WITH_PADDING, summary, warnings
from tokenloupe.shards.manifest import NAME, Manifest
from tokenloupe.shards.stored_files import path_of
from tokenloupe.workspace import guards
from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.guards import Guard
from tokenloupe.workspace.stored import encode_stored

_STORED_AS_ASKED = ("format", "shuffle", "seed", "validation", "sequence_length", "pack", "bos_id", "eos_id")


class Request(msgspec.Struct, frozen=True):
    tokenizer: str
    inputs: list[str]
    reading: ReadOptions
    options: ExportOptions
    out: str | None = None  # in the job's own folder by default
    processes: int = 1


class Result(msgspec.Struct):
    out: str  # from the job's folder, so that a workspace can be moved
    summary: str
    digest: str = ""  # of its files, which tells it from a later export to that folder. Earlier releases kept none

    def is_of(self, manifest: Manifest, request: dict[str, Any]) -> bool:
        """Whether the manifest is that of the export which this job made."""
        if self.digest:
            return self.digest == _digest(manifest)
        asked = {name: value for name, value in request.get("options", {}).items() if name in _STORED_AS_ASKED}
        as_released = summary(manifest).replace(WITH_PADDING, "")
        return self.summary == as_released and asked.items() <= manifest.options.items()


def _digest(manifest: Manifest) -> str:
    return hashlib.sha256(repr([(shard.sha256, shard.companions) for shard in manifest.shards]).encode()).hexdigest()


def run(request: Request, folder: Path, report: Callable[[JobProgress], object], guard: Guard | None = None) -> Result:
    out = str(path_of(request.out).absolute()) if request.out else "shards"
    target = path_of(out) if is_url(out) else folder / out
    if guard:
        guards.require_inside(target)
        if (template := request.options.template) and (os.path.lexists(template) or not is_template_text(template)):
            guard(Path(template))
    report(JobProgress("Loading the tokenizer"))
    tokenizer, files = load_watched(request.tokenizer, guard=guard), find_inputs(request.inputs, guard=guard)
    print(f"Exporting {counted(len(files), 'file')} with {tokenizer.name} to {target}")
    reading, workers = Reading(files, request.reading, as_progress(report)), WorkerOptions(processes=request.processes)
    manifest = export_as_asked(tokenizer, reading, str(target), request.options, workers)
    if is_url(out):  # so that the job can be shown without a request
        write_atomically(folder / NAME, encode_stored(manifest))
    print(*warnings(manifest), f"{summary(manifest)}, encoded by {manifest.engine}", sep="\n")
    return Result(out, summary(manifest), _digest(manifest))
