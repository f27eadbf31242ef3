"""Several tokenizers on one corpus, in a single streaming pass."""

import heapq
import os
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from tokenloupe.analysis.corpora.batch import Batch, Tokenized, tokenize
from tokenloupe.analysis.corpora.metrics import METRICS, Usage, figures, gini, word_figures
from tokenloupe.analysis.counts import MAX_FIELD_VALUES, group_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted
from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.engines.bulk import BulkEncoder, cores

NO_VALUE = "(none)"
CONTESTED_KEPT, CONTESTED_CHARACTERS = 20, 20_000
_BATCH_BYTES = 2_000_000
_SPEED_CHARACTERS = 100_000
_PARALLEL_SIZES = 5  # no translation takes this many times the bytes of another
_SMOOTHING = 20  # tokens; keeps "2 against 1" from counting as the largest difference

MetricRow = dict[str, Any]


class Contested(NamedTuple):
    """A document on which the tokenizers differ much. Its text is cut at CONTESTED_CHARACTERS."""

    spread: float
    document: Document
    tokens: list[int]
    lost_shares: list[float]


def find_group(name: str, groups: Collection[str]) -> str:
    """By its name, by another path to its file, or by that file's own name."""
    for matches in (
        lambda group: group == name,
        lambda group: os.path.realpath(group.replace("\0", "")) == os.path.realpath(name),
        lambda group: name in (PurePath(group).name, PurePath(group).stem),
    ):
        if len(found := list(filter(matches, groups))) == 1:
            return found[0]
    raise InputError(f"The baseline {quoted(name)} is not one of the groups: {', '.join(list(groups)[:8])}.")


@dataclass
class Comparison:
    """What each tokenizer did with each group of a corpus's documents."""

    tokenizers: Sequence[Tokenizer]
    groups: dict[str, list[Usage]] = field(default_factory=dict)  # each with a usage for each tokenizer
    speeds: list[float | None] = field(default_factory=list)  # MB/s of `encode` on one thread
    contested: list[Contested] = field(default_factory=list)

    @cached_property
    def totals(self) -> list[Usage]:
        return [
            Usage.merged([usages[place] for usages in self.groups.values()]) for place in range(len(self.tokenizers))
        ]

    def find_group(self, name: str) -> str:
        return find_group(name, self.groups)

    def rows(
        self, *, baseline: str | None = None, window: int | None = None, price: float | None = None
    ) -> list[MetricRow]:
        """One for each tokenizer and group."""
        base = self.groups[self.find_group(baseline)] if baseline else None
        by_group = [self._rows(group, usages, base, window, price) for group, usages in self.groups.items()]
        return [rows[place] for place in range(len(self.tokenizers)) for rows in by_group]

    def total_rows(self, *, window: int | None = None, price: float | None = None) -> list[MetricRow]:
        """The figures about words come from the groups that have spaces between them."""
        spaced = [usages for usages in self.groups.values() if usages[0].has_spaces]
        worded = [
            Usage(sum((usages[place].totals for usages in spaced), Usage().totals))
            for place in range(len(self.tokenizers))
        ]
        return self._rows("All", self.totals, None, window, price, worded)

    def doubt_about_parallel(self, baseline: str, label: Callable[[str], str] = str) -> str | None:
        """A note, if the groups are plainly not translations of one text."""
        base = self.groups[self.find_group(baseline)][0]
        for group, (own, *_) in self.groups.items():
            for unit, factor in (("documents", 1), ("bytes", _PARALLEL_SIZES)):
                if max(own[unit], base[unit]) > factor * min(own[unit], base[unit]):
                    return (
                        f"This does not look like parallel text: {label(group)} has {counted(own[unit], unit[:-1])} "
                        f"and the baseline {base[unit]:,}. So premiums and the Gini reflect how much text there is."
                    )
        return None

    def ginis(self) -> list[float | None]:
        """For parallel text: how unequal the groups' token counts are, for each tokenizer."""
        return [
            gini([usages[place]["tokens"] for usages in self.groups.values()]) for place in range(len(self.tokenizers))
        ]

    def most_frequent(self, place: int, count: int) -> list[tuple[int, int]]:
        """Ids, each with how often it occurs."""
        usage = self.totals[place]
        order = np.argsort(-usage.counts, kind="stable")[:count]
        return list(zip(usage.ids[order].tolist(), usage.counts[order].tolist(), strict=True))

    def unused(self, place: int) -> list[int]:
        ordinary = self.tokenizers[place].vocabulary.ordinary_ids
        ids: list[int] = np.setdiff1d(ordinary, self.totals[place].ids, assume_unique=True).tolist()
        return ids

    def _rows(
        self,
        group: str,
        usages: list[Usage],
        base: list[Usage] | None,
        window: int | None,
        price: float | None,
        worded: list[Usage] | None = None,
    ) -> list[MetricRow]:
        rows: list[MetricRow] = []
        for place, (tokenizer, usage) in enumerate(zip(self.tokenizers, usages, strict=True)):
            baseline = base[place] if base else None
            own = figures(usage, len(tokenizer.vocabulary), baseline=baseline, window=window, price=price)
            own |= word_figures(worded[place]) if worded else {}
            flags = {"flagged": usage.is_lossy, "baseline_flagged": bool(baseline and baseline.is_lossy)}
            extra: MetricRow = {"encode_mb_per_second": self.speeds[place], **flags, "best": []}
            rows.append({"tokenizer": tokenizer.name, "source": group, **own, **extra})
        for name, metric in METRICS.items():
            rivals = [row for row in rows if not row["flagged"] and row[name] is not None]
            if name == "premium":
                rivals = [row for row in rivals if not row["baseline_flagged"] and usages is not base]
            values = {row[name] for row in rivals}
            if metric.better and (len(values) > 1 or len(rivals) < len(rows)):
                for row in rivals:
                    if row[name] == (max(values) if metric.better == "higher" else min(values)):
                        row["best"].append(name)
        return rows


def compare(
    documents: Iterable[Document],
    tokenizers: Sequence[Tokenizer],
    *,
    by: str | None = None,
    parse_special: bool = False,
    add_special: bool = False,
) -> Comparison:
    """Grouped by file, or by the kept field `by`."""
    result = Comparison(tokenizers)
    threads = max(1, cores() // len(tokenizers))  # the tokenizers run side by side
    encoders = [BulkEncoder(tokenizer, parse_special=parse_special, threads=threads) for tokenizer in tokenizers]
    for batch in map(Batch, batched(documents, _BATCH_BYTES)):
        names = [group_of(document, by) or NO_VALUE for document in batch.documents]
        with ThreadPoolExecutor(cores()) as pool:
            found = list(
                pool.map(partial(tokenize, batch, parse_special=parse_special, add_special=add_special), encoders)
            )
        lengths, lost = _add(result, batch, names, found)
        _keep_contested(result, batch, lengths, lost)
        result.speeds = result.speeds or [_speed(tokenizer, batch) for tokenizer in tokenizers]
        if len(result.groups) > MAX_FIELD_VALUES:
            raise InputError(f"There are over {MAX_FIELD_VALUES:,} groups. Group by a field that has fewer values.")
    if not result.groups:
        raise InputError("There are no documents to compare on.")
    if by and list(result.groups) == [NO_VALUE]:
        raise InputError(f"No document has a value for {by!r}. Check its spelling; dots reach nested fields.")
    return result


def _add(result: Comparison, batch: Batch, names: list[str], results: list[Tokenized]) -> Any:
    """Gives each document's tokens and lost bytes, each with a row for each tokenizer."""
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    owner, lengths, lost = np.array([numbers[name] for name in names]), [], []
    for name in numbers:
        result.groups.setdefault(name, [Usage() for _ in results])
    for place, (encoded, *counts_by_document) in enumerate(results):
        columns = [
            np.ones_like(owner),
            batch.bytes,
            batch.characters,
            batch.words,
            batch.unspaced,
            encoded.lengths,
            *counts_by_document,
        ]
        totals = np.zeros((len(numbers), len(columns)), np.int64)
        np.add.at(totals, owner, np.column_stack(columns))
        keys, counts = np.unique(np.repeat(owner << 32, encoded.lengths) | encoded.ids, return_counts=True)
        edges = keys.searchsorted(np.arange(len(numbers) + 1) << 32)
        for name, number in numbers.items():
            own = slice(edges[number], edges[number + 1])
            new = Usage(totals[number], keys[own] & 0xFFFFFFFF, counts[own])
            result.groups[name][place] = Usage.merged([result.groups[name][place], new])
        lengths.append(encoded.lengths)
        lost.append(counts_by_document[-1])
    return np.array(lengths), np.array(lost)


def _keep_contested(result: Comparison, batch: Batch, lengths: Any, lost: Any) -> None:
    spreads = (lengths.max(axis=0) + _SMOOTHING) / (lengths.min(axis=0) + _SMOOTHING)
    for index in np.argsort(-spreads, kind="stable")[:CONTESTED_KEPT].tolist():
        if spreads[index] > 1:
            document = replace(batch.documents[index], text=batch.documents[index].text[:CONTESTED_CHARACTERS])
            shares = (lost[:, index] / batch.bytes[index]).tolist()
            result.contested.append(Contested(float(spreads[index]), document, lengths[:, index].tolist(), shares))
    result.contested = heapq.nlargest(CONTESTED_KEPT, result.contested, key=lambda each: each.spread)


def _speed(tokenizer: Tokenizer, batch: Batch) -> float | None:
    """On the start of some documents from across the batch, with the tokenizer's own library."""
    chosen = batch.documents[:: max(1, len(batch.data) // _SPEED_CHARACTERS)][:2000]
    texts = [document.text[: _SPEED_CHARACTERS // len(chosen) * 2] for document in chosen]
    began = time.perf_counter()
    for text in texts:
        tokenizer.encode(text)
    return sum(map(utf8_size, texts)) / 1e6 / (time.perf_counter() - began) or None
