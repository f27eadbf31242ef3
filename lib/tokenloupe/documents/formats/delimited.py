"""CSV and TSV, with whichever separator the spreadsheet's locale chose.

The standard library parses, and only the choice of separator is ours, because the sniffers cut texts. Of 24 tables
(four separators; with a title, one column, or quotes, commas and line ends in cells), `csv.Sniffer` gave the right
texts for 10, and CleverCSV 0.8 for 21: it splits a single column of sentences at their commas. This reads all 24.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.documents import limits
from tokenloupe.documents.document import Bad, Document
from tokenloupe.documents.example_shapes import header_names
from tokenloupe.documents.formats.names import named_format
from tokenloupe.documents.formats.tables import SAMPLE_ROWS, Rows, is_blank, named_header, table_records
from tokenloupe.documents.records import to_documents
from tokenloupe.documents.source import OpenFile
from tokenloupe.documents.streams import split_lines

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
_QUOTES_AS_TEXT = "If quotes are plain text in this file, give --quoting none."
_QUOTE_ADVICE = f'Inside a quoted cell, write each quote twice (""). {_QUOTES_AS_TEXT}'

Dialect = dict[str, Any]


def read(source: OpenFile) -> Iterator[Document]:
    # The module's own limit, 128 KiB, would refuse ordinary articles.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_DOCUMENT_BYTES))
    return to_documents(table_records(_rows(source, _dialect(source)), source), source)


def _rows(source: OpenFile, dialect: Dialect) -> Rows:
    bad_lines: list[int] = []
    row_lines: list[bytes] = []

    def lines() -> Iterator[str]:
        for number, line in enumerate(split_lines(source.utf8_blocks(), source.name), 1):
            row_lines.append(line)
            try:
                yield line.decode() if line != b"\x1a" else ""
            except UnicodeDecodeError:
                bad_lines.append(number)
                yield line.decode(errors="replace")

    reader = csv.reader(lines(), strict=True, **dialect)
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            # Nothing says how many rows stand in the lines after an open quote, so they cannot be counted as skipped.
            if "expected after" not in str(error):
                raise InputError(
                    f"{source.name}, line {line}: a quote opens there and does not close. The file is cut short, or "
                    f'a quote inside a cell is not doubled (""). {_QUOTES_AS_TEXT}'
                ) from None
            if len(row_lines) > 1:
                raise InputError(
                    f"{source.name}, line {line}: a quote opens there and runs on to line {reader.line_num}, where "
                    f"text follows a closing quote, so the rows between cannot be told apart. {_QUOTE_ADVICE}"
                ) from None
            yield line, Bad(f"text follows a closing quote. {_QUOTE_ADVICE}")
        else:
            if len(row_lines) > 1 and not source.options.quoting:
                _check_not_merged(row_lines, dialect["delimiter"], len(cells), line, source)
            if line > 1 or not _EXCEL_HINT.match(source.head_text):
                yield (bad_lines[0], Bad(source.encoding.complaint)) if bad_lines else (line, cells)
        bad_lines.clear()
        row_lines.clear()


def _check_not_merged(lines: list[bytes], delimiter: str, width: int, line: int, source: OpenFile) -> None:
    """Two stray quotes make one valid cell of all the rows between them. The sign is that each line is a whole row."""
    first, *others = [each.rstrip(b"\r\n").split(delimiter.encode()) for each in lines if each.strip()]
    is_tsv = delimiter == "\t" and (source.options.format or named_format(source.name)) == "tsv"
    if any(len(cells) < width or not cells[0].strip(b' "') for cells in (first, *others)):  # prose, or indented code
        return
    columns = [[cells[place] for cells in (first, *others)] for place in (*range(width - 1), -1)]
    if width > 1 and (is_tsv or any(map(_counts_on, columns))):
        raise InputError(
            f"{source.name}, line {line}: a quote opens there and closes on line {line + len(lines) - 1}, but each of "
            f"these lines looks like a row of its own. {_QUOTES_AS_TEXT} If they are one cell, give --quoting csv."
        )
    # Prose has commas too, but a space follows them.
    if is_tsv or (width > 1 and all(any(cell[:1] != b" " for cell in cells[1:]) for cells in others)):
        source.note(f"a quoted cell spans lines that each look like a row, and was read as one. {_QUOTES_AS_TEXT}")


def _counts_on(cells: list[bytes]) -> bool:
    """Whether they are ids such as 7, 8, 9 or `doc7`, `doc8`."""
    ids = [match for cell in cells if (match := re.fullmatch(rb"(\D{0,20})(\d{1,18})", cell))]
    return len(ids) == len(cells) and all(a[1] == b[1] and int(a[2]) + 1 == int(b[2]) for a, b in pairwise(ids))


def _dialect(source: OpenFile) -> Dialect:
    given, hint = source.options.separator, _EXCEL_HINT.match(source.head_text)
    if given and (len(given) != 1 or given in '"\r\n'):
        raise InputError(f"{source.name} is a table, so --separator must be the one character between its cells.")
    tabs_first = (source.options.format or named_format(source.name)) == "tsv"
    delimiters = given or (hint[1] if hint else "\t,;|" if tabs_first else ",;\t|")
    quoting = csv.QUOTE_NONE if source.options.quoting == "none" else csv.QUOTE_MINIMAL
    dialects: list[Dialect] = [{"delimiter": each, "quoting": quoting} for each in delimiters]
    found = max(dialects, key=lambda each: _fit(source, each))
    rows = _sample(source, found)
    header = rows[named_header(rows, header_names(source.options)) or 0] if rows else []
    if len(header) > 1 and all(cell.startswith(" ") for cell in header[1:]):
        found["skipinitialspace"] = True  # typed by hand, as `id, text`
    if found["delimiter"] == "\t" and not source.options.quoting and _quotes_are_plain(source):
        source.note("its quotes do not enclose cells, so they were kept as text. --quoting csv reads them as in CSV.")
        found["quoting"] = csv.QUOTE_NONE
    return found


def _sample(source: OpenFile, dialect: Dialect) -> list[list[str]]:
    reader = csv.reader(io.StringIO(source.head_text, newline=""), **dialect)
    return list(islice((cells for cells in reader if not is_blank(cells)), SAMPLE_ROWS))


def _fit(source: OpenFile, dialect: Dialect) -> tuple[bool, bool, float]:
    """A separator fits if it brings out the text column's name, and gives rows as wide as the header."""
    if not (rows := _sample(source, dialect)):
        return False, False, 0
    place = None if source.options.no_header else named_header(rows, header_names(source.options))
    table = rows[place or 0 :]
    width = len(table[0] if place is not None else table[len(table) // 2])
    share = sum(len(cells) == width for cells in table) / len(table)
    return place is not None, width > 1 and (place is not None or share > 0.8), share


def _quotes_are_plain(source: OpenFile) -> bool:
    """Spreadsheets quote the cells of a TSV as in a CSV. Databases and scripts do not."""
    try:
        for _ in csv.reader(io.StringIO(source.head_text, newline=""), delimiter="\t", strict=True):
            pass
    except csv.Error as error:
        return "expected after" in str(error)
    return False
