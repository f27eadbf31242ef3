"""A comparison from start to finish."""

from collections.abc import Sequence
from pathlib import Path

from tokenloupe.analysis.corpora import columns as table_columns
from tokenloupe.analysis.corpora import report
from tokenloupe.analysis.corpora.comparison import compare
from tokenloupe.analysis.corpora.details import COLUMNS
from tokenloupe.analysis.corpora.groups import find_group, fits
from tokenloupe.analysis.corpora.tables import Tables, find_tokenizer
from tokenloupe.analysis.options import CompareOptions
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.reading import Reading
from tokenloupe.workspace.atomic import write_atomically


def run_comparison(tokenizers: Sequence[Tokenizer], reading: Reading, options: CompareOptions) -> Tables:
    """Also writes the reports that `options` ask for. What can be checked is checked before the work."""
    columns = table_columns.prepare(options.column, reading) if options.column else []
    if options.baseline and not (options.by or columns) and Path(options.baseline).is_file():
        reading.include(options.baseline)
    if not options.by:
        groups = columns or [file.name for file in reading.files]
        for role, name in (("baseline", options.baseline), ("group", options.group)):
            # A name that fits several files passes, since those without documents make no group.
            if name and not any(fits(name, group) for group in groups):
                find_group(name, groups, role)
    if options.against:
        find_tokenizer(options.against, [each.name for each in tokenizers])
    _check_targets([Path(target) for target in (options.html, options.csv) if target], reading)

    comparison = compare(
        reading.documents(options.by, *columns),
        tokenizers,
        by=options.by,
        columns=columns,
        focus=options.group,
        parse_special=options.parse_special,
        add_special=options.add_special,
    )
    tables = Tables(comparison, options.baseline, options.window, options.price)
    rows = tables.named(options.table, options.group, options.against)
    if options.html:
        _write(Path(options.html), report.as_html(tables, reading.report))
    if options.csv:
        _write(Path(options.csv), report.as_csv(rows, COLUMNS.get(options.table, ())))
    return tables


def _check_targets(targets: Sequence[Path], reading: Reading) -> None:
    for target in targets:
        if target.is_dir() or not target.parent.is_dir():
            raise InputError(f"{target} cannot be written. Name a file in a folder that exists.")
        if target.exists() and reading.holds(target):
            raise InputError(f"{target} is one of the inputs. Write the result somewhere else.")
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError(f"--html and --csv both name {targets[0]}. Give each a file of its own.")


def _write(target: Path, data: bytes) -> None:
    try:
        if target.exists() and not target.is_file():  # such as /dev/stdout, which must not be replaced
            target.write_bytes(data)
        else:
            write_atomically(target.resolve(), data)
    except OSError as error:
        raise InputError(f"{target} could not be written: {error.strerror}. Name another place.") from None
