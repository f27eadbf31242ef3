"""What can spoil a fine-tuning example, and the count of it over an export."""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import cast

import msgspec
import numpy as np

from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.shards.columns import LOSS_MASK, TokenSequence
from tokenloupe.shards.manifest import ExampleCounts

PLACES_KEPT = 10
_WARNINGS_KEPT = 20
_OTHER_WARNINGS = "There are other warnings, of too many kinds to list."


@dataclass(slots=True, kw_only=True)
class ExampleFacts(Document):
    """An example's place, with what happened to it. It travels in the `parts` of the example's sequences."""

    length: int  # before any cut; of a pair, with its longer reply
    reply_ends: tuple[int, ...] = ()
    warnings: tuple[str, ...] = ()
    special_text: tuple[str, ...] = ()  # those of the warnings that are about special-token text
    cut: bool = False
    untrained: bool = False
    unended: bool = False

    def note_split(self, starts: Container[int]) -> None:
        """It goes on in other rows, from these tokens. Nothing predicts a row's first token, be it a reply's end."""
        self.cut = True
        self.unended |= any(end - 1 in starts for end in self.reply_ends)


def facts_of(sequence: TokenSequence) -> ExampleFacts:
    """Of a sequence that is an example, or a piece of one."""
    return cast(ExampleFacts, sequence.parts[0][0])


class ExampleTally(msgspec.Struct):
    """Of the sequences that were written, so it holds across a resume and under --max-tokens."""

    trained_tokens: int = 0
    examples: ExampleCounts = msgspec.field(default_factory=ExampleCounts)
    warnings: dict[str, tuple[int, str]] = {}  # each with its examples, and the place of the first

    def add(self, sequence: TokenSequence) -> None:
        self.trained_tokens += int(np.count_nonzero(sequence.columns[LOSS_MASK]))
        for facts, _, starts_here in sequence.parts:
            if starts_here and isinstance(facts, ExampleFacts):
                for risk in ExampleCounts.RISKS:
                    if getattr(facts, risk):
                        self._count(risk, 1, [facts.place])
                for warning in facts.warnings:
                    self._warn(warning, 1, facts.place)

    @classmethod
    def total(cls, tallies: Iterable["ExampleTally"]) -> "ExampleTally":
        total = cls()
        for each in tallies:
            total.trained_tokens += each.trained_tokens
            for risk, places in each.examples.places.items():
                total._count(risk, getattr(each.examples, risk), places)
            for warning, (count, place) in each.warnings.items():
                total._warn(warning, count, place)
        return total

    @property
    def notes(self) -> list[str]:
        return [
            f"In {counted(count, 'example')}, first at {place}: {warning}"
            for warning, (count, place) in self.warnings.items()
        ]

    def _count(self, risk: str, count: int, places: list[str]) -> None:
        setattr(self.examples, risk, getattr(self.examples, risk) + count)
        self.examples.places[risk] = [*self.examples.places.get(risk, []), *places][:PLACES_KEPT]

    def _warn(self, warning: str, count: int, place: str) -> None:
        if warning not in self.warnings and len(self.warnings) >= _WARNINGS_KEPT:
            warning = _OTHER_WARNINGS
        before, first = self.warnings.get(warning, (0, place))
        self.warnings[warning] = before + count, first
