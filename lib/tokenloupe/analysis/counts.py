"""Totals and length percentiles of a corpus, in memory that does not grow with it."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from tokenloupe.analysis.lengths import Measured
from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.records import as_text

MAX_FIELD_VALUES = 100_000


@dataclass(slots=True)
class Tally:
    """Documents by their length in tokens. N tokens make at most √(2N) different lengths, so it is small and exact."""

    bytes: int = 0
    conversations: int = 0  # among the documents
    lengths: Counter[int] = field(default_factory=Counter)

    @property
    def documents(self) -> int:
        return self.lengths.total()

    @property
    def tokens(self) -> int:
        return sum(length * documents for length, documents in self.lengths.items())

    def percentile(self, percent: float) -> int | None:
        """The least length that this share of the documents stays within. None without documents."""
        remaining = math.ceil(percent * self.documents / 100)
        for length in sorted(self.lengths):
            if (remaining := remaining - self.lengths[length]) <= 0:
                return length
        return None


def total(tallies: Iterable[Tally]) -> Tally:
    """Several tallies added into one."""
    together = Tally()
    for tally in tallies:
        together.bytes += tally.bytes
        together.conversations += tally.conversations
        together.lengths.update(tally.lengths)
    return together


def group_of(document: Document, by: str | None) -> str | None:
    """Its file, or its value of the kept field `by`."""
    value = document.source if by is None else document.fields.get(by)
    return None if value is None or value == "" else as_text(value)


def count_tokens(batches: Iterable[Measured], tokenizers: int, by: str | None = None) -> list[dict[str | None, Tally]]:
    """For each tokenizer, a tally for each file, or for each value of the kept field `by` (None where it is absent)."""
    results: list[dict[str | None, Tally]] = [{} for _ in range(tokenizers)]
    for batch in batches:
        runs = [(group, len(list(run))) for group, run in groupby(batch.documents, lambda each: group_of(each, by))]
        for lengths, tallies in zip(batch.lengths, results, strict=True):
            start = 0
            for group, count in runs:
                tally = tallies.get(group) or tallies.setdefault(group, Tally())
                tally.bytes += sum(batch.sizes[start : start + count])
                tally.conversations += sum(batch.is_chat[start : start + count])
                tally.lengths.update(lengths[start : start + count])
                start += count
            if by and len(tallies) > MAX_FIELD_VALUES:
                raise InputError(f"{by!r} has over {MAX_FIELD_VALUES:,} values. Group by a field that has fewer.")
    if by and any(list(tallies) == [None] for tallies in results):
        raise no_values_error(by)
    return results


def no_values_error(by: str) -> InputError:
    return InputError(f"No document has a value for {by!r}. Check its spelling; dots reach nested fields.")
