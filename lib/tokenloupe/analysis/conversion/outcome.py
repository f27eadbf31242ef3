"""What a conversion found, and where its result is."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted


@dataclass
class Mismatch:
    """The smallest input found on which the result gives other ids than its source."""

    text: str
    source_ids: list[int] | None  # None if the text cannot be encoded
    result_ids: list[int] | None
    is_minimal: bool  # False if shrinking ran out of time


@dataclass
class ReaderCheck:
    """One reader of the result, set against the source."""

    reader: str
    texts: int = 0
    differing: int = 0
    reordered: int = 0  # of the differing texts, those with the same tokens in another order
    smallest: Mismatch | None = None

    @property
    def verdict(self) -> str:
        if self.smallest is None:
            return f"{self.reader}: the same ids on all {counted(self.texts, 'text')}."
        label = "Smallest input" if self.smallest.is_minimal else "Shrunk, until time ran out, to"
        share = "all" if self.reordered == self.differing else f"{self.reordered:,}"
        reordered = f", {share} with the same tokens in another order" if self.reordered else ""
        return (
            f"{self.reader}: other ids on {self.differing:,} of {counted(self.texts, 'text')}{reordered}. "
            f"{label}: {quoted(self.smallest.text, 200)}"
        )


@dataclass
class ConversionOutcome:
    """A tokenizer in another format, with its checks. `folder` is None if nothing was written."""

    source: str
    target: str
    files: dict[str, bytes] = field(repr=False)
    tokenizer: Tokenizer = field(repr=False)  # the result, as `-t DIR` loads it
    checked_by: str  # the target's own library, or tokenloupe where that is missing
    checks: list[ReaderCheck]
    not_carried: list[str]
    warnings: list[str]
    folder: Path | None = None

    @property
    def agree(self) -> bool:
        return not any(check.differing for check in self.checks)

    @property
    def smallest(self) -> Mismatch | None:
        return next((check.smallest for check in self.checks if check.smallest), None)

    @property
    def verdict(self) -> str:
        subject = f"{self.source} as {self.target}"
        if self.agree:
            return f"{subject} gives the same ids." + (f" Saved in {self.folder}" if self.folder else "")
        if self.folder:
            return f"{subject} gives other ids. Because of --force, it is saved in {self.folder}"
        return f"{subject} would give other ids, so nothing was written. To keep it anyway, use --force."

    def to_json(self) -> dict[str, Any]:
        """What `tokenloupe convert --json` prints."""
        return {
            "tokenizer": self.source,
            "to": self.target,
            "agree": self.agree,
            "folder": self.folder and str(self.folder),
            "files": list(self.files) if self.folder else [],
            "checked_by": self.checked_by,
            "checks": [asdict(check) for check in self.checks],
            "not_carried": self.not_carried,
            "warnings": self.warnings,
        }
