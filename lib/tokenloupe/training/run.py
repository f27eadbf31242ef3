"""A training run from start to finish."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document, utf8_size
from tokenloupe.documents.options import ReadOptions
from tokenloupe.formats import build
from tokenloupe.training import byte_level, record, sentencepiece_models, words
from tokenloupe.training.boundaries import Cutter, Pretokenizer, cutter
from tokenloupe.training.corpus import Trained, TrainingText
from tokenloupe.training.notes import notes_on
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.record import TrainingRecord
from tokenloupe.training.sample import TrainingSample, take_sample
from tokenloupe.workspace.digests import digests_of, first_changed
from tokenloupe.workspace.paths import usable
from tokenloupe.workspace.result_folder import check_free, is_unfinished, save_folder

_TRAINERS: dict[str, Callable[[TrainingText, TrainOptions], Trained]] = {
    "bpe": byte_level.train,
    "wordpiece": words.train_wordpiece,
    "wordlevel": words.train_word_level,
}
_LIBRARIES = ("tokenloupe", "tokenizers", "sentencepiece", "regex")


@dataclass(frozen=True)
class TrainingRun:
    record: TrainingRecord
    tokenizer: Tokenizer
    sample: TrainingSample
    cut: Cutter


def run_training(
    documents: Iterable[Document],
    out: Path,
    options: TrainOptions,
    inputs: Sequence[str],
    reading: ReadOptions,
    pretokenizer: Pretokenizer | None = None,
    *,
    expected_corpus: str | None = None,
    on_stage: Callable[[str], object] = lambda stage: None,
) -> TrainingRun:
    """`inputs` and `reading` are only recorded. Whatever can be refused is, before a document is read."""
    options.check()
    cut = cutter(options, pretokenizer)
    pattern = byte_level.split_pattern(options) if options.model == "bpe" else None
    out = usable(out.expanduser())
    earlier = same_run_in(out, options)

    sample = take_sample(documents, options)
    if expected_corpus not in (None, sample.corpus_sha256):
        raise InputError("These documents are not those of the recorded run: the corpus hash differs.")
    if earlier and earlier.corpus_sha256 != sample.corpus_sha256:
        raise InputError(f"{out} already holds a tokenizer trained on other text. Give a new or empty folder.")
    on_stage(f"Training on {show_size(sample.bytes)}")
    trained, tokenizer = train_sample(sample, options, cut, name=os.fspath(out))

    def retrain(other: TrainOptions, keeps_boundaries: bool) -> int:
        on_stage("Finding out why the vocabulary is not full")
        other_cut = cut if keeps_boundaries else lambda text: [text.replace(options.delimiter or "", "")]
        return len(train_sample(sample, other, other_cut)[1].vocabulary)

    notes = [*notes_on(tokenizer, sample, options, retrain), *trained.notes]
    described = describe_run(tokenizer, trained.files, sample, options, inputs, reading, pattern=pattern, notes=notes)
    save_once(out, trained.files, described, earlier)
    return TrainingRun(described, tokenizer, sample, cut)


def train_sample(
    sample: TrainingSample, options: TrainOptions, cut: Cutter, name: str = ""
) -> tuple[Trained, Tokenizer]:
    """Trains on the sample, and loads the resulting files as a tokenizer."""
    trained = _TRAINERS.get(options.model, sentencepiece_models.train)(TrainingText(sample.texts, cut), options)
    return trained, build(Source(name, next(iter(trained.files)), trained.files))


def describe_run(
    tokenizer: Tokenizer,
    files: Mapping[str, bytes],
    sample: TrainingSample,
    options: TrainOptions,
    inputs: Sequence[str],
    reading: ReadOptions,
    *,
    pattern: str | None,
    notes: list[str],
) -> TrainingRecord:
    return TrainingRecord(
        vocab_size=len(tokenizer.vocabulary),
        options=options,
        pattern=pattern,
        inputs=sorted(inputs),
        reading=reading,
        corpus_sha256=sample.corpus_sha256,
        corpus_documents=sample.corpus_documents,
        corpus_bytes=sample.corpus_bytes,
        used_bytes=sample.bytes,
        held_out_bytes=sum(map(utf8_size, sample.held_out)),
        versions={name: version(name) for name in _LIBRARIES},
        files=digests_of(files),
        notes=notes,
    )


def save_once(out: Path, files: dict[str, bytes], described: TrainingRecord, earlier: TrainingRecord | None) -> None:
    """`earlier` is what `same_run_in` found there, which must have come to the same."""
    if not earlier:
        save_folder(out, files | {record.NAME: record.encode_record(described)})
    elif (earlier.files, earlier.corpus_sha256) != (described.files, described.corpus_sha256):
        raise InputError(f"{out} already holds a different tokenizer. Give a new or empty folder.")


def same_run_in(out: Path, options: TrainOptions) -> TrainingRecord | None:
    """None if the folder is free. A place that cannot take the result is refused now, not after the training."""
    finished = (out / record.NAME).is_file() and not is_unfinished(out)
    if finished and (earlier := record.read_record(out)).options == options:
        if name := first_changed(out, earlier.files):
            raise InputError(f"{out} holds this run, but {name} is gone or changed. Give a new or empty folder.")
        return earlier
    check_free(out)
    return None
