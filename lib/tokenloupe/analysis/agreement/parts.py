"""One line of the checklist: a part of two tokenizers, and how it differs."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

FINDINGS_KEPT = 5  # of each part
Status = Literal["passed", "failed", "not checked"]
PARTS = ("vocabulary", "special tokens", "added tokens", "decoding", "chat template", "probes")


@dataclass(frozen=True)
class PartExample:
    """One example of a difference: what was asked, and each side's answer in a line."""

    subject: str
    ours: str
    theirs: str
    text: str | None = None  # a text whose tokens show it
    parse_special: bool = False  # for that text
    add_special: bool = False


@dataclass(frozen=True)
class PartCheck:
    """What comparing one part gave."""

    part: str
    status: Status
    summary: str
    checked: int = 0
    differing: int = 0
    examples: tuple[PartExample, ...] = ()

    @classmethod
    def of(cls, part: str, summary: str, checked: int, differing: int, examples: Iterable[PartExample]) -> "PartCheck":
        """It failed if anything differs."""
        kept = tuple(dict.fromkeys(examples))[:FINDINGS_KEPT]
        return cls(part, "failed" if differing else "passed", summary, checked, differing, kept)

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"examples": list(map(asdict, self.examples))}
