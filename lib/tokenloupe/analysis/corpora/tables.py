"""A comparison as tables of marked cells. The page, the command and the report all show these."""

import math
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tokenloupe.analysis.corpora import parallel
from tokenloupe.analysis.corpora.comparison import Comparison, MetricRow
from tokenloupe.analysis.corpora.details import Details
from tokenloupe.analysis.corpora.groups import find_group, shown_name
from tokenloupe.analysis.corpora.ledger import DETAILED_GROUPS
from tokenloupe.analysis.corpora.metrics import HARM_LIMIT, METRICS
from tokenloupe.analysis.corpora.verdict import Recommendation, verdict_of
from tokenloupe.analysis.options import CompareTable
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents.document import Document

GROUPS_SHOWN = DETAILED_GROUPS
LEGEND = (
    f"★ is the best. ⚠ marks a score from a tokenizer that lost or changed over {HARM_LIMIT:.1%} of the text: "
    "it flatters, and never counts as best."
)
_SPEED = "Its own library, on one thread and a sample; rough."
_GINI = "How unequal the groups' token counts are; 0 is equal."
_EXCERPT = 70  # characters
_HOTTEST = 8  # times the baseline, or the best of the row


class Cell(NamedTuple):
    """One value as it is shown, with its marks."""

    value: str
    aside: str = ""  # what was lost or changed, or what a row means
    best: bool = False
    flagged: bool = False
    heat: float = 0  # from 0 to 1; hotter is worse
    explains: bool = False  # the aside says what the row means

    @property
    def marked(self) -> str:
        return ("★ " if self.best else "") + ("⚠ " if self.flagged else "") + self.value


class Table(NamedTuple):
    title: str
    meaning: str
    headers: list[str]
    rows: list[list[Cell]]  # each starts with its name


@dataclass
class Tables:
    """The tables of one comparison, for a chosen baseline, window and price."""

    comparison: Comparison
    baseline: str | None = None
    window: int | None = None
    price: float | None = None
    label: Callable[[str], str] = str  # shortens a file's name

    @cached_property
    def rows(self) -> list[MetricRow]:
        return self.comparison.rows(baseline=self.baseline, window=self.window, price=self.price)

    @cached_property
    def totals(self) -> list[MetricRow]:
        return self.comparison.total_rows(window=self.window, price=self.price)

    @cached_property
    def verdict(self) -> Recommendation:
        return verdict_of(self.comparison, self.totals, self.group_labels)

    def named(self, table: CompareTable, group: str | None = None, against: str | None = None) -> list[MetricRow]:
        """What `tokenloupe compare --table … --json` prints."""
        count, places = len(self.comparison.groups), range(len(self.names))
        if table == "groups":
            ginis = self.comparison.ginis() if self.baseline else [None] * len(places)
            return [row | {"gini": ginis[number // count]} for number, row in enumerate(self.rows)]
        if table == "totals":
            return [row | {"recommended": place == self.verdict.place} for place, row in enumerate(self.totals)]
        number = self._number(group, "group") if group else None
        details = Details(self.comparison, number)
        if table in ("spread", "sizes"):
            return details.spread() if table == "spread" else details.sizes()
        if table == "changes":
            return [row for place in places for row in details.changes(place)]
        if len(places) < 2:
            raise InputError(f"--table {table} sets one tokenizer against another. Give at least two.")
        rows_for = details.words if table == "words" else details.documents
        if against:
            return [row for place in places for row in rows_for(place, find_tokenizer(against, self.names))]
        return [row for place in places for row in rows_for(place, self.rival(place, number))]

    def rival(self, place: int, number: int | None = None) -> int:
        """The best of the other tokenizers."""
        return next(other for other in self.ranking(number) if other != place)

    def ranking(self, number: int | None = None) -> list[int]:
        """The tokenizers on that group, or on all: those that keep the text first, then by their tokens."""
        rows = self.totals if number is None else self.rows[number :: len(self.comparison.groups)]
        sizes = [len(tokenizer.vocabulary) for tokenizer in self.comparison.tokenizers]
        return sorted(range(len(rows)), key=lambda place: (rows[place]["flagged"], rows[place]["tokens"], sizes[place]))

    @property
    def names(self) -> list[str]:
        return [tokenizer.name for tokenizer in self.comparison.tokenizers]

    @cached_property
    def group_labels(self) -> list[str]:
        """Files go without the folder that they share."""
        names = list(map(shown_name, self.comparison.groups))
        if not self.comparison.by_file:
            return names
        shared = re.sub(r"[^/\\]*\Z", "", os.path.commonprefix(names))  # noqa: RUF071 - cut back to a folder
        return [name.removeprefix(shared) for name in names]

    @cached_property
    def metrics(self) -> list[str]:
        """Those that have a figure for some group."""
        return _metrics_in(self.rows)

    @property
    def group_metrics(self) -> list[str]:
        """Those worth a table by group."""
        return self.metrics if len(self.comparison.groups) > 1 else []

    @cached_property
    def warnings(self) -> list[str]:
        """Rows that were left out, and whether the groups are plainly not translations of one text."""
        doubt = self.baseline and parallel.doubt(
            self.comparison.ledger.extents, self.group_labels, self._number(self.baseline, "baseline")
        )
        return list(filter(None, [*self.comparison.notes, doubt]))

    @property
    def cut_note(self) -> str:
        count = len(self.comparison.groups)
        return f" The first {GROUPS_SHOWN:,} of {count:,} groups; the CSV has all." if count > GROUPS_SHOWN else ""

    def summary(self, only: Sequence[str] = ()) -> Table:
        """Of all the text: every figure, or `only` these metrics."""
        rows = [
            [
                Cell(METRICS[name].label, METRICS[name].meaning, explains=True),
                *(score(row, name) for row in self.totals),
            ]
            for name in _metrics_in(self.totals)
            if not only or name in only
        ]
        rows[1:] = [[name, *(cell._replace(aside="") for cell in cells)] for name, *cells in rows[1:]]  # said once
        speeds = (Cell(f"{speed:.1f}" if speed else "–") for speed in self.comparison.ledger.speeds)
        if not only:
            rows += [[Cell("Encoding, MB/s", _SPEED, explains=True), *speeds], *self._gini()]
        size = f"Documents: {self.totals[0]['documents']:,}. Bytes: {self.totals[0]['bytes']:,}."
        return Table("All the text", size, ["", *self.names], rows)

    def by_group(self, name: str, limit: int | None = None) -> Table:
        rows = (self._gini() if name == "premium" else []) + self.cells(name, limit)
        meaning = METRICS[name].meaning + (self.cut_note if limit else "")
        return Table(METRICS[name].label, meaning, ["", *self.names], rows)

    def cells(self, name: str, limit: int | None = None) -> list[list[Cell]]:
        """One metric: a row for each group, which starts with its label."""
        rows = []
        for number, label in enumerate(self.group_labels[:limit]):
            own = self.rows[number :: len(self.comparison.groups)]
            par = 1 if name == "premium" else next((row[name] for row in own if name in row["best"]), None)
            rows.append([Cell(label), *(score(row, name, par) for row in own)])
        return rows

    def contested(self) -> Table:
        rows = []
        for each in self.comparison.ledger.documents.contested:
            cells = [
                Cell(f"{tokens:,}", harm_note(lost, changed), flagged=lost + changed > HARM_LIMIT)
                for tokens, lost, changed in zip(each.tokens, each.lost_shares, each.changed_shares, strict=True)
            ]
            rows.append([document_cell(each.document, self.label), *cells])
        return Table("Where they differ most", "Tokens in each document.", ["", *self.names], rows)

    def _number(self, name: str, role: str) -> int:
        return self.comparison.ledger.numbers[find_group(name, self.comparison.groups, role)]

    def _gini(self) -> list[list[Cell]]:
        if not self.baseline or (count := len(self.comparison.groups)) < 2:
            return []
        ginis = self.comparison.ginis()
        lossy = [sum(row["flagged"] for row in self.rows[at : at + count]) for at in range(0, len(self.rows), count)]
        rivals = [value for value, groups in zip(ginis, lossy, strict=True) if value is not None and not groups]
        best = min(rivals) if rivals and rivals.count(min(rivals)) < len(ginis) else -1
        cells = [
            Cell(
                "–" if value is None else f"{value:.3f}",
                f"harm in {groups:,}/{count:,}" if groups else "",
                best=value == best and not groups,
                flagged=bool(groups),
            )
            for value, groups in zip(ginis, lossy, strict=True)
        ]
        return [[Cell("Gini across groups", _GINI, explains=True), *cells]]


def score(row: MetricRow, name: str, par: float | None = None) -> Cell:
    """One figure, with the lost and changed text beside it. Its heat says how much worse than `par` it is."""
    if (value := row[name]) is None:
        return Cell("–")
    aside = "" if name in ("lost_share", "changed_share") else harm_note(row["lost_share"], row["changed_share"])
    flagged = row["flagged"]
    if name == "premium" and row["baseline_flagged"] and not flagged:
        aside, flagged = "the baseline's text is harmed", True
    worse = math.log(value / par, _HOTTEST) * (-1 if METRICS[name].better == "higher" else 1) if par and value else 0
    heat = 0 if flagged else min(max(worse, 0), 1)
    return Cell(format(value, METRICS[name].format), aside, name in row["best"], flagged, heat)


def document_cell(document: Document, label: Callable[[str], str]) -> Cell:
    """Its name and its first words. An id of the user's own, such as 58, says little without its place."""
    name = label(document.id)
    if not document.id.startswith(document.source):
        name = f"{document.id} at {label(document.source)}:{document.line}"
    return Cell(name, " ".join(document.text[:_EXCERPT].split()))


def harm_note(lost: float, changed: float) -> str:
    shares = (("lost", lost), ("changed", changed))
    return ", ".join(f"{share:.1%} {harm}" if share >= 0.001 else f"<0.1% {harm}" for harm, share in shares if share)


def find_tokenizer(name: str, names: Sequence[str]) -> int:
    if name not in names:
        raise InputError(f"--against is {quoted(name)}, which is not one of the tokenizers: {', '.join(names)}.")
    return names.index(name)


def _metrics_in(rows: list[MetricRow]) -> list[str]:
    return [name for name in METRICS if any(row[name] is not None for row in rows)]
