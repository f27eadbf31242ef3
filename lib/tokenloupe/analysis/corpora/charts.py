"""The pictures of a comparison, as plotly's plain dicts. The page, the report and Python all show these.

They take the rows of `Tables.named`. They set no colour for text or background, which are the viewer's.
"""

import math
import re
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

from tokenloupe.analysis.corpora.comparison import MetricRow
from tokenloupe.analysis.corpora.metrics import METRICS
from tokenloupe.analysis.corpora.tables import GROUPS_SHOWN, Cell, Tables
from tokenloupe.core.chart_style import GRID, faded
from tokenloupe.core.chart_style import text as chart_text

Figure = dict[str, Any]

_RATE = "Tokens for 1,000 bytes"
_ROW_PIXELS, _BLOCK_ROWS = 26, 25  # the names stand again above each block of rows
_AXIS_PIXELS = 80  # the height of a chart that its margins and its x axis take
_LONGEST_LABEL = 36
_FLAGGED, _HOT = "rgba(138, 147, 168, 0.3)", "#f28c28"


class Chart(NamedTuple):
    """A figure, with a line that says how to read it."""

    title: str
    about: str
    figure: Figure


def heat_map(tables: Tables, metric: str, colours: Sequence[str]) -> Chart:
    """Groups down, tokenizers across. The second trace has a point for each cell, row by row."""
    rows = tables.cells(metric, GROUPS_SHOWN)
    names = [_wrapped(name, max(14, 110 // len(tables.names))) for name in tables.names]
    name_lines = max(name.count("<br>") for name in names) + 1
    gap = math.ceil((16 * name_lines + 16) / _ROW_PIXELS)
    levels = [number + gap * (number // _BLOCK_ROWS + 1) for number in range(len(rows))]
    shades: list[list[float | None]] = [[None] * len(names) for _ in range(levels[-1] + 1)]
    points = []
    for number, (label, *cells) in enumerate(rows):
        shades[levels[number]] = [-1 if cell.flagged else cell.heat for cell in cells]
        for place, cell in enumerate(cells):
            tip = _tip(label.value, tables.names[place], METRICS[metric].label, cell)
            points.append((place, levels[number], chart_text(cell.marked), tip))
    x, y, texts, tips = map(list, zip(*points, strict=True))
    scale = [[0, _FLAGGED], [0.49, _FLAGGED], [0.5, faded(_HOT, 0.05)], [1, faded(_HOT, 0.72)]]
    fill = {"type": "heatmap", "z": shades, "zmin": -1, "zmax": 1, "colorscale": scale, "xgap": 2, "ygap": 2}
    # A heat map's own cells cannot be selected, so unseen points lie over them.
    values: Figure = {"type": "scatter", "mode": "markers+text", "x": x, "y": y, "text": texts}
    values |= {"hovertext": tips, "hoverinfo": "text", "textfont": {"size": 13}}
    values |= {"marker": {"size": 22, "symbol": "square", "color": "rgba(0, 0, 0, 0)"}}
    heads = [(place, level - 0.62) for level in levels[::_BLOCK_ROWS] for place in range(len(names))]
    labels = [chart_text(_elided(label.value)) for label, *_ in rows]
    hidden = {"showgrid": False, "zeroline": False, "fixedrange": True, "ticks": ""}
    layout = _layout(_ROW_PIXELS * len(shades) + 24, margin={"l": 8, "r": 8, "t": 20, "b": 4}, hoverdistance=200)
    layout |= {
        "xaxis": {**hidden, "showticklabels": False, "range": [-0.5, len(names) - 0.5]},
        "yaxis": _axis("", **hidden, range=[len(shades) - 0.5, -0.5], tickvals=levels, ticktext=labels),
        "annotations": [
            {"x": at, "y": level, "text": f"<b>{names[at]}</b>", "showarrow": False, "yanchor": "bottom", "yshift": 2}
            for at, level in heads
        ],
        "shapes": [
            {
                "type": "line",
                "x0": at - 0.49,
                "x1": at + 0.49,
                "y0": y,
                "y1": y,
                "line": {"color": colours[at], "width": 4},
            }
            for at, y in heads
        ],
    }
    par = "the baseline" if metric == "premium" else "the best in its row"
    shading = (
        f" Deeper orange is further behind {par}; grey cells lose or change text." if METRICS[metric].better else ""
    )
    figure = {"data": [fill | {"showscale": False, "hoverinfo": "skip"}, values], "layout": layout}
    return Chart(METRICS[metric].label, f"{METRICS[metric].meaning}{shading}{tables.cut_note}", figure)


def spread(rows: Sequence[MetricRow], colours: Sequence[str]) -> Chart:
    """A box for each tokenizer."""
    parts = {"lowerfence": "p5", "q1": "p25", "median": "p50", "q3": "p75", "upperfence": "p95"}
    boxes = [
        {"type": "box", "orientation": "h", "y": [place], "name": chart_text(row["tokenizer"]), "width": 0.55}
        | {part: [row[key]] for part, key in parts.items()}
        | {"line": {"color": colour, "width": 2}, "fillcolor": faded(colour, 0.3), "hoverinfo": "x"}
        for place, (row, colour) in enumerate(zip(rows, colours, strict=True))
        if row["documents"]
    ]
    names = [_wrapped(_marked(row), 24) for row in rows]
    layout = _layout(_height(rows), xaxis=_axis(_RATE, rangemode="tozero", showgrid=True))
    layout["yaxis"] = _axis(
        "", range=[len(rows) - 0.5, -0.5], tickvals=[*range(len(rows))], ticktext=names, showgrid=False
    )
    about = "Left is cheaper. A box holds half of the documents, its whiskers nine in ten."
    return Chart("Cost across documents", about, {"data": boxes, "layout": layout})


def sizes(rows: Sequence[MetricRow], colours: Sequence[str]) -> Chart:
    """A point for each tokenizer. The names stand in a column beside it, since points can lie on one another."""
    rates = [row["tokens_per_1000_bytes"] or 0 for row in rows]
    logs = [math.log10(row["vocabulary_size"]) for row in rows]
    top, left, right = 1.1 * max(rates) or 1, min(logs) - 0.15, max(logs) + 0.3
    points, names = [], []
    upwards = sorted(range(len(rows)), key=lambda place: (rates[place], -logs[place]))
    labels = [_wrapped(_marked(row), 24) for row in rows]
    label_pixels = 4 + 16 * max(label.count("<br>") + 1 for label in labels)
    gap = top * min(label_pixels / (_height(rows) - _AXIS_PIXELS), 1 / len(rows))
    levels = _spaced([rates[place] for place in upwards], gap, top)
    for place, (row, colour) in enumerate(zip(rows, colours, strict=True)):
        level = levels[upwards.index(place)]
        marker = {"color": colour, "size": 12, "symbol": "x" if row["flagged"] else "circle"}
        tip = f"{chart_text(_marked(row))}<br>{row['vocabulary_size']:,} entries<br>{_RATE}: {rates[place]:,.1f}"
        points.append(
            {"type": "scatter", "mode": "markers", "x": [row["vocabulary_size"]], "y": [rates[place]], "marker": marker}
            | {"name": chart_text(row["tokenizer"]), "hovertext": [tip], "hoverinfo": "text"}
        )
        names.append(
            {"x": logs[place], "y": rates[place], "ax": right - 0.01, "ay": level}
            | {"axref": "x", "ayref": "y", "xanchor": "left", "align": "left", "text": labels[place]}
            | {"arrowcolor": faded(colour, 0.6), "arrowwidth": 1, "arrowhead": 0, "standoff": 7}
        )
    ticks = [step * 10**power for power in range(8) for step in ((1, 2, 5) if right - left < 2 else (1,))]
    widest = min(24, max(len(_marked(row)) for row in rows))
    layout = _layout(_height(rows), annotations=names, margin={"l": 8, "r": 16 + 7 * widest, "t": 24, "b": 8})
    layout["xaxis"] = _axis("Vocabulary size", type="log", range=[left, right], tickvals=ticks, tickformat="~s")
    layout["yaxis"] = _axis(_RATE, range=[0, top])
    about = "Lower is cheaper, and left is a smaller model. A cross loses or changes text."
    return Chart("Cost against vocabulary size", about, {"data": points, "layout": layout})


def _spaced(wanted: Sequence[float], gap: float, top: float) -> list[float]:
    """Rising levels, kept `gap` apart but near those wanted: a steep line from a point to its name looks like data."""
    levels, lowest = [], gap / 2
    for number, level in enumerate(wanted):
        highest = top - gap * (len(wanted) - number - 0.5)
        levels.append(min(max(level, lowest), highest))
        lowest = levels[-1] + gap
    return levels


def _layout(height: int, **more: object) -> dict[str, object]:
    margin = {"l": 8, "r": 12, "t": 24, "b": 8}
    return {"height": height, "margin": margin, "showlegend": False, "hovermode": "closest", "dragmode": False, **more}


def _axis(title: str, **more: object) -> dict[str, object]:
    named = {"text": title, "font": {"size": 12}, "standoff": 8}
    return {"title": named, "gridcolor": GRID, "zeroline": False, "automargin": True, "tickfont": {"size": 12}, **more}


def _height(rows: Sequence[MetricRow]) -> int:
    return max(260, _AXIS_PIXELS + 36 * len(rows))


def _marked(row: MetricRow) -> str:
    return f"⚠ {row['tokenizer']}" if row["flagged"] else str(row["tokenizer"])


def _tip(group: str, tokenizer: str, label: str, cell: Cell) -> str:
    lines = [group[-120:], tokenizer, f"{label}: {cell.marked}", cell.aside]
    return "<br>".join(map(chart_text, filter(None, lines)))


def _wrapped(name: str, width: int) -> str:
    """On several lines, broken after a slash or a dash where there is one."""
    lines = [""]
    for part in re.split(r"(?<=[/_-])", name):
        for piece in textwrap.wrap(part, width, drop_whitespace=False):
            if len(lines[-1] + piece) > width:
                lines.append("")
            lines[-1] += piece
    return "<br>".join(map(chart_text, lines))


def _elided(label: str) -> str:
    label, half = " ".join(label.split()), _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[: half - 1]}…{label[-half:]}"
