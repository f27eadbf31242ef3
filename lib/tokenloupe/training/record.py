"""training.json: how a tokenizer was made, so that the run can be repeated. Equal runs write equal records."""

from pathlib import Path

import msgspec

from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.documents.options import ReadOptions
from tokenloupe.training.options import EXTENDING, TrainOptions
from tokenloupe.workspace.stored import Upgrade, current_version, encode_stored, read_stored

UPGRADES: tuple[Upgrade, ...] = ()
FORMAT_VERSION = current_version(UPGRADES)
NAME = "training.json"


class BaseRecord(msgspec.Struct):
    """The tokenizer that a run extended."""

    sha256: str  # of its files
    algorithm: str
    added: int


class TrainingRecord(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    vocab_size: int  # reached
    options: TrainOptions
    pattern: str | None  # of a byte-level BPE, as tiktoken takes it
    inputs: list[str]
    reading: ReadOptions
    corpus_sha256: str
    corpus_documents: int
    corpus_bytes: int
    used_bytes: int
    held_out_bytes: int
    versions: dict[str, str]
    files: dict[str, str]  # name and SHA-256
    notes: list[str]
    base: BaseRecord | None = None

    @property
    def summary(self) -> str:
        used = "all" if self.used_bytes == self.corpus_bytes else show_size(self.used_bytes)
        corpus = f"{show_size(self.corpus_bytes)} in {counted(self.corpus_documents, 'document')}"
        if self.base:
            learned = f", learned from {used} of {corpus}" if self.options.add else ""
            added = f"{self.base.added:,} added to {self.options.base}"
            return f"{counted(self.vocab_size, 'token')} of {self.base.algorithm}: {added}{learned}"
        return f"{counted(self.vocab_size, 'token')} of {self.options.model}, trained on {used} of {corpus}"


def encode_record(record: TrainingRecord) -> bytes:
    """A run without a base writes no word of one, since earlier releases refuse options that they do not know."""
    fields = msgspec.to_builtins(record)
    if record.base is None:
        del fields["base"]
        fields["options"] = {name: value for name, value in fields["options"].items() if name not in EXTENDING}
    return encode_stored(fields)


def read_record(folder: Path) -> TrainingRecord:
    path = folder if folder.name == NAME else folder / NAME
    return read_stored(path, TrainingRecord, UPGRADES, damage="is not the record of a training run: {}")
