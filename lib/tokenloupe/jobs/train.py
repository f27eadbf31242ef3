"""The training job."""

from collections.abc import Callable, Iterator
from pathlib import Path

import msgspec

from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport
from tokenloupe.jobs.record import JobProgress
from tokenloupe.loading.spec import load_watched
from tokenloupe.training import quality
from tokenloupe.training.extend.report import Extension
from tokenloupe.training.extend.run import run_extension
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.quality import FileScore, Score
from tokenloupe.training.run import run_training
from tokenloupe.workspace import guards, paths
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
    files, read = find_inputs(request.inputs, guard=guard) if request.inputs else [], ReadReport()

    def documents() -> Iterator[Document]:
        total = sum(file.size for file in files)
        for document in read_inputs(files, request.reading, read):
            report(JobProgress("Reading", read.bytes_read, total))
            yield document

    def on_stage(stage: str) -> None:
        print(stage)
        report(JobProgress(stage))

    out, names = paths.saved_tokenizers() / request.name, [file.name for file in files]
    if guard:
        guards.require_inside(out)
    options, extension = request.options, None
    if options.base is not None:
        base = load_watched(options.base, guard=guard)
        result, extension = run_extension(base, documents(), out, options, names, request.reading, on_stage=on_stage)
    else:
        result = run_training(documents(), out, options, names, request.reading, on_stage=on_stage)
    print(f"{result.record.summary}, saved in {out}")
    write_atomically(folder / _HELD_OUT, msgspec.json.encode(quality.held_out_texts(result)))
    scores = quality.sweep(result, [] if extension else request.sweep, on_stage) if result.sample.held_out else []
    notes = list(filter(None, [*read.notes, read.skipped_summary]))
    file_scores = quality.file_scores(result)
    notes += filter(None, [quality.unscored_files_note(result, file_scores)])
    warnings = quality.loss_warnings(result, on_stage)
    return Result(request.name, result.record.files, scores, notes, warnings, file_scores, extension)


def held_out_texts(folder: Path) -> list[str]:
    return msgspec.json.decode((folder / _HELD_OUT).read_bytes(), type=list[str])
