"""A comparison as tables of marked cells. The page, the command and the report all show these."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tokenloupe.analysis.corpora.comparison import Comparison, MetricRow
from tokenloupe.analysis.corpora.metrics import LOSS_LIMIT, METRICS

LEGEND = (
    f"★ is the best. ⚠ marks a score from a tokenizer that lost over {LOSS_LIMIT:.1%} of the text: "
    "it flatters, and never counts as best."
)
_SPEED = "Its own library, on one thread and a sample; rough."
_GINI = "How unequal the groups' token counts are; 0 is equal."
_HOTTEST = 8  # times the baseline, or the best of the row


class Cell(NamedTuple):
    """One value as it is shown, with its marks."""

    value: str
    aside: str = ""  # what was lost, or what a row means
    best: bool = False
    flagged: bool = False
    heat: float = 0  # from 0 to 1; hotter is worse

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
    label: Callable[[str], str] = str  # shortens a group's name

    @cached_property
    def rows(self) -> list[MetricRow]:
        return self.comparison.rows(baseline=self.baseline, window=self.window, price=self.price)

    @cached_property
    def totals(self) -> list[MetricRow]:
        return self.comparison.total_rows(window=self.window, price=self.price)

    def to_json(self) -> list[MetricRow]:
        """What `tokenloupe compare --json` prints."""
        ginis = self.comparison.ginis() if self.baseline else [None] * len(self.names)
        return [row | {"gini": ginis[number // len(self.comparison.groups)]} for number, row in enumerate(self.rows)]

    @property
    def names(self) -> list[str]:
        return [tokenizer.name for tokenizer in self.comparison.tokenizers]

    @property
    def group_metrics(self) -> list[str]:
        """Those worth a table by group, the premium first."""
        names = _metrics_in(self.rows) if len(self.comparison.groups) > 1 else []
        return sorted(names, key=lambda name: name != "premium")

    @property
    def caveat(self) -> str | None:
        return self.comparison.doubt_about_parallel(self.baseline, self.label) if self.baseline else None

    def summary(self) -> Table:
        rows = [
            [Cell(METRICS[name].label, METRICS[name].meaning), *(score(row, name) for row in self.totals)]
            for name in _metrics_in(self.totals)
        ]
        speeds = (Cell(f"{speed:.1f}" if speed else "–") for speed in self.comparison.speeds)
        rows.append([Cell("Encoding, MB/s", _SPEED), *speeds])
        size = f"Documents: {self.totals[0]['documents']:,}. Bytes: {self.totals[0]['bytes']:,}."
        return Table("All the text", size, ["", *self.names], rows + self._gini())

    def by_group(self, name: str, limit: int | None = None) -> Table:
        count = len(self.comparison.groups)
        rows = self._gini() if name == "premium" else []
        for number, group in enumerate(list(self.comparison.groups)[:limit]):
            own = self.rows[number::count]
            par = 1 if name == "premium" else next((row[name] for row in own if name in row["best"]), None)
            rows.append([Cell(self.label(group)), *(score(row, name, par) for row in own)])
        cut = f" The first {limit:,} of {count:,} groups; the CSV has all." if limit and count > limit else ""
        return Table(METRICS[name].label, METRICS[name].meaning + cut, ["", *self.names], rows)

    def contested(self) -> Table:
        rows = []
        for each in self.comparison.contested:
            cells = [
                Cell(f"{tokens:,}", _loss(share), flagged=share > LOSS_LIMIT)
                for tokens, share in zip(each.tokens, each.lost_shares, strict=True)
            ]
            rows.append([Cell(self.label(each.document.id), " ".join(each.document.text[:70].split())), *cells])
        return Table("Where they differ most", "Tokens in each document.", ["", *self.names], rows)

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
                f"loss in {groups:,}/{count:,}" if groups else "",
                best=value == best and not groups,
                flagged=bool(groups),
            )
            for value, groups in zip(ginis, lossy, strict=True)
        ]
        return [[Cell("Gini across groups", _GINI), *cells]]


def score(row: MetricRow, name: str, par: float | None = None) -> Cell:
    """One figure, with the lost text beside it. Its heat says how much worse than `par` it is."""
    if (value := row[name]) is None:
        return Cell("–")
    aside = "" if name == "lost_share" else _loss(row["lost_share"])
    flagged = row["flagged"]
    if name == "premium" and row["baseline_flagged"] and not flagged:
        aside, flagged = "the baseline lost text", True
    worse = math.log(value / par, _HOTTEST) * (-1 if METRICS[name].better == "higher" else 1) if par and value else 0
    heat = 0 if flagged else min(max(worse, 0), 1)
    return Cell(format(value, METRICS[name].format), aside, name in row["best"], flagged, heat)


def _loss(share: float) -> str:
    return f"{share:.1%} lost" if share >= 0.001 else "<0.1% lost" if share else ""


def _metrics_in(rows: list[MetricRow]) -> list[str]:
    return [name for name in METRICS if any(row[name] is not None for row in rows)]
