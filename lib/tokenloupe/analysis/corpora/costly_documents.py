"""The documents on which tokenizers differ most, in bounded memory."""

import heapq
from dataclasses import dataclass
from itertools import chain, permutations

import numpy as np

from tokenloupe.analysis.corpora.batch import Batch, Counts
from tokenloupe.documents.document import Document

KEPT_FOR_A_PAIR, CONTESTED_KEPT = 10, 20
_LONGEST_TEXT, _SHORTEST_TEXT, _ALL_TEXTS = 20_000, 100, 30_000_000  # characters
_SMOOTHING = 20  # tokens; keeps "2 against 1" from counting as the largest difference


@dataclass(slots=True)
class CostlyDocument:
    """The start of a document, with counts for the whole of it: one for each tokenizer."""

    document: Document
    characters: int
    tokens: list[int]
    lost_shares: list[float]
    changed_shares: list[float]

    @property
    def spread(self) -> float:
        return (max(self.tokens) + _SMOOTHING) / (min(self.tokens) + _SMOOTHING)


class CostlyDocuments:
    """For each shelf and each two tokenizers, those that cost the one the most tokens more than the other."""

    def __init__(self) -> None:
        self.contested: list[CostlyDocument] = []  # those with the highest `spread`
        self._shelves: dict[int, list[CostlyDocument]] = {}
        self._longest = _LONGEST_TEXT

    def add(self, batch: Batch, shelves: Counts, tokens: Counts, lost: Counts, changed: Counts) -> None:
        """`shelves` has a number for each document, and the rest a row of them for each tokenizer."""

        def kept(index: int, longest: int) -> CostlyDocument:
            whole, size = batch.documents[index], batch.bytes[index] or 1
            start = Document(whole.id, whole.text[:longest], whole.source, whole.line)
            shares = ((counts[:, index] / size).tolist() for counts in (lost, changed))
            return CostlyDocument(start, len(whole.text), tokens[:, index].tolist(), *shares)

        spreads = (tokens.max(axis=0) + _SMOOTHING) / (tokens.min(axis=0) + _SMOOTHING)
        widest = np.argsort(-spreads, kind="stable")[:CONTESTED_KEPT].tolist()
        self.contested += [kept(index, _LONGEST_TEXT) for index in widest if spreads[index] > 1]
        self.contested = heapq.nlargest(CONTESTED_KEPT, self.contested, key=lambda each: each.spread)

        ones, others = np.array(list(permutations(range(len(tokens)), 2))).T
        for shelf in np.unique(shelves).tolist():
            old, new = self._shelves.get(shelf, []), np.flatnonzero(shelves == shelf).tolist()
            counts = np.column_stack([*(each.tokens for each in old), tokens[:, new]])
            saved = counts[others] - counts[ones]
            best = np.argsort(saved, kind="stable")[:, :KEPT_FOR_A_PAIR]
            chosen = np.unique(best[np.take_along_axis(saved, best, axis=1) < 0]).tolist()
            self._shelves[shelf] = [
                old[at] if at < len(old) else kept(new[at - len(old)], self._longest) for at in chosen
            ]
        self._shorten()

    def most(self, shelf: int | None, place: int, against: int) -> list[CostlyDocument]:
        """On one shelf, or on all."""
        held = chain.from_iterable(self._shelves.values()) if shelf is None else self._shelves.get(shelf, [])
        dearer = [each for each in held if each.tokens[place] > each.tokens[against]]
        return heapq.nlargest(KEPT_FOR_A_PAIR, dearer, key=lambda each: each.tokens[place] - each.tokens[against])

    def _shorten(self) -> None:
        documents = [each.document for held in self._shelves.values() for each in held]
        while self._longest > _SHORTEST_TEXT and sum(len(each.text) for each in documents) > _ALL_TEXTS:
            self._longest //= 2
            for each in documents:
                each.text = each.text[: self._longest]
