"""`tokenloupe compare`"""

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from tokenloupe.analysis.options import CompareOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Specs

if TYPE_CHECKING:
    from tokenloupe.analysis.corpora.tables import Table, Tables

_BY_GROUP = ("tokens", "bytes_per_token", "tokens_per_word", "premium", "fit_documents")


def run(specs: Specs, inputs: GivenInputs, options: CompareOptions, as_json: Json = False) -> None:
    """Measure which tokenizer suits a corpus."""
    from tokenloupe.analysis.corpora.run import run_comparison
    from tokenloupe.analysis.corpora.tables import LEGEND
    from tokenloupe.cli.output import console, harmless, load_all, print_json, say, tell

    tokenizers = load_all(specs)
    with inputs.reading() as reading:
        tables = run_comparison(tokenizers, reading, options)
    if as_json:
        print_json(tables.named(options.table, options.group, options.against))
        say(tables.verdict.sentence)
    else:
        shown = [table for table in _tables(tables, options) if table.rows]
        for table in shown:
            _print(table)
        say(LEGEND if shown else f"There are no {options.table} to list.")
        console().print(harmless(tables.verdict.sentence), style="bold", soft_wrap=True)
    tell(warnings=tables.warnings)


def _tables(tables: "Tables", options: CompareOptions) -> Iterator["Table"]:
    from tokenloupe.analysis.corpora import detail_tables

    if options.table in ("groups", "totals"):
        yield tables.summary()
        if options.table == "groups":
            yield from (tables.by_group(name) for name in tables.group_metrics if name in _BY_GROUP)
        yield detail_tables.changes(tables.named("changes"))
        return
    rows = tables.named(options.table, options.group, options.against)
    if options.table in ("documents", "words"):
        table_of = detail_tables.words if options.table == "words" else detail_tables.documents
        for _, own in groupby(rows, lambda row: row["tokenizer"]):
            yield table_of(list(own))
    elif options.table == "changes":
        yield detail_tables.changes(rows)
    else:
        yield detail_tables.spread(rows) if options.table == "spread" else detail_tables.sizes(rows)


def _print(table: "Table") -> None:
    from tokenloupe.cli.output import print_table

    # A metric's meaning is left to the manual, for the width of a terminal.
    rows = [
        [f"{cell.marked} ({cell.aside})" if cell.aside and not cell.explains else cell.marked for cell in cells]
        for cells in table.rows
    ]
    print_table(table.headers, rows, title=table.title)
    print()
