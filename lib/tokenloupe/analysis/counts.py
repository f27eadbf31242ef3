"""Totals and length percentiles of a corpus, in memory that does not grow with it."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.documents.records import as_text
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.tokenizer import Tokenizer
from tokenloupe.errors import InputError

MAX_FIELD_VALUES = 100_000
_BATCH_BYTES = 4_000_000


@dataclass(slots=True)
class Tally:
    """Documents by their length in tokens. N tokens make at most √(2N) different lengths, so it is small and exact."""

    bytes: int = 0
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
    together = Tally()
    for tally in tallies:
        together.bytes += tally.bytes
        together.lengths.update(tally.lengths)
    return together


def count_tokens(
    documents: Iterable[Document],
    tokenizers: Sequence[Tokenizer],
    *,
    by: str | None = None,
    parse_special: bool = False,
    add_special: bool = False,
) -> list[dict[str | None, Tally]]:
    """For each tokenizer, a tally for each file, or for each value of the kept field `by` (None where it is absent)."""

    def group_of(document: Document) -> str | None:
        value = document.source if by is None else document.fields.get(by)
        return None if value is None or value == "" else as_text(value)

    encoders = [BulkEncoder(each, parse_special=parse_special, add_special=add_special) for each in tokenizers]
    results: list[dict[str | None, Tally]] = [{} for _ in tokenizers]
    for batch in batched(documents, _BATCH_BYTES):
        texts = [document.text for document in batch]
        sizes = list(map(utf8_size, texts))
        runs = [(group, len(list(run))) for group, run in groupby(batch, group_of)]
        for encoder, tallies in zip(encoders, results, strict=True):
            lengths, start = encoder.encode(texts).lengths.tolist(), 0
            for group, count in runs:
                tally = tallies.get(group) or tallies.setdefault(group, Tally())
                tally.bytes += sum(sizes[start : start + count])
                tally.lengths.update(lengths[start : start + count])
                start += count
            if by and len(tallies) > MAX_FIELD_VALUES:
                raise InputError(f"{by!r} has over {MAX_FIELD_VALUES:,} values. Group by a field that has fewer.")
    if by and any(list(tallies) == [None] for tallies in results):
        raise InputError(f"No document has a value for {by!r}. Check its spelling; dots reach nested fields.")
    return results
