"""What lies behind the figures, as the rows that `--table` prints, Python returns and the charts draw."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenloupe.analysis.corpora.comparison import Comparison, MetricRow
from tokenloupe.analysis.corpora.costly_documents import CostlyDocument
from tokenloupe.analysis.corpora.groups import Group, shown_name
from tokenloupe.analysis.corpora.ledger import DETAILED_GROUPS, SHARED_SHELF
from tokenloupe.analysis.corpora.metrics import RATE_BYTES, Usage
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

WORDS_LISTED = 25
PERCENTILES = {"min": 0, "p5": 5, "p25": 25, "p50": 50, "p75": 75, "p95": 95, "max": 100}
_PAIR = ("tokens", "against_tokens", "extra_tokens")
# For the tables that can be empty.
COLUMNS = {
    "documents": ("tokenizer", "against", "source", "id", "line", "characters", *_PAIR, "text"),
    "words": ("tokenizer", "against", "word", "occurrences", *_PAIR, "complete"),
    "changes": (
        "tokenizer",
        "harm",
        "share",
        "before",
        "after",
        "source",
        "id",
        "line",
        "text_line",
        "offset",
        "place",
    ),
}


@dataclass(frozen=True)
class Details:
    """For the group with this `number`, or for all the text."""

    comparison: Comparison
    number: int | None = None

    def spread(self) -> list[MetricRow]:
        """Percentiles of the documents' tokens for 1,000 bytes."""
        return [
            {"tokenizer": name, "documents": int(usage.rates.counts.sum())}
            | {key: usage.rates.percentile(percent) for key, percent in PERCENTILES.items()}
            | {"flagged": usage.harms_text}
            for name, usage in zip(self._names, self._usages, strict=True)
        ]

    def sizes(self) -> list[MetricRow]:
        """Cost against the size of the vocabulary."""
        return [
            {
                "tokenizer": tokenizer.name,
                "vocabulary_size": len(tokenizer.vocabulary),
                "tokens": usage["tokens"],
                "tokens_per_1000_bytes": RATE_BYTES * usage["tokens"] / usage["bytes"] if usage["bytes"] else None,
                "flagged": usage.harms_text,
            }
            for tokenizer, usage in zip(self.comparison.tokenizers, self._usages, strict=True)
        ]

    def costly_documents(self, place: int, against: int) -> list[CostlyDocument]:
        return self.comparison.ledger.documents.most(self._shelf, place, against)

    def documents(self, place: int, against: int) -> list[MetricRow]:
        """Those that cost tokenizer `place` the most tokens more than `against`."""
        rows = []
        for each in self.costly_documents(place, against):
            start = each.document
            where = (start.source, start.id, start.line, each.characters)
            values = (self._names[place], self._names[against], *where, *_pair(each.tokens, place, against), start.text)
            rows.append(dict(zip(COLUMNS["documents"], values, strict=True)))
        return rows

    def words(self, place: int, against: int) -> list[MetricRow]:
        """The same for words, with all their occurrences added up."""
        rows = []
        for word in self.comparison.ledger.words.most(self._shelf, place, against, WORDS_LISTED):
            counts = (word.occurrences, *_pair(word.tokens, place, against))
            values = (self._names[place], self._names[against], word.text, *counts, word.is_complete)
            rows.append(dict(zip(COLUMNS["words"], values, strict=True)))
        return rows

    def changes(self, place: int) -> list[MetricRow]:
        """An example of changed text and one of lost text. For all the text, from the group with the most of it."""
        ledger, usage, rows = self.comparison.ledger, self._usages[place], []
        for harm in ("changed", "lost"):
            if usage[harm]:
                amounts = [usages[place][harm] for usages in self.comparison.groups.values()]
                example = ledger.examples[self._shelf or ledger.shelves[amounts.index(max(amounts))], place, harm]
                values = (self._names[place], harm, usage[harm] / usage["bytes"], *example, example.place)
                rows.append(dict(zip(COLUMNS["changes"], values, strict=True)))
        return rows

    @property
    def _names(self) -> list[str]:
        return [tokenizer.name for tokenizer in self.comparison.tokenizers]

    @property
    def _group(self) -> Group:
        return list(self.comparison.groups)[self.number or 0]

    @property
    def _usages(self) -> list[Usage]:
        return self.comparison.totals if self.number is None else self.comparison.groups[self._group]

    @property
    def _shelf(self) -> int | None:
        shelf = None if self.number is None else self.comparison.ledger.shelves[self.number]
        if shelf == SHARED_SHELF:
            raise InputError(
                f"Words, documents and examples are kept for the first {DETAILED_GROUPS} groups, and "
                f"{quoted(shown_name(self._group))} is not among them. Compare again, and name it with --group."
            )
        return shelf


def _pair(tokens: Sequence[int], place: int, against: int) -> tuple[int, int, int]:
    return tokens[place], tokens[against], tokens[place] - tokens[against]
