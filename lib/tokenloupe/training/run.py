"""A training run from start to finish."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from tokenloupe.atomic import write_atomically
from tokenloupe.documents.document import Document, utf8_size
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions, take_read_options
from tokenloupe.documents.reader import read_logged
from tokenloupe.engines.formats import build
from tokenloupe.engines.source import Source
from tokenloupe.engines.tokenizer import Tokenizer
from tokenloupe.errors import InputError
from tokenloupe.sizes import parse_size
from tokenloupe.training import byte_level, record, sentencepiece_models, words
from tokenloupe.training.boundaries import Cutter, Pretokenizer, cutter, describe_encoding
from tokenloupe.training.corpus import Trained, TrainingText
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.record import Record
from tokenloupe.training.sample import Sample, take_sample

PathLike = str | os.PathLike[str]

_TRAINERS: dict[str, Callable[[TrainingText, TrainOptions], Trained]] = {
    "bpe": byte_level.train,
    "wordpiece": words.train_wordpiece,
    "wordlevel": words.train_word_level,
}
_LIBRARIES = ("tokenloupe", "tokenizers", "sentencepiece", "regex")


@dataclass(frozen=True)
class Result:
    record: Record
    tokenizer: Tokenizer
    sample: Sample
    cut: Cutter


def train(
    inputs: PathLike | Sequence[PathLike], out: PathLike, *, pretokenizer: Pretokenizer | None = None, **options: Any
) -> Tokenizer:
    """Train a tokenizer, save it in the new folder `out`, and give it.

        train("corpus/*.jsonl", "my-bpe", model="bpe", vocab_size=16_000)

    `pretokenizer(text)` gives pieces that join back to the text; no learned token crosses from one to the next.
    `options` are those of `tokenloupe train` and `read_documents`, with `input_format` for the latter's `format`.
    """
    reading = take_read_options(options)
    if "sample_size" in options:
        options["sample_size"] = parse_size(options["sample_size"])
    if pretokenizer is not None:
        options["pretokenizer"] = (
            f"{getattr(pretokenizer, '__module__', '')}:{getattr(pretokenizer, '__name__', 'function')}"
        )
    try:
        checked = msgspec.convert(options, TrainOptions)
    except msgspec.ValidationError as error:
        raise InputError(f"Bad training option: {error}") from None
    checked.check()
    files = find_inputs([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    names = [file.name for file in files]
    return run_training(read_logged(files, reading), Path(out), checked, names, reading, pretokenizer).tokenizer


def run_training(
    documents: Iterable[Document],
    out: Path,
    options: TrainOptions,
    inputs: Sequence[str],
    reading: ReadOptions,
    pretokenizer: Pretokenizer | None = None,
    *,
    expected_corpus: str | None = None,
    on_sampled: Callable[[Sample], object] = lambda sample: None,
) -> Result:
    """`inputs` and `reading` are only recorded. Whatever can be refused is, before a document is read."""
    options.check()
    cut = cutter(options, pretokenizer)
    pattern = byte_level.split_pattern(options) if options.model == "bpe" else None
    out = out.expanduser()
    taken = out.exists() and (not out.is_dir() or any(out.iterdir()))
    if taken and not ((out / record.NAME).is_file() and record.read_record(out).options == options):
        raise InputError(f"{out} already holds something else. Give a new or empty folder.")

    sample = take_sample(documents, options)
    if expected_corpus not in (None, sample.corpus_sha256):
        raise InputError("These documents are not those of the recorded run: the corpus hash differs.")
    on_sampled(sample)
    trained, tokenizer = train_sample(sample, options, cut, name=os.fspath(out))
    size = len(tokenizer.vocabulary)
    short = f"The vocabulary reached {size:,} of the {options.vocab_size:,} tokens asked for, for lack of text."
    described = Record(
        vocab_size=size,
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
        files={name: hashlib.sha256(data).hexdigest() for name, data in trained.files.items()},
        notes=[*[short] * (size < options.vocab_size), *filter(None, [describe_encoding(options)]), *trained.notes],
    )
    if not taken:
        _save(out, trained.files | {record.NAME: msgspec.json.format(msgspec.json.encode(described)) + b"\n"})
    elif record.read_record(out).files != described.files:
        raise InputError(f"{out} already holds a tokenizer trained on other text. Give a new or empty folder.")
    return Result(described, tokenizer, sample, cut)


def train_sample(sample: Sample, options: TrainOptions, cut: Cutter, name: str = "") -> tuple[Trained, Tokenizer]:
    trained = _TRAINERS.get(options.model, sentencepiece_models.train)(TrainingText(sample.texts, cut), options)
    return trained, build(Source(name, next(iter(trained.files)), trained.files))


def _save(out: Path, files: dict[str, bytes]) -> None:
    """The folder appears whole, or not at all."""
    out = out.resolve()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        holder = Path(tempfile.mkdtemp(prefix=".training-", dir=out.parent))
        try:
            (holder / out.name).mkdir()
            for name, data in files.items():
                write_atomically(holder / out.name / name, data)
            if out.is_dir():
                out.rmdir()  # empty; Windows will not rename onto it
            (holder / out.name).rename(out)
        finally:
            shutil.rmtree(holder, ignore_errors=True)
    except OSError as error:
        raise InputError(f"Cannot save the tokenizer in {out}: {error.strerror}.") from None
