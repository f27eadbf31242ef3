"""What `compare` returns."""

from itertools import cycle, islice
from typing import Literal

import pandas as pd
import plotly.graph_objects as go

from tokenloupe.analysis.corpora import charts
from tokenloupe.analysis.corpora.details import COLUMNS
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.analysis.options import CompareOptions, CompareTable
from tokenloupe.api.calls import table_of
from tokenloupe.core.chart_style import COLOURS
from tokenloupe.core.errors import InputError
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.workspace.paths import PathLike


class Compared(pd.DataFrame):  # type: ignore[misc]  # pandas is untyped here
    """A DataFrame that keeps its pass over the documents, so that other tables and the charts need no new one.

    What is derived from it, or unpickled, is a plain DataFrame. That still has `attrs["verdict"]`.
    """

    _metadata = ["_tables", "_read_notes"]  # noqa: RUF012 - pandas' own way to declare an attribute
    _tables: Tables
    _read_notes: list[str]  # what the reader skipped or guessed, which holds for every table

    @classmethod
    def of(cls, tables: Tables, options: CompareOptions, read_notes: list[str]) -> "Compared":
        frame = _frame(tables, options, read_notes)
        result = cls(frame)
        result.attrs, result._tables, result._read_notes = frame.attrs, tables, read_notes
        return result

    def __reduce__(self) -> tuple[object, ...]:
        return pd.DataFrame.copy, (self.copy(),)

    @property
    def verdict(self) -> str:
        """Which tokenizer to take and why."""
        return self._tables.verdict.sentence

    @keywords_in_errors()
    def table(
        self,
        table: CompareTable = "groups",
        *,
        group: PathLike | None = None,
        against: str | None = None,
        baseline: PathLike | None = None,
        window: int | None = None,
        price: float | None = None,
    ) -> pd.DataFrame:
        """What `compare` gives with these keywords. The baseline, window and price stay unless they are given.

        compare(["gpt2", "t5"], "sample_data/languages").table("words", group="deu_Latn", against="t5")
        """
        asked = CompareOptions.of(
            table=table, group=group, against=against, baseline=baseline, window=window, price=price
        )
        old = self._tables
        price = old.price if asked.price is None else asked.price
        tables = Tables(old.comparison, asked.baseline or old.baseline, asked.window or old.window, price)
        return _frame(tables, asked, self._read_notes)

    @keywords_in_errors()
    def chart(self, name: Literal["groups", "spread", "sizes"] = "groups", *, metric: str = "tokens") -> go.Figure:
        """The plotly figure of that table. For "groups" it is a heat map of `metric`."""
        tables = self._tables
        colours = list(islice(cycle(COLOURS), len(tables.names)))
        if name not in ("groups", "spread", "sizes"):
            raise InputError(f"There is no chart {name!r}. Choose from groups, spread, sizes.")
        if name != "groups":
            chart = (charts.spread if name == "spread" else charts.sizes)(tables.named(name), colours)
        elif metric in tables.metrics:
            chart = charts.heat_map(tables, metric, colours)
        else:
            raise InputError(f"There are no figures for {metric!r}. Choose from {', '.join(tables.metrics)}.")
        return go.Figure(chart.figure).update_layout(template="plotly_white")


def _frame(tables: Tables, options: CompareOptions, read_notes: list[str]) -> pd.DataFrame:
    rows = tables.named(options.table, options.group, options.against)
    frame = table_of(rows, [*read_notes, *tables.warnings], COLUMNS.get(options.table, ()))
    frame.attrs["verdict"] = tables.verdict.sentence
    return frame
