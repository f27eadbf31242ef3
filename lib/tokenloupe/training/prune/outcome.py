"""What a pruning run gives."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.training.gain import Gain, total
from tokenloupe.training.prune.record import PruningRecord


class SizeCost(NamedTuple):
    """The tokens that a sample of the corpus takes at one size."""

    vocab_size: int
    tokens: int
    extra_share: float  # over those at the full size


class RemovedToken(NamedTuple):
    old_id: int
    token: str  # as its file spelled it
    uses: int  # in the corpus


@dataclass
class PruneOutcome:
    folder: Path
    tokenizer: Tokenizer
    record: PruningRecord
    id_map: list[int]  # the old id of each new one
    minimum: int  # the smallest size that it can be pruned to
    gains: list[Gain]  # for each input file
    curve: list[SizeCost]  # by size, from the minimum to the full vocabulary
    removed: list[RemovedToken]  # all of them, the most used first
    notes: list[str]
    warnings: list[str]
    reference_changed_share: float  # of the tokens of an English text

    def to_json(self) -> dict[str, object]:
        whole = total(self.gains)
        return {
            "path": str(self.folder),
            "vocab_size": self.record.vocab_size,
            "base_vocab_size": self.record.base_vocab_size,
            "minimum": self.minimum,
            "removed": len(self.removed),
            "before": whole.before,
            "after": whole.after,
            "gains": [row._asdict() for row in self.gains],
            "reference_changed_share": self.reference_changed_share,
            "curve": [point._asdict() for point in self.curve],
            "files": list(self.record.files),
            "notes": self.notes,
            "warnings": self.warnings,
        }
