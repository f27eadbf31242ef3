"""The training job."""

from collections.abc import Callable
from pathlib import Path

import msgspec

from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading
from tokenloupe.jobs.record import JobProgress
from tokenloupe.jobs.running import saved_folder
from tokenloupe.loading.spec import load_watched
from tokenloupe.training import quality
from tokenloupe.training.extend.report import Extension
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.quality import FileScore, Score
from tokenloupe.training.request import train_and_score
from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.guards import Guard

_HELD_OUT = "held-out.json"  # in the job's folder, so that a tokenizer that is shared carries none of the corpus


class Request(msgspec.Struct, frozen=True):
    name: str  # of its folder among the saved tokenizers
    inputs: list[str]
    reading: ReadOptions
    options: TrainOptions
    sweep: list[int]


class Result(msgspec.Struct):
    name: str
    files: dict[str, str]  # with their hashes, which tell it from a later tokenizer of that name
    scores: list[Score]  # by size, so its own is the last; none without held-out text
    reading_notes: list[str]
    warnings: list[str] = []
    file_scores: list[FileScore] = []
    extension: Extension | None = None  # with a base


def run(request: Request, folder: Path, report: Callable[[JobProgress], object], guard: Guard | None = None) -> Result:
    def progress(stage: str, done: int, total: int) -> None:
        if stage != "Reading":
            print(stage)
        report(JobProgress(stage, done, total))

    out, options = saved_folder(request.name, guard), request.options
    reading = Reading(find_inputs(request.inputs, guard=guard), request.reading, progress)
    base = None if options.base is None else load_watched(options.base, guard=guard)
    outcome = train_and_score(reading, out, options, [] if base else request.sweep, base)
    record = outcome.run.record
    print(f"{record.summary}, saved in {out}")
    write_atomically(folder / _HELD_OUT, msgspec.json.encode(quality.held_out_texts(outcome.run)))
    notes = [*reading.notes, *reading.warnings, *outcome.notes]
    return Result(
        request.name, record.files, outcome.scores, notes, outcome.warnings, outcome.file_scores, outcome.extension
    )


def held_out_texts(folder: Path) -> list[str]:
    return msgspec.json.decode((folder / _HELD_OUT).read_bytes(), type=list[str])
