"""A comparison as a CSV table, and as one HTML page that needs nothing else."""

from collections.abc import Sequence
from html import escape
from itertools import zip_longest

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.corpora.comparison import Comparison, MetricRow
from tokenloupe.analysis.corpora.tables import LEGEND, Cell, Table, Tables
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.vocabulary import show_bytes

GROUPS_SHOWN = 500
# The colours are see-through, so that they suit a light and a dark page.
TABLE_STYLE = """
.scores { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; line-height: 1.3 }
.scores th, .scores td { padding: .27rem .7rem; border-bottom: 1px solid #8883; text-align: right }
.scores th { overflow-wrap: anywhere } .scores thead th + th { width: 16%; border-bottom: 3px solid #8886 }
.scores tbody th { text-align: left; font-weight: 500 } .scores small { opacity: .75; font-weight: 400 }
.scores th small { display: block } .scores td small { margin-right: .5em } .scores td > * { white-space: nowrap }
.scores .best span { font-weight: 700 }
.scores .flagged { background: repeating-linear-gradient(135deg, #f0383f30 0 5px, #f0383f10 5px 10px) }
"""
_PAGE_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1.5rem }
h2 { margin: 2.2rem 0 0 } p { margin: .2rem 0 .8rem; opacity: .75 }
"""


def as_csv(rows: Sequence[MetricRow]) -> bytes:
    columns = [name for name in rows[0] if name != "best"]
    return safe_csv(columns, ([row[name] for name in columns] for row in rows))


def as_html(tables: Tables) -> bytes:
    by_group = [tables.by_group(name, GROUPS_SHOWN) for name in tables.group_metrics]
    sections = "".join(
        f"<h2>{escape(table.title)}</h2><p>{escape(table.meaning)}</p>{table_html(table)}"
        for table in (tables.summary(), *by_group, tables.contested(), _frequent(tables.comparison))
        if table.rows
    )
    settings = [
        tables.baseline and f"The baseline is {tables.label(tables.baseline)}.",
        tables.caveat,
        tables.window and f"The window is {tables.window:,} tokens.",
        tables.price and f"A million tokens cost {tables.price:g}.",
    ]
    notes = escape(" ".join([LEGEND, *(str(each) for each in settings if each)]))
    head = '<!doctype html><html lang="en"><meta charset="utf-8"><title>Tokenizer comparison</title>'
    page = f"{head}<style>{_PAGE_STYLE}{TABLE_STYLE}</style><h1>Tokenizer comparison</h1><p>{notes}</p>{sections}"
    return f"{page}</html>".encode(errors="replace")


def table_html(table: Table, colours: Sequence[str] = ()) -> str:
    """`colours` underline the tokenizers' names."""
    head = "".join(
        f'<th style="border-bottom-color: {colour}">{escape(name)}</th>'
        for name, colour in zip_longest(table.headers[1:], colours, fillvalue="#8886")
    )
    body = "".join(
        f"<tr><th>{escape(name.value)}<small>{escape(name.aside)}</small></th>{''.join(map(_cell, cells))}</tr>"
        for name, *cells in table.rows
    )
    return f'<table class="scores"><thead><tr><th></th>{head}</tr></thead><tbody>{body}</tbody></table>'


def _cell(cell: Cell) -> str:
    heat = f' style="background: rgb(242 140 40 / {0.65 * cell.heat:.2f})"' if cell.heat else ""
    kind = "flagged" if cell.flagged else "best" if cell.best else ""
    return f'<td class="{kind}"{heat}><small>{escape(cell.aside)}</small> <span>{escape(cell.marked)}</span></td>'


def _frequent(comparison: Comparison) -> Table:
    columns = [
        [
            Cell(visible(show_bytes(tokenizer.vocabulary.token_bytes[token_id]))[:24], f"{count:,} ×")
            for token_id, count in comparison.most_frequent(place, 15)
        ]
        for place, tokenizer in enumerate(comparison.tokenizers)
    ]
    rows = [[Cell(str(rank)), *cells] for rank, cells in enumerate(zip_longest(*columns, fillvalue=Cell("")), 1)]
    rows.append([Cell("Unused tokens"), *(Cell(f"{len(comparison.unused(at)):,}") for at in range(len(columns)))])
    names = [tokenizer.name for tokenizer in comparison.tokenizers]
    return Table("Most frequent tokens", "A space is shown as ·, and a line end as ↵.", ["", *names], rows)
