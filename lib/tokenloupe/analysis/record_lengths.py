"""Which records? A row for each document or conversation, for those over a length, or for the longest."""

import heapq
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Any

from tokenloupe.analysis.counts import group_of, no_values_error
from tokenloupe.analysis.lengths import Measured, measure, meters_for
from tokenloupe.analysis.options import CountOptions
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.documents.reading import Reading

RecordRow = dict[str, Any]
_SIDES = ("chosen_tokens", "rejected_tokens")


class RecordLengths:
    """One pass over the inputs. It holds a batch at a time, and the rows that `--longest` asks for."""

    def __init__(self, tokenizers: Sequence[Tokenizer], options: CountOptions) -> None:
        self._meters, self._options = meters_for(tokenizers, options), options
        self.columns = ["tokenizer", "source", "id", "line", "tokens", *(["group"] if options.by else [])]
        self.columns += _SIDES if options.chat else ()
        self._has_pairs = False
        self._least = 0 if options.over is None else options.over + 1
        self._records, self._over = 0, [0] * len(tokenizers)

    def batches(self, reading: Reading) -> Iterator[list[RecordRow]]:
        """Rows in the order of the input, as it is read. The longest come at its end, a tokenizer at a time."""
        measured = self._measured(reading)
        return self._longest(measured, self._options.longest) if self._options.longest else map(self._rows, measured)

    @property
    def notes(self) -> list[str]:
        found = [note for meter in self._meters for note in meter.notes]
        if (limit := self._options.over) is not None:
            for meter, over in zip(self._meters, self._over, strict=True):
                share = f"{over:,} of {counted(self._records, 'record')} {'is' if over == 1 else 'are'}"
                found.append(f"{meter.tokenizer.name}: {share} over {counted(limit, 'token')}.")
        if self._has_pairs and (limit is not None or self._options.longest):
            found.append("A pair is judged by its longer side, since a model reads each side by itself.")
        return found

    @property
    def warnings(self) -> list[str]:
        return [warning for meter in self._meters for warning in meter.warnings]

    def _measured(self, reading: Reading) -> Iterator[Measured]:
        by, has_group = self._options.by, False
        for batch in measure(self._meters, reading, by):
            self._records += len(batch.documents)
            self._has_pairs = self._has_pairs or bool(batch.sides)
            for place in range(len(self._meters)):
                self._over[place] += sum(length >= self._least for length in batch.limiting(place))
            has_group = has_group or any(group_of(each, by) is not None for each in batch.documents)
            yield batch
        if by and self._records and not has_group:
            raise no_values_error(by)

    def _rows(self, batch: Measured) -> list[RecordRow]:
        limiting = list(map(batch.limiting, range(len(self._meters))))
        return [
            self._row(batch, place, index)
            for index in range(len(batch.documents))
            for place, lengths in enumerate(limiting)
            if lengths[index] >= self._least
        ]

    def _longest(self, measured: Iterator[Measured], count: int) -> Iterator[list[RecordRow]]:
        """Among equals, the earlier record comes first."""
        kept: list[list[tuple[int, RecordRow]]] = [[] for _ in self._meters]
        by_length = itemgetter(0)
        for batch in measured:
            for place, rows in enumerate(kept):
                lengths = batch.limiting(place)
                for index in heapq.nlargest(count, range(len(lengths)), key=lengths.__getitem__):
                    if lengths[index] >= self._least:
                        rows.append((lengths[index], self._row(batch, place, index)))
                if len(rows) > 2 * count:
                    rows[:] = heapq.nlargest(count, rows, key=by_length)
        yield [row for rows in kept for _, row in heapq.nlargest(count, rows, key=by_length)]

    def _row(self, batch: Measured, place: int, index: int) -> RecordRow:
        name, document, tokens = self._meters[place].tokenizer.name, batch.documents[index], batch.lengths[place][index]
        row = {"tokenizer": name, "source": document.source, "id": document.id, "line": document.line, "tokens": tokens}
        if self._options.by:
            row["group"] = group_of(document, self._options.by)
        if self._options.chat:
            sides = batch.sides[index][place] if index in batch.sides else (None, None)
            row |= zip(_SIDES, sides, strict=True)
        return row
