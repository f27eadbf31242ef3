"""`tokenloupe compare`"""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from tokenloupe.cli.options import AddSpecial, Json, ParseSpecial, Specs
from tokenloupe.cli.reading import Reading, reads_documents
from tokenloupe.core.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.analysis.corpora.tables import Table

_BY_GROUP = ("tokens", "bytes_per_token", "tokens_per_word", "premium")


@reads_documents
def run(
    specs: Specs,
    reading: Reading,
    by: Annotated[str | None, Option(metavar="FIELD", help="Group by this field, not by file.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="FILE", help="For parallel text: the file or group that premiums are against.")
    ] = None,
    window: Annotated[
        int | None, Option(min=1, metavar="TOKENS", help="A context window, to see how much text fits.")
    ] = None,
    price: Annotated[float | None, Option(min=0, help="Of a million tokens, to see what the text costs.")] = None,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a report that stands alone.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE", help="Also write every figure as CSV.")] = None,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    as_json: Json = False,
) -> None:
    """Measure which tokenizer suits a corpus."""
    from tokenloupe.analysis.corpora import report
    from tokenloupe.analysis.corpora.comparison import compare
    from tokenloupe.analysis.corpora.tables import LEGEND, Tables
    from tokenloupe.cli.output import load_all, print_json, say

    if price is not None and not math.isfinite(price):
        raise InputError(f"--price must be a number, such as 2.5, not {price}.")
    if baseline and not by and Path(baseline).is_file():
        reading.include(baseline)
    if baseline and not by:
        _check_baseline(baseline, [file.name for file in reading.files])
    for target in filter(None, (html, csv)):
        _check_target(target, reading)
    tokenizers = load_all(specs)
    with reading.documents(*filter(None, [by])) as documents:
        result = compare(documents, tokenizers, by=by, parse_special=parse_special, add_special=add_special)
    tables = Tables(result, baseline, window, price)
    if html:
        html.write_bytes(report.as_html(tables))
    if csv:
        csv.write_bytes(report.as_csv(tables.rows))
    if as_json:
        ginis = result.ginis() if baseline else [None] * len(specs)
        print_json([row | {"gini": ginis[number // len(result.groups)]} for number, row in enumerate(tables.rows)])
    else:
        for table in (tables.summary(), *(tables.by_group(name) for name in tables.group_metrics if name in _BY_GROUP)):
            _print(table)
        say(LEGEND)
    if tables.caveat:
        say(tables.caveat, style="yellow")


def _check_baseline(name: str, files: list[str]) -> None:
    """Before the work. A name that fits several files passes, since those without documents make no group."""
    from tokenloupe.analysis.corpora.comparison import find_group

    for file in files:
        with suppress(InputError):
            find_group(name, [file])
            return
    find_group(name, files)


def _check_target(target: Path, reading: Reading) -> None:
    """Before the work, so that neither it nor an input is lost."""
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target} cannot be written. Name a file in a folder that exists.")
    if target.exists() and any(file.kind == "path" and target.samefile(file.location) for file in reading.files):
        raise InputError(f"{target} is one of the inputs. Write the result somewhere else.")


def _print(table: "Table") -> None:
    from tokenloupe.cli.output import print_table

    rows = [
        [name.value, *(cell.marked + f" ({cell.aside})" * bool(cell.aside) for cell in cells)]
        for name, *cells in table.rows
    ]
    print_table(table.headers, rows, title=table.title)
    print()
