"""`tokenloupe compare`"""

from typing import TYPE_CHECKING

from tokenloupe.analysis.options import CompareOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Specs

if TYPE_CHECKING:
    from tokenloupe.analysis.corpora.tables import Table

_BY_GROUP = ("tokens", "bytes_per_token", "tokens_per_word", "premium")


def run(specs: Specs, inputs: GivenInputs, options: CompareOptions, as_json: Json = False) -> None:
    """Measure which tokenizer suits a corpus."""
    from tokenloupe.analysis.corpora.run import run_comparison
    from tokenloupe.analysis.corpora.tables import LEGEND
    from tokenloupe.cli.output import load_all, print_json, say

    tokenizers = load_all(specs)
    with inputs.reading() as reading:
        tables = run_comparison(tokenizers, reading, options)
    if as_json:
        print_json(tables.to_json())
    else:
        for table in (tables.summary(), *(tables.by_group(name) for name in tables.group_metrics if name in _BY_GROUP)):
            _print(table)
        say(LEGEND)
    if tables.caveat:
        say(tables.caveat, style="yellow")


def _print(table: "Table") -> None:
    from tokenloupe.cli.output import print_table

    rows = [
        [name.value, *(f"{cell.marked} ({cell.aside})" if cell.aside else cell.marked for cell in cells)]
        for name, *cells in table.rows
    ]
    print_table(table.headers, rows, title=table.title)
    print()
