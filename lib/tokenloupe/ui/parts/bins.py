"""A click on a histogram of lengths lists the records in that bin, and opens one."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from tokenloupe.core.wording import counted
from tokenloupe.ui.parts import charts, facts, messages

_PAGE_ROWS = 8


class Bin(NamedTuple):
    """The lengths from `least` to `most`, in one of a chart's histograms."""

    series: int
    least: int
    most: int

    @property
    def span(self) -> str:
        return f"{self.least:,} to {self.most:,} tokens" if self.most > self.least else counted(self.least, "token")

    def members(self, lengths: NDArray[np.int64]) -> NDArray[np.intp]:
        """The numbers of its records, longest first."""
        inside = np.flatnonzero((lengths >= self.least) & (lengths <= self.most))
        return inside[np.argsort(-lengths[inside], kind="stable")]


def clickable(chart: Any, whole: Bin, *, key: str, title: str, about: str) -> Bin | None:
    """Draws a chart whose bars have a `Bin` as their custom data, and gives the one whose list is open.

    No key reaches a bar, so a button opens the list of the `whole`.
    """
    state = st.session_state
    own = f"{key}-{state.get('bin_clicks', 0)}"

    def take_click() -> None:
        if points := [point for point in state[own]["selection"]["points"] if point.get("customdata")]:
            state["open_bin"] = key, Bin(*map(int, points[0]["customdata"].split()))
        state["bin_clicks"] = state.get("bin_clicks", 0) + 1  # a new key is the only way to unselect

    with st.container(gap=None):
        charts.show(chart, key=own, title=title, about=about, on_click=take_click)
        if st.button("List the longest", key=f"longest-{key}", icon=":material/sort:", type="tertiary"):
            state["open_bin"] = key, whole
    chart_key, found = state.get("open_bin", (None, None))
    return found if chart_key == key else None


def targets(chart: Any, bins: Sequence[Bin], heights: Sequence[int], noun: str, top: int, **placement: Any) -> None:
    """Unseen bars that reach the `top`, so that a bin of one record is as easy to hit as any other."""
    chart.add_bar(
        y=[top if height else None for height in heights],
        customdata=[" ".join(map(str, each)) for each in bins],
        hovertext=[f"{counted(height, noun)} of {each.span}" for each, height in zip(bins, heights, strict=True)],
        hoverinfo="text",
        marker={"color": "rgba(0, 0, 0, 0)", "line": {"width": 0}},
        **placement,
    )
    chart.update_layout(barmode="overlay", hovermode="closest", dragmode=False, showlegend=False)


def close() -> None:
    st.session_state.pop("open_bin", None)


def dialog(title: str, draw: Callable[[], None]) -> None:
    st.dialog(messages.plain(title), width="large", on_dismiss=close)(draw)()


def pick(
    numbers: NDArray[np.intp], lengths: NDArray[np.int64], describe: Callable[[int], tuple[str, str]], action: str
) -> int | None:
    """Lists records a page at a time, and gives the one to open. `describe` gives a name, and a line to go under it."""
    rows, picked = st.container(gap="xsmall"), None
    pages = -(-len(numbers) // _PAGE_ROWS)
    start = (st.pagination(pages) - 1) * _PAGE_ROWS if pages > 1 else 0
    for number in numbers[start : start + _PAGE_ROWS].tolist():
        name, aside = describe(number)
        with rows:
            if facts.record(
                counted(int(lengths[number]), "token"), f"· {name}", aside, action, f"open-record-{number}"
            ):
                close()
                picked = number
    return picked
