"""`tokenloupe compare`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from tokenloupe.cli.options import Json, ParseSpecial, Specs
from tokenloupe.cli.reading import Reading, reads_documents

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
    as_json: Json = False,
) -> None:
    """Measure which tokenizer suits a corpus."""
    from tokenloupe.analysis.corpora import report
    from tokenloupe.analysis.corpora.comparison import compare
    from tokenloupe.analysis.corpora.metrics import METRICS
    from tokenloupe.cli.output import load_all, print_json, print_table, say

    if baseline and not by and Path(baseline).is_file():
        reading.include(baseline)
    with reading.documents(*filter(None, [by])) as documents:
        result = compare(documents, load_all(specs), by=by, parse_special=parse_special)
    rows = result.rows(baseline=baseline, window=window, price=price)
    ginis = result.ginis() if baseline else [None] * len(specs)
    if html:
        html.write_bytes(report.as_html(result, baseline=baseline, window=window, price=price).encode(errors="replace"))
    if csv:
        csv.write_bytes(report.as_csv(rows))
    count = len(result.groups)
    if as_json:
        print_json([row | {"gini": ginis[number // count]} for number, row in enumerate(rows)])
        return

    totals = result.total_rows(window=window, price=price)
    summary = [
        [METRICS[name].label, *(report.shown(row, name) for row in totals)] for name in report.metrics_in(totals)
    ]
    summary.append(["Encoding, MB/s", *(f"{speed or 0:.1f}" for speed in result.speeds)])
    summary += [["Gini across groups", *(f"{each or 0:.3f}" for each in ginis)]] * bool(baseline)
    print_table(["", *specs], summary, title="All the text")
    for name in [name for name in report.metrics_in(rows) if name in _BY_GROUP and count > 1]:
        print()
        table = [
            [group, *(report.shown(row, name) for row in rows[number::count])]
            for number, group in enumerate(result.groups)
        ]
        print_table([by or "File", *specs], table, title=METRICS[name].label)
    say(report.LEGEND)
