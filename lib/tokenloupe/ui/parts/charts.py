"""One look for every chart.

The colours here read well on both themes, and Streamlit colours the text, so a change of theme needs no rerun.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from tokenloupe.core.chart_style import GRID
from tokenloupe.core.chart_style import faded as faded
from tokenloupe.core.chart_style import text as text
from tokenloupe.ui.parts import messages, streamlit_internals
from tokenloupe.ui.parts.palette import COLOURS, Chosen
from tokenloupe.ui.parts.short_names import short

NEUTRAL = "#8a93a8"
_DASHES = ("solid", "dash", "dot", "dashdot")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down", "cross")


def figure(*, x: str = "", y: str = "", height: int = 280) -> Any:
    """An empty plotly figure with these axis titles."""
    streamlit_internals.set_plotly_theme()
    axis = {"gridcolor": GRID, "zeroline": False, "automargin": True, "tickfont": {"size": 12}}
    return go.Figure(
        layout={
            "height": height,
            "margin": {"l": 0, "r": 12, "t": 30, "b": 0},
            "paper_bgcolor": "rgba(0, 0, 0, 0)",
            "plot_bgcolor": "rgba(0, 0, 0, 0)",
            "colorway": COLOURS,
            "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "font": {"size": 12}},
            "hoverlabel": {"namelength": -1},
            "xaxis": {**axis, "title": {"text": text(x), "font": {"size": 12}, "standoff": 8}},
            "yaxis": {**axis, "title": {"text": text(y), "font": {"size": 12}, "standoff": 8}},
        }
    )


def line(chart: Any, name: str, colour: str, x: Sequence[Any], y: Sequence[float], **more: Any) -> None:
    """Each line gets a dash and a marker of its own, so that colour is not the only signal."""
    number = len(chart.data)
    style = {"color": colour, "width": 2, "dash": _DASHES[number % len(_DASHES)]}
    marker = {"symbol": _SYMBOLS[number % len(_SYMBOLS)], "size": 6}
    chart.add_scatter(name=text(name), x=x, y=y, mode="lines+markers", line=style, marker=marker, **more)


def bars(chart: Any, tokenizer: Chosen, x: Sequence[Any], y: Sequence[Any], **more: Any) -> None:
    """One tokenizer's bars, in its colour. Pass users' words in `x` or `y` through `text`."""
    marker = {"color": tokenizer.colour, "cornerradius": 2}
    chart.add_bar(name=text(short(tokenizer.spec)), x=x, y=y, marker=marker, **more)


def rule(chart: Any, x: float, label: str) -> None:
    """A labelled vertical line, such as a limit."""
    chart.add_shape(type="line", x0=x, x1=x, y0=0, y1=1, yref="paper", line={"color": NEUTRAL, "dash": "dash"})
    place = {"x": x, "y": 1, "yref": "paper", "xanchor": "left", "yanchor": "top"}
    if chart.layout.xaxis.type == "log":  # plotly places annotations, unlike shapes, by their logarithm
        place["x"] = math.log10(x)
    chart.add_annotation(text=text(label), showarrow=False, **place)


def show(chart: Any, *, key: str, title: str = "", about: str = "", on_click: Callable[[], None] | None = None) -> None:
    """Draw it, under a title and one line that says how to read it."""
    with st.container(gap="xxsmall"):
        if title:
            st.html(f"<b>{messages.escaped(title)}</b>")
        if about:
            messages.note(about)
        config = {"displaylogo": False, "modeBarButtons": [["toImage", "resetScale2d"]]}
        st.plotly_chart(chart, key=key, config=config, on_select=on_click or "ignore", selection_mode="points")
