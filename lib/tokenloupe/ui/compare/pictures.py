"""The library's charts on the Compare page."""

from collections.abc import Callable

import streamlit as st

from tokenloupe.analysis.corpora import charts
from tokenloupe.analysis.corpora.comparison import MetricRow
from tokenloupe.analysis.corpora.metrics import METRICS
from tokenloupe.analysis.corpora.tables import GROUPS_SHOWN, LEGEND, Tables
from tokenloupe.ui.compare import behind
from tokenloupe.ui.compare.parts import draw_chart, draw_table
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import short

_NEEDS = {
    "premium": "Choose a baseline above",
    **dict.fromkeys(("window_characters", "fit_documents", "fit_text", "fit_truncated"), "Give a context window above"),
    **dict.fromkeys(("cost", "characters_per_price"), "Give a price above"),
}


def overview(tables: Tables, chosen: list[Chosen]) -> None:
    """The two charts of all the text."""
    colours = [each.colour for each in chosen]
    left, right = st.columns(2)
    with left:
        draw_chart(charts.spread(_shortened(tables.named("spread")), colours), key="compare_spread")
    with right:
        draw_chart(charts.sizes(_shortened(tables.named("sizes")), colours), key="compare_sizes")


def _shortened(rows: list[MetricRow]) -> list[MetricRow]:
    return [row | {"tokenizer": short(row["tokenizer"])} for row in rows]


def chosen_metric() -> str:
    return str(st.session_state.get("compare-metric") or "tokens")


def heat_map(tables: Tables, chosen: list[Chosen]) -> None:
    """One metric for each group. Every metric is always on offer, so that the choice never moves by itself."""
    with page.toolbar(vertical_alignment="center", gap="small"):
        name = st.selectbox(
            "Metric",
            list(METRICS),
            format_func=lambda name: METRICS[name].label,
            label_visibility="collapsed",
            **page.kept("compare-metric", 240, among=METRICS),
        )
        as_table = st.toggle("As a table", **page.kept("compare-as-table", holds=bool))
        messages.note("" if as_table else "Click a cell to see the words and documents behind it.")
    if name not in tables.metrics:
        messages.note(f"{_NEEDS[name]} to see this." if name in _NEEDS else "This text has no such figure.")
    elif as_table:
        draw_table(tables.by_group(name, GROUPS_SHOWN), chosen)
    else:
        key = f"compare_heat_{st.session_state.get('compare_clicks', 0)}"
        chart = charts.heat_map(tables, name, [each.colour for each in chosen])
        opener = _opener(key, len(chosen))
        draw_chart(chart._replace(about=f"{chart.about} {LEGEND}"), key=key, on_click=opener, titled=False)
        behind.open_cell(tables, chosen)


def _opener(key: str, tokenizers: int) -> Callable[[], None]:
    def open_clicked() -> None:
        state = st.session_state
        if points := state[key]["selection"]["points"]:
            state[behind.CELL] = divmod(points[0]["point_index"], tokenizers)
            state["compare_clicks"] = state.get("compare_clicks", 0) + 1  # a new key is the only way to unselect

    return open_clicked
