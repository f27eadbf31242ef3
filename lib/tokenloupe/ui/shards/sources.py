"""Which sources the tokens come from, from the start of an export to its end."""

from itertools import pairwise

import numpy as np
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.shards.sources import SourcesAlong, sources_along
from tokenloupe.ui.parts import charts, messages, page, palette, sources
from tokenloupe.ui.shards.opened import Opened, progress_bar

_STRETCHES = 60
_DOCUMENTS_IN_A_STRETCH, _FEWEST_STRETCHES = 30, 12


def show(opened: Opened) -> None:
    """Draws nothing for shards of one source, or until their documents have been found."""
    if opened.ends is None:
        return

    def read() -> SourcesAlong | str | None:
        count = 0 if opened.ends is None else len(opened.ends) // _DOCUMENTS_IN_A_STRETCH
        with progress_bar("Reading the sources") as advance:
            try:
                return sources_along(
                    opened.dataset, min(max(count, _FEWEST_STRETCHES), _STRETCHES), palette.MOST, advance
                )
            except InputError as error:
                return f"The sources cannot be drawn: {error}"

    found = page.remembered("shards_sources", (opened.dataset.path, opened.stamp), read)
    if isinstance(found, str):
        messages.note(found)
    elif found and len(found.tokens) > 1:
        with st.container(gap="xxsmall"):
            _draw(found, opened)


def _draw(found: SourcesAlong, opened: Opened) -> None:
    edges, total = np.array(found.edges), found.edges[-1]
    widths, spans = np.diff(edges), [f"Tokens {start:,} to {end - 1:,}" for start, end in pairwise(found.edges)]
    chart = charts.figure(x="Position, in tokens", y="Share of tokens", height=300)
    names = sources.short_names(list(found.tokens))
    for number, (name, tokens) in enumerate(zip(names, found.tokens.values(), strict=True)):
        chart.add_bar(
            name=charts.text(f"{name} ({tokens.sum() / total:.1%})"),
            x=(edges[:-1] + widths / 2).tolist(),
            y=(tokens / widths).tolist(),
            width=(widths * 0.94).tolist(),
            marker=sources.marker(number),
            customdata=spans,
            hovertemplate="%{customdata}: %{y:.1%}",
        )
    chart.update_layout(barmode="stack", legend_traceorder="normal")
    chart.update_yaxes(tickformat=".0%", range=[0, 1])
    about = "Each bar is an equal stretch of the shards. Level bands mean that the sources are well mixed."
    records = opened.dataset.records
    held_out = sum(each.tokens for each in records.values() if each.split == "val")
    if 0 < held_out < total:
        chart.add_vline(held_out, line={"color": charts.NEUTRAL, "dash": "dash"})
        about += " The validation split lies left of the dashed line."
    if opened.dataset.manifest and opened.dataset.manifest.options.get("pack"):
        about += " Padding counts with the document before it."
    charts.show(chart, key="shard-sources", title="Sources along the export", about=about)
    rows = [
        (start, end, name, int(tokens[place]))
        for place, (start, end) in enumerate(pairwise(found.edges))
        for name, tokens in found.tokens.items()
    ]
    header = ["start", "end", "source", "tokens"]
    page.download("Download sources as CSV", "sources.csv", lambda: safe_csv(header, rows), type="tertiary")
