"""The running totals of a comparison, to which each batch is added."""

import time
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tokenloupe.analysis.corpora.batch import AT_A_TIME, Batch, Counts
from tokenloupe.analysis.corpora.changes import Example, example_of
from tokenloupe.analysis.corpora.costly_documents import CostlyDocuments
from tokenloupe.analysis.corpora.costly_words import CostlyWords
from tokenloupe.analysis.corpora.groups import Group, fits
from tokenloupe.analysis.corpora.histograms import Histograms
from tokenloupe.analysis.corpora.metrics import COUNTED, RATE_BYTES, Usage
from tokenloupe.analysis.corpora.parallel import SAMPLE_BYTES, Extent
from tokenloupe.analysis.corpora.tokenized import Tokenized
from tokenloupe.analysis.counts import MAX_FIELD_VALUES
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import utf8_size

DETAILED_GROUPS = 500  # these have a shelf of their own, for words, documents and examples
SHARED_SHELF = 0
_SPEED_CHARACTERS = 100_000


class Ledger:
    """Groups are numbered as they are met. The group named `focus` gets a shelf however late it comes."""

    def __init__(self, tokenizers: Sequence[Tokenizer], focus: str | None = None) -> None:
        self.tokenizers, self._focus = tokenizers, focus
        self.numbers: dict[Group, int] = {}
        self.shelves: list[int] = []  # by a group's number, as are the extents
        self.extents: list[Extent] = []
        self.words, self.documents = CostlyWords(len(tokenizers)), CostlyDocuments()
        self.examples: dict[tuple[int, int, str], Example] = {}  # by shelf, tokenizer, and "lost" or "changed"
        self.speeds: list[float | None] = []  # MB/s of `encode` on one thread
        self._own_shelves = 0
        self._totals = np.zeros((0, len(tokenizers), len(COUNTED)), np.int64)
        self._histograms = [[Histograms() for _ in range(4)] for _ in tokenizers]  # in the order of Usage

    def add(self, batch: Batch, groups: Sequence[Group], results: Iterable[Tokenized]) -> None:
        """`groups` has one for each document, and `results` one for each tokenizer, which is let go once added."""
        for group in dict.fromkeys(groups):
            if group not in self.numbers:
                self._open(group)
        owners = np.array([self.numbers[group] for group in groups])
        shelves = np.array(self.shelves)[owners]
        self._totals = np.pad(self._totals, [(0, len(self.numbers) - len(self._totals)), (0, 0), (0, 0)])
        tokens, lost, changed = np.zeros((3, len(self.tokenizers), len(owners)), np.int64)
        shared = [np.ones_like(owners), batch.bytes, batch.characters, batch.words, batch.unspaced]
        run_tokens: list[NDArray[np.int32]] = []
        for result in results:  # `enumerate` would hold on to each while the next is made
            place = len(run_tokens)
            run_tokens.append(result.run_tokens)
            tokens[place] = result.encoded.lengths
            lost[place], changed[place] = map(batch.marked_per_document, (result.lost, result.changed))
            own = [tokens[place], result.whole_words, result.split_characters, lost[place], changed[place]]
            own.append(batch.marked_per_document(result.changed & batch.is_space))
            np.add.at(self._totals[:, place], owners, np.column_stack(shared + own))
            self._add_histograms(place, batch, owners, result)
            self._add_examples(place, batch, shelves, result)
            del result
        if len(run_tokens) > 1:
            self.words.add(batch, shelves, run_tokens)
            self.documents.add(batch, shelves, tokens, lost, changed)
        self._add_extents(batch, owners)
        if len(self.numbers) > MAX_FIELD_VALUES:
            raise InputError(f"There are over {MAX_FIELD_VALUES:,} groups. Group by a field that has fewer values.")

    def measure_speeds(self, batch: Batch) -> None:
        self.speeds = [_speed(tokenizer, batch) for tokenizer in self.tokenizers]

    def usages(self, place: int) -> list[Usage]:
        """One tokenizer's, for each group."""
        histograms = [each.by_group(len(self.numbers)) for each in self._histograms[place]]
        return [Usage(*parts) for parts in zip(self._totals[:, place], *histograms, strict=True)]

    def total(self, place: int) -> Usage:
        return Usage(self._totals[:, place].sum(axis=0), *(each.total() for each in self._histograms[place]))

    def _open(self, group: Group) -> None:
        is_focus = self._focus is not None and self._own_shelves < 2 * DETAILED_GROUPS and fits(self._focus, group)
        is_detailed = len(self.numbers) < DETAILED_GROUPS or is_focus
        self._own_shelves += is_detailed
        self.numbers[group] = len(self.numbers)
        self.shelves.append(self._own_shelves if is_detailed else SHARED_SHELF)
        self.extents.append(Extent(sample=bytearray() if is_detailed else None))

    def _add_histograms(self, place: int, batch: Batch, owners: Counts, result: Tokenized) -> None:
        ids, lengths, bytes_by_length, rates = self._histograms[place]
        tokens, has_text = result.encoded.lengths, batch.bytes > 0
        if len(owners) > 1:
            ids.add_rows(owners, result.encoded.ids, tokens)
        else:
            for part in np.array_split(result.encoded.ids, tokens[0] // AT_A_TIME + 1):
                ids.add_rows(owners, part, np.array([len(part)]))
        lengths.add(owners, tokens)
        bytes_by_length.add(owners, tokens, batch.bytes)
        rates.add(owners[has_text], np.rint(RATE_BYTES * tokens[has_text] / batch.bytes[has_text]).astype(np.int64))

    def _add_examples(self, place: int, batch: Batch, shelves: Counts, result: Tokenized) -> None:
        if result.located is None:
            return
        for harm, is_harmed in (("lost", result.lost), ("changed", result.changed)):
            amounts = batch.marked_per_document(is_harmed)
            for shelf in np.unique(shelves[amounts > 0]).tolist():
                if (shelf, place, harm) not in self.examples:
                    worst = int(np.argmax(amounts * (shelves == shelf)))
                    example = example_of(self.tokenizers[place], batch, result.located, worst, is_harmed)
                    self.examples[shelf, place, harm] = example

    def _add_extents(self, batch: Batch, owners: Counts) -> None:
        is_line_end = batch.data == ord("\n")
        lines = batch.marked_per_document(is_line_end & ~np.roll(is_line_end, 1))  # blank ones do not count
        columns = (owners, batch.starts, batch.bytes, lines)
        for owner, start, size, count in zip(*(column.tolist() for column in columns), strict=True):
            extent = self.extents[owner]
            extent.documents, extent.bytes, extent.lines = (
                extent.documents + 1,
                extent.bytes + size,
                extent.lines + count,
            )
            if extent.sample is not None and (room := SAMPLE_BYTES - len(extent.sample)) > 0:
                extent.sample += batch.joined[start : start + min(size, room)]


def _speed(tokenizer: Tokenizer, batch: Batch) -> float | None:
    """On the start of some documents from across the batch, with the tokenizer's own library."""
    chosen = batch.documents[:: max(1, len(batch.data) // _SPEED_CHARACTERS)][:2000]
    texts = [document.text[: _SPEED_CHARACTERS // len(chosen) * 2] for document in chosen]
    began = time.perf_counter()
    for text in texts:
        tokenizer.encode(text)
    return sum(map(utf8_size, texts)) / 1e6 / (time.perf_counter() - began) or None
