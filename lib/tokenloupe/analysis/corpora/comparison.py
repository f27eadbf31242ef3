"""Several tokenizers on one corpus, in a single streaming pass."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tokenloupe.analysis.corpora import columns as table_columns
from tokenloupe.analysis.corpora.batch import Batch
from tokenloupe.analysis.corpora.groups import NO_VALUE, Group, find_group
from tokenloupe.analysis.corpora.ledger import Ledger
from tokenloupe.analysis.corpora.metrics import METRICS, Usage, figures, gini, word_figures
from tokenloupe.analysis.corpora.tokenized import BatchTokenizer
from tokenloupe.analysis.counts import group_of
from tokenloupe.core.errors import InputError
from tokenloupe.core.process import cores
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document, batched

_BATCH_BYTES = 2_000_000

MetricRow = dict[str, Any]


class Comparison:
    """What each tokenizer did with each group of a corpus's documents. A tokenizer goes by its `place` in the list."""

    def __init__(self, ledger: Ledger, *, by_file: bool, notes: Sequence[str] = ()) -> None:
        self.ledger, self.tokenizers, self.by_file, self.notes = ledger, ledger.tokenizers, by_file, notes
        places = range(len(self.tokenizers))
        by_group = map(list, zip(*map(ledger.usages, places), strict=True))
        self.groups: dict[Group, list[Usage]] = dict(zip(ledger.numbers, by_group, strict=True))
        self.totals = [ledger.total(place) for place in places]

    def rows(
        self, *, baseline: str | None = None, window: int | None = None, price: float | None = None
    ) -> list[MetricRow]:
        """One for each tokenizer and group."""
        base = self.groups[find_group(baseline, self.groups)] if baseline else None
        by_group = [self._rows(self._keys(group), usages, base, window, price) for group, usages in self.groups.items()]
        return [rows[place] for place in range(len(self.tokenizers)) for rows in by_group]

    def total_rows(self, *, window: int | None = None, price: float | None = None) -> list[MetricRow]:
        """The figures about words come from the groups that have spaces between them."""
        spaced = [usages for usages in self.groups.values() if usages[0].has_spaces]
        worded = [
            replace(total, totals=sum((usages[place].totals for usages in spaced), np.zeros_like(total.totals)))
            for place, total in enumerate(self.totals)
        ]
        return self._rows({"source": "All"}, self.totals, None, window, price, worded)

    def ginis(self) -> list[float | None]:
        """For parallel text: how unequal the groups' token counts are, for each tokenizer."""
        return [
            gini([usages[place]["tokens"] for usages in self.groups.values()]) for place in range(len(self.tokenizers))
        ]

    def most_frequent(self, place: int, count: int) -> list[tuple[int, int]]:
        """Ids, each with how often it occurs."""
        ids, counts = self.totals[place].ids
        order = np.argsort(-counts, kind="stable")[:count]
        return list(zip(ids[order].tolist(), counts[order].tolist(), strict=True))

    def unused(self, place: int) -> list[int]:
        ordinary = self.tokenizers[place].vocabulary.ordinary_ids
        ids: list[int] = np.setdiff1d(ordinary, self.totals[place].ids.values, assume_unique=True).tolist()
        return ids

    def _keys(self, group: Group) -> MetricRow:
        return {"source": group} if self.by_file else {"source": NO_VALUE if group is None else group, "group": group}

    def _rows(
        self,
        keys: MetricRow,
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
            flags = {"flagged": usage.harms_text, "baseline_flagged": bool(baseline and baseline.harms_text)}
            extra: MetricRow = {"encode_mb_per_second": self.ledger.speeds[place], **flags, "best": []}
            rows.append({"tokenizer": tokenizer.name, **keys, **own, **extra})
        for name, metric in METRICS.items():
            rivals = [row for row in rows if not row["flagged"] and row[name] is not None]
            if name == "premium":
                rivals = [row for row in rivals if not row["baseline_flagged"] and usages is not base]
            if name.startswith("fit_"):
                rivals = [row for row in rivals if row[name]]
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
    columns: Sequence[str] = (),
    focus: str | None = None,
    parse_special: bool = False,
    add_special: bool = False,
) -> Comparison:
    """Grouped by file, by the kept field `by`, or by the kept `columns`, each of which holds a text.

    `focus` names a group whose words and documents will be asked for.
    """
    notes: list[str] = []
    if columns:
        documents, by = table_columns.cells(documents, columns, notes.append), table_columns.COLUMN
    ledger = Ledger(tokenizers, focus)
    threads = max(1, cores() // len(tokenizers))  # the tokenizers run side by side
    workers = [
        BatchTokenizer(each, parse_special=parse_special, add_special=add_special, threads=threads)
        for each in tokenizers
    ]
    with ThreadPoolExecutor(cores()) as pool:
        adding: Future[None] | None = None  # one batch is added up while the next is read and encoded
        for batch in (Batch(each, 2 * _BATCH_BYTES) for each in batched(documents, _BATCH_BYTES)):
            tokenize = partial(BatchTokenizer.tokenize, batch=batch)
            groups = [group_of(document, by) for document in batch.documents]
            results = map(tokenize, workers) if batch.is_huge else list(pool.map(tokenize, workers))
            if adding:
                adding.result()
            if batch.is_huge:
                ledger.add(batch, groups, results)
            if not ledger.speeds:
                ledger.measure_speeds(batch)
            adding = None if batch.is_huge else pool.submit(ledger.add, batch, groups, results)
            del batch, results, tokenize  # or a huge document's arrays would outlive their use
        if adding:
            adding.result()
    if not ledger.numbers:
        raise InputError(" ".join(["There are no documents to compare on.", *notes]))
    if by and list(ledger.numbers) == [None]:
        raise InputError(f"No document has a value for {by!r}. Check its spelling; dots reach nested fields.")
    return Comparison(ledger, by_file=not by, notes=notes)
