"""A comparison from start to finish."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tokenloupe.analysis.corpora import report
from tokenloupe.analysis.corpora.comparison import compare, find_group
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.analysis.options import CompareOptions
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.reading import Reading


def run_comparison(tokenizers: Sequence[Tokenizer], reading: Reading, options: CompareOptions) -> Tables:
    """Also writes the reports that `options` ask for."""
    if options.baseline and not options.by:
        if Path(options.baseline).is_file():
            reading.include(options.baseline)
        _check_baseline(options.baseline, [file.name for file in reading.files])
    for target in filter(None, (options.html, options.csv)):
        _check_target(Path(target), reading)
    switches = {"parse_special": options.parse_special, "add_special": options.add_special}
    comparison = compare(reading.documents(options.by), tokenizers, by=options.by, **switches)
    tables = Tables(comparison, options.baseline, options.window, options.price)
    if options.html:
        Path(options.html).write_bytes(report.as_html(tables))
    if options.csv:
        Path(options.csv).write_bytes(report.as_csv(tables.rows))
    return tables


def _check_baseline(name: str, files: list[str]) -> None:
    """Before the work. A name that fits several files passes, since those without documents make no group."""

    for file in files:
        with suppress(InputError):
            find_group(name, [file])
            return
    find_group(name, files)


def _check_target(target: Path, reading: Reading) -> None:
    """Before the work, so that neither it nor an input is lost."""
    if target.is_dir() or not target.parent.is_dir():
        raise InputError(f"{target} cannot be written. Name a file in a folder that exists.")
    if target.exists() and reading.holds(target):
        raise InputError(f"{target} is one of the inputs. Write the result somewhere else.")
