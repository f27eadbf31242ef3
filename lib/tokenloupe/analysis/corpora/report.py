"""A comparison as a CSV table, and as one HTML page that needs nothing else."""

import json
from collections.abc import Sequence
from html import escape
from itertools import cycle, islice, zip_longest

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.corpora import charts, detail_tables
from tokenloupe.analysis.corpora.comparison import Comparison, MetricRow
from tokenloupe.analysis.corpora.details import Details
from tokenloupe.analysis.corpora.tables import GROUPS_SHOWN, LEGEND, Cell, Table, Tables
from tokenloupe.core.chart_style import COLOURS
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.documents.report import ReadReport

# The colours are see-through, so that they suit a light and a dark page.
TABLE_STYLE = """
.scores { width: 100%; border-collapse: collapse; table-layout: fixed; line-height: 1.3 }
.scores td { font-variant-numeric: tabular-nums }
.scores th, .scores td { padding: .27rem .7rem; border-bottom: 1px solid #8883; text-align: right }
.scores thead th:first-child { width: 22% } .scores th { overflow-wrap: anywhere }
.scores thead th + th { border-bottom: 3px solid #8886 } .scores:not(.texts) tr > * + * { padding-left: .2rem }
.scores tbody th { text-align: left; font-weight: 500 } .scores small { opacity: .75; font-weight: 400 }
.scores th small { display: block } .scores td small { display: block } .scores td span { white-space: nowrap }
.scores.texts :is(th, td) { text-align: left; vertical-align: top } .scores.texts td span { white-space: normal }
.scores.texts td { overflow-wrap: anywhere; unicode-bidi: plaintext } .scores.texts thead th:first-child { width: 16% }
@container (max-width: 40rem) { .scores thead th:first-child { width: 34% } }
.scores .best span { font-weight: 700 }
.scores .flagged { background: repeating-linear-gradient(135deg, #f0383f30 0 5px, #f0383f10 5px 10px) }
"""
_PAGE_STYLE = """
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1.5rem }
h2 { margin: 2.2rem 0 0 } p { margin: .2rem 0 .8rem; opacity: .75 } summary { cursor: pointer; margin: .4rem 0 }
.verdict { font-size: 1.25rem; font-weight: 600; opacity: 1 } .scores { font-size: 14px }
.warning { border-left: 3px solid #f28c28; padding-left: .7rem; opacity: 1; white-space: pre-line }
p { overflow-wrap: anywhere }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(28rem, 1fr)); gap: 0 2rem }
"""
# The ground is opaque, so that a saved picture can be read anywhere.
_DRAW = """
const dark = matchMedia("(prefers-color-scheme: dark)");
function draw() {
  const [color, ground] = dark.matches ? ["#e8eaf0", "#121212"] : ["#1f2430", "#ffffff"];
  document.body.style.background = ground;
  document.querySelectorAll(".chart").forEach((element, number) => {
    const { data, layout } = FIGURES[number];
    const look = { font: { color, family: "system-ui, sans-serif" }, paper_bgcolor: ground, plot_bgcolor: ground };
    const saving = { filename: element.dataset.title, scale: layout.height > 4000 ? 1 : 2 };
    const config = { responsive: true, modeBarButtons: [["toImage"]], toImageButtonOptions: saving };
    Plotly.react(element, data, { ...layout, ...look }, { ...config, displaylogo: false });
  });
}
dark.addEventListener("change", draw);
draw();
"""


def as_csv(rows: Sequence[MetricRow], columns: Sequence[str] = ()) -> bytes:
    """`columns` are for a table that may have no rows."""
    columns = columns or [name for name in rows[0] if name != "best"]
    return safe_csv(columns, ([row[name] for name in columns] for row in rows))


def as_html(tables: Tables, read: ReadReport, colours: Sequence[str] = (), metric: str = "tokens") -> bytes:
    """The verdict, the charts and then the tables. It carries plotly's script, so it needs no network."""
    from plotly.offline import get_plotlyjs

    colours = colours or list(islice(cycle(COLOURS), len(tables.names)))
    pair = [charts.spread(tables.named("spread"), colours), charts.sizes(tables.named("sizes"), colours)]
    heated = [name for name in dict.fromkeys([metric, "premium"]) if name in tables.metrics]
    heat_maps = [charts.heat_map(tables, name, colours) for name in heated]
    settings = [
        LEGEND,
        tables.baseline and f"The baseline is {tables.label(tables.baseline)}.",
        tables.window and f"The window is {tables.window:,} tokens.",
        tables.price and f"A million tokens cost {tables.price:g}.",
    ]
    warnings = filter(None, [*tables.warnings, read.skipped_summary, *read.notes])
    changes = detail_tables.changes(tables.named("changes"), tables.label)
    figures = json.dumps([chart.figure for chart in (*pair, *heat_maps)]).replace("<", "\\u003c")
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Tokenizer comparison</title>',
        f"<style>{_PAGE_STYLE}{TABLE_STYLE}</style><h1>Tokenizer comparison</h1>",
        f'<p class="verdict">{escape(tables.verdict.sentence)}</p>',
        *(f'<p class="warning">{escape(each)}</p>' for each in warnings),
        f"<p>{escape(' '.join(str(each) for each in settings if each))}</p>",
        f'<div class="pair">{"".join(map(_chart, pair))}</div>',
        *map(_chart, heat_maps),
        _section(changes, texts=True),
        _section(tables.summary(), colours),
        *(_section(table) for table in _costly_words(tables)),
        _section(tables.contested(), colours),
        _section(_frequent(tables.comparison), colours),
        "<h2>Every figure, by group</h2>" if tables.group_metrics else "",
        *(_folded(tables.by_group(name, GROUPS_SHOWN), colours) for name in tables.group_metrics),
        f"<script>{get_plotlyjs()}</script><script>const FIGURES = {figures};{_DRAW}</script></html>",
    ]
    return "".join(parts).encode(errors="replace")


def table_html(table: Table, colours: Sequence[str] = (), *, texts: bool = False) -> str:
    """`colours` underline the tokenizers' names. A table of `texts` is set to the left, and wraps."""
    head = "".join(
        f'<th style="border-bottom-color: {colour}">{_breakable(name)}</th>'
        for name, colour in zip_longest(table.headers[1:], colours, fillvalue="#8886")
    )
    body = "".join(
        f"<tr><th>{escape(name.value)}<small>{escape(name.aside)}</small></th>{''.join(map(_cell, cells))}</tr>"
        for name, *cells in table.rows
    )
    kind = "scores texts" if texts else "scores"
    return f'<table class="{kind}"><thead><tr><th></th>{head}</tr></thead><tbody>{body}</tbody></table>'


def _breakable(name: str) -> str:
    """A name that is too wide breaks between its parts, and not before its last letter."""
    return escape(name).replace("_", "_<wbr>").replace("/", "/<wbr>")


def _chart(chart: charts.Chart) -> str:
    title = escape(chart.title)
    return f'<div><h2>{title}</h2><p>{escape(chart.about)}</p><div class="chart" data-title="{title}"></div></div>'


def _section(table: Table, colours: Sequence[str] = (), *, texts: bool = False) -> str:
    if not table.rows:
        return ""
    return f"<h2>{escape(table.title)}</h2><p>{escape(table.meaning)}</p>{table_html(table, colours, texts=texts)}"


def _folded(table: Table, colours: Sequence[str]) -> str:
    title, meaning = escape(table.title), escape(table.meaning)
    return f"<details><summary>{title}</summary><p>{meaning}</p>{table_html(table, colours)}</details>"


def _cell(cell: Cell) -> str:
    heat = f' style="background: rgb(242 140 40 / {0.65 * cell.heat:.2f})"' if cell.heat else ""
    kind = "flagged" if cell.flagged else "best" if cell.best else ""
    return f'<td class="{kind}"{heat}><span>{escape(cell.marked)}</span> <small>{escape(cell.aside)}</small></td>'


def _costly_words(tables: Tables) -> list[Table]:
    """Of the runner-up against the best."""
    best, *others = tables.ranking()
    return [detail_tables.words(Details(tables.comparison).words(place, best)) for place in others[:1]]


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
