"""Excel workbooks, a row at a time."""

import datetime
import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import openpyxl

from tokenloupe.core.wording import quoted
from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.office import office_file
from tokenloupe.documents.formats.tables import SAMPLE_ROWS, is_blank, named_header, table_records
from tokenloupe.documents.records import as_text, to_documents
from tokenloupe.documents.source import OpenFile

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")  # how Excel stores a carriage return

warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")  # about styles that it could not write back


def read(source: OpenFile) -> Iterator[Document]:
    with (
        office_file(source, "an xlsx workbook") as stream,
        closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book,
    ):
        sheets = _sheets_to_read(book.worksheets, source)
        for sheet in sheets:
            where = f"{source.name}:{sheet.title}" if len(sheets) > 1 else source.name
            records = table_records(_rows(sheet), source, ragged=True)
            for document in to_documents(records, source, unit=f"sheet {quoted(sheet.title)}, row"):
                if document.id == f"{source.name}:{document.line}":
                    document.id = f"{where}:{document.line}"
                yield document


def _sheets_to_read(sheets: list[Any], source: OpenFile) -> list[Any]:
    """The visible sheets that name the text column; failing that, all that hold anything."""
    samples = {sheet: [cells for _, cells in islice(_rows(sheet), SAMPLE_ROWS)] for sheet in sheets}
    filled = [sheet for sheet in sheets if samples[sheet]]
    visible = [sheet for sheet in filled if sheet.sheet_state == "visible"] or filled
    named = [sheet for sheet in visible if named_header(samples[sheet], source.options.text_field) is not None]
    chosen = visible if source.options.no_header else named or visible
    if len(filled) > 1:
        titles = ", ".join(quoted(sheet.title) for sheet in chosen)
        others = " The others are hidden or have no text column." if len(chosen) < len(filled) else ""
        source.note(f"read {len(chosen)} of {len(filled)} sheets: {titles}.{others}")
    return chosen


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    sheet.reset_dimensions()  # some writers store a wrong size, which would cut the table
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if not is_blank(cells := [_cell_text(value) for value in values]):
            yield number, cells


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else as_text(value)
