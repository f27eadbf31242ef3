"""pruning.json: how a pruned tokenizer was made. Equal runs write equal records."""

from pathlib import Path

import msgspec

from tokenloupe.documents.options import ReadOptions
from tokenloupe.training.prune.options import PruneOptions
from tokenloupe.workspace.stored import Upgrade, current_version, read_stored

UPGRADES: tuple[Upgrade, ...] = ()
NAME = "pruning.json"
ID_MAP = "id_map.json"


class PruningRecord(msgspec.Struct, kw_only=True):
    format_version: int = current_version(UPGRADES)
    vocab_size: int
    options: PruneOptions
    base: str  # the name of the tokenizer that was pruned
    base_sha256: str  # of its main file
    base_vocab_size: int
    inputs: list[str]
    reading: ReadOptions
    corpus_sha256: str
    corpus_documents: int
    corpus_bytes: int
    versions: dict[str, str]
    files: dict[str, str]  # name and SHA-256

    @property
    def summary(self) -> str:
        return f"{self.vocab_size:,} of the {self.base_vocab_size:,} tokens of {self.base}"


def read_pruning_record(folder: Path) -> PruningRecord:
    return read_stored(folder / NAME, PruningRecord, UPGRADES, damage="is not the record of a pruning: {}")
