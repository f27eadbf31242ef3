"""A comparison as a CSV table, and as one HTML page that needs nothing else."""

import html
import math
from collections.abc import Iterable, Sequence
from typing import Any

from tokenloupe.analysis.corpora.comparison import Comparison, Row
from tokenloupe.analysis.corpora.metrics import LOSS_LIMIT, METRICS
from tokenloupe.engines.vocabulary import show_bytes
from tokenloupe.spreadsheets import safe_csv

LEGEND = (
    f"★ is the best. ⚠ marks a tokenizer that lost over {LOSS_LIMIT:.1%} of the text: "
    "its scores flatter it, and never count as best."
)
_GROUPS_SHOWN = 500
_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1.5rem }
h2 { margin: 2.2rem 0 0 } p { margin: .2rem 0 .8rem; opacity: .75 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .9rem; border-bottom: 1px solid #8884; text-align: right; overflow-wrap: anywhere }
th:first-child, td:first-child { text-align: left }
.best { font-weight: 700 } .flagged { color: light-dark(#b3261e, #ff8a80) }
"""


def shown(row: Row, name: str) -> str:
    """One figure as text, with its marks. Lost text stands beside it."""
    if row[name] is None:
        return "–"
    loss = f" ⚠ {row['lost_share']:.1%} lost" if row["flagged"] and name != "lost_share" else " ⚠" * row["flagged"]
    return format(row[name], METRICS[name].format) + " ★" * (name in row["best"]) + loss


def metrics_in(rows: Sequence[Row]) -> list[str]:
    return [name for name in METRICS if any(row[name] is not None for row in rows)]


def as_csv(rows: Sequence[Row]) -> bytes:
    columns = [name for name in rows[0] if name != "best"]
    return safe_csv(columns, ([row[name] for name in columns] for row in rows))


def as_html(comparison: Comparison, **settings: Any) -> str:
    """`settings` are those of `Comparison.rows`."""
    names = [tokenizer.name for tokenizer in comparison.tokenizers]
    rows = comparison.rows(**settings)
    totals = comparison.total_rows(window=settings.get("window"), price=settings.get("price"))
    summary = [[_text(METRICS[name].label), *(_cell(row, name) for row in totals)] for name in metrics_in(totals)]
    summary.append([_text("Encoding, MB/s"), *(_text(f"{speed:.1f}" if speed else "–") for speed in comparison.speeds)])
    if settings.get("baseline"):
        summary.append([_text("Gini across groups"), *(_text(f"{each or 0:.3f}") for each in comparison.ginis())])
    size = f"{totals[0]['documents']:,} documents, {totals[0]['bytes']:,} bytes."
    sections = [_section("All the text", f"{size} {LEGEND}", ["", *names], summary)]

    count = len(comparison.groups)
    cut = f" The first {_GROUPS_SHOWN} of {count:,} groups." * (count > _GROUPS_SHOWN)
    for name in metrics_in(rows) if count > 1 else []:
        groups = enumerate(list(comparison.groups)[:_GROUPS_SHOWN])
        table = [[_text(group), *(_cell(row, name) for row in rows[number::count])] for number, group in groups]
        sections.append(_section(METRICS[name].label, METRICS[name].meaning + cut, ["", *names], table))

    contested = [
        [_text(f"{each.document.id}: {each.document.text[:80]}"), *(_text(f"{tokens:,}") for tokens in each.tokens)]
        for each in comparison.contested
    ]
    sections.append(_section("Where they differ most", "Tokens in each document.", ["Document", *names], contested))
    frequent = [
        [
            _text(f"{show_bytes(tokenizer.vocabulary.token_bytes[i])!r} × {n:,}")
            for i, n in comparison.most_frequent(place, 15)
        ]
        for place, tokenizer in enumerate(comparison.tokenizers)
    ]
    sections.append(_section("Most frequent tokens", "With their counts.", names, zip(*frequent, strict=False)))
    head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Tokenizer comparison</title>'
    return f"{head}<style>{_STYLE}</style><h1>Tokenizer comparison</h1>{''.join(sections)}</html>"


def _text(text: str) -> str:
    return f"<td>{html.escape(text)}</td>"


def _cell(row: Row, name: str) -> str:
    heat = min(max(math.log2(row[name] or 1), 0) / 5, 0.6) if name == "premium" else 0
    style = "flagged" if row["flagged"] else "best" if name in row["best"] else ""
    return f'<td class="{style}" style="background: rgb(242 140 40 / {heat:.2f})">{html.escape(shown(row, name))}</td>'


def _section(title: str, meaning: str, headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{html.escape(header)}</th>" for header in headers)
    body = "".join(f"<tr>{''.join(row)}</tr>" for row in rows)
    return f"<h2>{html.escape(title)}</h2><p>{html.escape(meaning)}</p><table><tr>{head}</tr>{body}</table>" * bool(
        body
    )
