"""A run as a user asks for it: kept under a name or in a folder, new or repeated, and scored."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.core.options import fields_of
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.reading import Reading
from tokenloupe.loading import catalog
from tokenloupe.loading.spec import load_watched
from tokenloupe.training import quality
from tokenloupe.training.boundaries import Pretokenizer
from tokenloupe.training.extend.report import Extension
from tokenloupe.training.extend.run import run_extension
from tokenloupe.training.options import TrainOptions, TrainRunOptions
from tokenloupe.training.record import TrainingRecord, read_record
from tokenloupe.training.run import TrainingRun, run_training
from tokenloupe.workspace.result_folder import result_folder


@dataclass
class TrainingOutcome:
    folder: Path
    run: TrainingRun
    scores: list[quality.Score]  # on held-out text, by size
    notes: list[str]
    warnings: list[str]
    file_scores: list[quality.FileScore] = field(default_factory=list)  # on held-out text, at the size reached
    extension: Extension | None = None  # with a base

    def to_json(self) -> dict[str, object]:
        record = self.run.record
        facts = {name: getattr(record, name) for name in ("vocab_size", "used_bytes", "corpus_bytes", "notes")}
        facts |= self.extension.to_json() if self.extension else {}
        held_out = [each._asdict() for each in self.scores]
        scores = {"held_out": held_out, "held_out_by_file": [each._asdict() for each in self.file_scores]}
        return {"path": str(self.folder), **facts, "files": list(record.files), **scores}


def train_as_asked(
    reading: Reading,
    options: TrainOptions,
    asked: TrainRunOptions,
    pretokenizer: Pretokenizer | None,
    base: Tokenizer | None = None,
) -> TrainingOutcome:
    """`base` is the tokenizer that `options.base` names, if it has been loaded."""
    folder, earlier = result_folder(asked.out, asked.name, catalog.entries()), None
    if asked.repeat:
        earlier = _recorded(Path(asked.repeat), options)
        options, reading.options = earlier.options, earlier.reading
        # Inputs given now win, since files get moved. A folder was recorded as its files, with any passed over.
        if earlier.inputs and not reading.files:
            reading.files = [replace(file, listed=True) for file in find_inputs(earlier.inputs)]
    options.check()
    if asked.sweep and options.base is not None:
        raise InputError("--sweep cannot go with --base, whose result has a curve of gain against size. Leave it out.")
    if asked.sweep and not options.held_out:
        raise InputError("--sweep needs text to judge by. Add --held-out 0.05.")
    if options.base is not None:
        base = base or load_watched(options.base, progress=reading.progress)
    outcome = train_and_score(reading, folder, options, asked.sweep, base, pretokenizer, earlier)
    outcome.notes[:0] = outcome.run.record.notes
    outcome.warnings += base.named_warnings() if base else []
    if unscored := sorted(set(asked.sweep) - {each.vocab_size for each in outcome.scores}):
        sizes = ", ".join(map(str, unscored))
        outcome.notes.append(f"Not scored: {sizes}. A sweep goes from the model's minimum to the size reached.")
    if earlier and earlier.files != outcome.run.record.files:
        versions = ", ".join(f"{name} {version}" for name, version in earlier.versions.items())
        outcome.warnings.append(f"The files differ from those of the recorded run, which used {versions}.")
    return outcome


def train_and_score(
    reading: Reading,
    folder: Path,
    options: TrainOptions,
    sweep: Sequence[int],
    base: Tokenizer | None = None,
    pretokenizer: Pretokenizer | None = None,
    repeated: TrainingRecord | None = None,
) -> TrainingOutcome:
    """With a `base` it extends that. The outcome's notes are those on the scores; the record has the run's own."""

    def on_stage(stage: str) -> None:  # the trainers do not say how far they are
        reading.progress(stage, 0, 0)

    documents, names, extension = reading.documents(), [file.name for file in reading.files], None
    if base:
        run, extension = run_extension(
            base, documents, folder, options, names, reading.options, repeated=repeated, on_stage=on_stage
        )
    else:
        corpus = repeated.corpus_sha256 if repeated else None
        run = run_training(
            documents, folder, options, names, reading.options, pretokenizer, expected_corpus=corpus, on_stage=on_stage
        )
    scores = quality.sweep(run, list(sweep), on_stage) if run.sample.held_out else []
    warnings, file_scores = quality.loss_warnings(run, on_stage), quality.file_scores(run)
    notes = list(filter(None, [quality.unscored_files_note(run, file_scores)]))
    return TrainingOutcome(folder, run, scores, notes, warnings, file_scores, extension)


def _recorded(folder: Path, given: TrainOptions) -> TrainingRecord:
    earlier, defaults = read_record(folder), TrainOptions(pretokenizer=given.pretokenizer)
    if bool(earlier.options.pretokenizer) != bool(given.pretokenizer):  # a record never gets to name code to run
        raise InputError(f"Give --pretokenizer as the recorded run did: {earlier.options.pretokenizer or 'none'}.")
    for name, option in fields_of(TrainOptions).items():
        if getattr(given, name) not in (getattr(defaults, name), getattr(earlier.options, name)):
            raise InputError(f"--repeat takes every option from the record. Leave out {option.flags[0]}.")
    return earlier
