"""Checking a tokenizer against another side, document by document."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tokenloupe.analysis.agreement.inputs import HARD_CASES_SOURCE
from tokenloupe.analysis.agreement.parts import PartCheck
from tokenloupe.analysis.agreement.shrink import shrink
from tokenloupe.analysis.agreement.sides import IdList, Side, TokenizerSide
from tokenloupe.analysis.agreement.stages import Diagnosis, diagnose
from tokenloupe.core.blocks import listed_ids
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document, batched
from tokenloupe.engines.bulk import IdArray, place_of
from tokenloupe.engines.losses import Losses, LossFinder

EXAMPLES_KEPT = 3  # of each cause
SHRINK_SECONDS = 5  # for each example
_BATCH_BYTES = 2_000_000


@dataclass
class Difference:
    """A document on which the two sides give different ids."""

    id: str
    source: str
    line: int
    offset: int  # in UTF-8 bytes of the document: where the first differing token starts
    stage: str
    text: str = field(repr=False)
    minimal: str | None  # None where the other side cannot encode another text
    is_minimal: bool  # False if shrinking ran out of time
    ours: IdList  # of the minimal text if there is one, else of the document
    theirs: IdList | None
    document_ids: tuple[IdList, IdList | None] = field(repr=False)  # ours and theirs, before shrinking

    @property
    def place(self) -> str:
        named = f" (id {self.id})" if self.id != f"{self.source}:{self.line}" else ""
        return f"{self.source}, line {self.line:,}{named}, byte {self.offset:,}"

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("text", "document_ids")}


@dataclass
class Cause:
    """The differing documents that are put down to one stage of tokenizing, with examples."""

    stage: str
    documents: int = 0
    examples: list[Difference] = field(default_factory=list)


@dataclass
class Agreement:
    """The result of a check: how many documents were checked, and why some differ."""

    documents: int = 0
    causes: list[Cause] = field(default_factory=list)  # in order of first appearance
    warnings: tuple[str, ...] = ()  # the text that the first side loses, which equal ids say nothing about
    checklist: tuple[PartCheck, ...] = ()
    strict: bool = False  # whether a failure on the checklist is a disagreement

    @property
    def differing(self) -> int:
        return sum(cause.documents for cause in self.causes)

    @property
    def agree(self) -> bool:
        return not (self.causes or (self.strict and self.failed_parts))

    @property
    def failed_parts(self) -> list[str]:
        return [each.part for each in self.checklist if each.failed]

    @property
    def first(self) -> Difference | None:
        return self.causes[0].examples[0] if self.causes else None

    def to_json(self) -> dict[str, Any]:
        """What `tokenloupe agree --json` prints."""
        return {
            "agree": self.agree,
            "documents": self.documents,
            "differing": self.differing,
            "first": self.first and self.first.to_json(),
            "causes": [
                vars(cause) | {"examples": [each.to_json() for each in cause.examples]} for cause in self.causes
            ],
            "strict": self.strict,
            "checklist": [each.to_json() for each in self.checklist],
        }

    def verdict(self, one: str, other: str) -> str:
        outcome = (
            f"differ on {self.differing:,} of" if self.causes else "agree on all" if self.documents > 1 else "agree on"
        )
        return f"{one} and {other} {outcome} {counted(self.documents, 'document')}."

    def checklist_verdict(self) -> str:
        """What the checklist adds to the `verdict`."""
        unchecked = sum(each.status == "not checked" for each in self.checklist)
        rest = f"{unchecked} of {counted(len(self.checklist), 'part')} could not be checked." if unchecked else ""
        if not self.failed_parts:
            return rest or "Every part is the same."
        *others, last = self.failed_parts
        parts = f"{', '.join(others)} and {last}" if others else last
        return f"The two differ in {parts}. {rest}".rstrip()


class Checker:
    """Compares a tokenizer's ids with another side's, and groups the differences by cause."""

    def __init__(
        self, tokenizer: Tokenizer, other: Side, *, parse_special: bool = False, add_special: bool = False
    ) -> None:
        self._switches = {"parse_special": parse_special, "add_special": add_special}
        self._own, self._other = TokenizerSide(tokenizer, **self._switches), other
        self._finder = LossFinder(tokenizer, parse_special=parse_special)

    def check(self, documents: Iterable[Document], batch_bytes: int = _BATCH_BYTES) -> Agreement:
        result, losses = Agreement(), Losses()
        causes: dict[str, Cause] = {}
        for batch in batched(documents, batch_bytes):
            result.documents += len(batch)
            for document, ours, theirs in self._differing(batch, losses):
                found = self._diagnose(document.text, ours, theirs)
                cause = causes.setdefault(found.stage, Cause(found.stage))
                cause.documents += 1
                if cause.documents <= EXAMPLES_KEPT:
                    example = self._example(document, found, ours, theirs)
                    if example.minimal is None or example.minimal not in [each.minimal for each in cause.examples]:
                        cause.examples.append(example)
        if not result.documents:
            raise InputError("There are no documents to check, so nothing would be proved.")
        result.causes = list(causes.values())
        result.warnings = tuple(losses.warnings(self._own.tokenizer.name))
        return result

    def _note_loss(self, document: Document, ids: IdArray, losses: Losses) -> None:
        if self._finder.is_lossless or document.source == HARD_CASES_SOURCE:  # those are made to be lost
            return
        # The unknown token may double as BOS or EOS, so ids with added tokens do not tell.
        has_unknown = None if self._switches["add_special"] else self._finder.has_unknown(ids.data)
        if self._finder.loses(document.text, has_unknown):
            self._finder.note(losses, document.text, place_of(document))

    def _differing(self, batch: list[Document], losses: Losses) -> list[tuple[Document, IdList, IdList | None]]:
        """With our ids and theirs."""
        arrays = self._own.arrays(batch)
        for document, ids in zip(batch, arrays, strict=True):
            self._note_loss(document, ids, losses)
        if isinstance(self._other, TokenizerSide):  # arrays leave its engine more memory than lists
            rows = zip(batch, arrays, self._other.arrays(batch), strict=True)
            return [(each, listed_ids(a), listed_ids(b)) for each, a, b in rows if not np.array_equal(a, b)]
        own = list(map(listed_ids, arrays))
        return [row for row in zip(batch, own, self._other.ids(batch, own), strict=True) if row[1] != row[2]]

    def _diagnose(self, text: str, ours: IdList, theirs: IdList | None) -> Diagnosis:
        parse_special = self._switches["parse_special"]
        return diagnose(text, self._own.tokenizer, ours, self._other.tokenizer, theirs, parse_special=parse_special)

    def _start_of(self, token: int, text: str) -> tuple[int, int]:
        """In bytes, and in characters."""
        split = self._own.tokenizer.split(text, **self._switches)
        offset = int(split.starts[token]) if token < len(split) else len(split.data)
        return offset, len(split.data[:offset].decode(errors="ignore"))

    def _example(self, document: Document, found: Diagnosis, ours: IdList, theirs: IdList | None) -> Difference:
        offset, around = self._start_of(found.place, document.text)
        place = (document.id, document.source, document.line, offset)
        whole = Difference(*place, found.stage, document.text, None, False, ours, theirs, (ours, theirs))
        if not self._other.takes_any_text:
            return whole

        def still_shows(text: str) -> bool:
            candidate = [replace(document, text=text)]
            try:
                [ours] = self._own.ids(candidate)
                [theirs] = self._other.ids(candidate, [ours])
            except InputError:  # a program may refuse a text that we made up, such as an empty one
                return False
            if shows := ours != theirs and self._diagnose(text, ours, theirs).stage == found.stage:
                whole.ours, whole.theirs = ours, theirs
            return shows

        whole.minimal, whole.is_minimal = shrink(document.text, around, still_shows, SHRINK_SECONDS)
        return whole
