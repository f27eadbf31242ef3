"""The charts of a result: against the size of the vocabulary, and for each file."""

import os
from collections.abc import Sequence
from typing import Any

from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.training.gain import Gain
from tokenloupe.training.quality import FileScore
from tokenloupe.ui.parts import charts, page

HEIGHT = 320
_MOST_FILES, _LONGEST_LABEL = 22, 20


def curve(
    points: Sequence[tuple[int, float]],
    colour: str,
    *,
    y: str,
    spelled: str,
    title: str,
    about: str,
    key: str,
    height: int = HEIGHT,
    chosen: int | None = None,
) -> None:
    """`spelled` is the d3 format of a value, and `chosen` a size to mark."""
    if len(points) < 2:
        return
    chart = charts.figure(x="Vocabulary size", y=y, height=height)
    sizes, values = zip(*points, strict=True)
    tip = f"%{{x:,}} tokens: %{{y:{spelled}}}<extra></extra>"
    charts.line(chart, y, colour, sizes, values, hovertemplate=tip)
    if chosen:
        charts.rule(chart, chosen, f"{chosen:,}")
    chart.update_layout(margin={"t": 8, "l": 50, "b": 44}, xaxis_tickformat=",", yaxis_tickformat=spelled)
    charts.show(chart, key=f"sweep-{key}", title=title, about=about)


def gains(rows: Sequence[Gain], colour: str, *, about: str, key: str) -> None:
    """Tokens before and after, with the greatest change on top."""
    if not rows:
        return
    shown = sorted(rows, key=lambda row: -abs(row.saved_share))[:_MOST_FILES]
    chart = _by_file([row.source for row in shown], "Tokens")
    tip = "%{hovertext}: %{x:,} tokens %{fullData.name}<extra></extra>"
    look = {"y": list(range(len(shown))), "orientation": "h", "hovertemplate": tip, "hovertext": chart.layout.meta}
    before, after = [row.before for row in shown], [row.after for row in shown]
    chart.add_bar(name="before", x=before, width=0.8, marker_color=charts.NEUTRAL, opacity=0.45, **look)
    chart.add_bar(name="after", x=after, width=0.4, marker_color=colour, **look)
    for place, row in enumerate(shown):
        at = {"x": 1, "xref": "paper", "xanchor": "left", "y": place}
        chart.add_annotation(text=change(row), showarrow=False, font_size=11, **at)
    chart.update_layout(barmode="overlay", margin={"t": 24, "r": 50}, legend_y=1, xaxis_tickformat=",")
    if len(rows) > len(shown):
        about += f" The {len(shown)} of {len(rows):,} that change most."
    charts.show(chart, key=f"files-{key}", title="Before and after, by file", about=about)
    _download(Gain._fields, rows, key)


def file_scores(rows: Sequence[FileScore], colour: str, *, key: str) -> None:
    """The dearest file is on top."""
    if not rows:
        return
    shown = sorted(rows, key=lambda row: row.bytes_per_token)[:_MOST_FILES]
    chart = _by_file([row.source for row in shown], "Bytes per token")
    chart.add_bar(
        x=[row.bytes_per_token for row in shown],
        y=list(range(len(shown))),
        orientation="h",
        marker={"color": colour, "cornerradius": 2},
        text=[f"{max(row.lost_share, 0.001):.1%} lost" if row.lost_share else "" for row in shown],
        hovertext=chart.layout.meta,
        hovertemplate="%{hovertext}: %{x:.2f} bytes per token<extra></extra>",
    )
    chart.update_layout(margin={"t": 8})
    about = "On the text that was held out of each."
    if len(rows) > len(shown):
        about += f" The lowest {len(shown)} of {len(rows):,}."
    charts.show(chart, key=f"files-{key}", title="Compression by file", about=about)
    _download(FileScore._fields, rows, key)


def change(row: Gain) -> str:
    """Of its tokens, such as −12.5%."""
    return f"{-row.saved_share:+.1%}".replace("-", "−") if row.before != row.after else "0%"


def _by_file(sources: Sequence[str], x: str) -> Any:
    """An empty chart with a row for each. Rows go by number, since two files may have one name."""
    chart = charts.figure(x=x, height=min(HEIGHT, 90 + 36 * len(sources)))
    names = [os.path.basename(source) for source in sources]  # noqa: PTH119 - a source need not be a path
    short = [name if len(name) <= _LONGEST_LABEL else f"…{name[1 - _LONGEST_LABEL :]}" for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(charts.text, short)), "tickfont_size": 11}
    chart.update_yaxes(range=[len(names) - 0.5, -0.5], showgrid=False, **ticks)
    return chart.update_layout(meta=list(map(charts.text, names)))


def _download(columns: Sequence[str], rows: Sequence[Sequence[Any]], key: str) -> None:
    page.download(
        "CSV of all files", "files.csv", lambda: safe_csv(columns, rows), key=f"by-file-{key}", type="tertiary"
    )
