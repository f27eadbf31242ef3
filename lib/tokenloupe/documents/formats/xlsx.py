"""Excel workbooks, a row at a time."""

import datetime
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cache, partial
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.cell.read_only import ReadOnlyCell

from tokenloupe.core.wording import quoted
from tokenloupe.documents.document import Document
from tokenloupe.documents.example_shapes import header_names
from tokenloupe.documents.formats.office import office_file
from tokenloupe.documents.formats.tables import SAMPLE_ROWS, is_blank, named_header, table_records
from tokenloupe.documents.records import as_text, to_documents
from tokenloupe.documents.source import OpenFile

_Filled = Iterator[tuple[int, list[str]]]  # rows that hold something, each with its number

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-F])_")  # how Excel stores a carriage return

warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")  # about styles that it could not write back


def read(source: OpenFile) -> Iterator[Document]:
    with office_file(source, "an xlsx workbook") as stream, ExitStack() as opened:

        @cache
        def book(*, values: bool) -> Any:
            """openpyxl gives either saved values or formulas, and most files never need the second."""
            loaded = openpyxl.load_workbook(stream, read_only=True, data_only=values, keep_links=False)
            return opened.enter_context(closing(loaded))

        rows = partial(_rows, with_formulas=partial(book, values=False), source=source)
        sheets = _sheets_to_read(book(values=True).worksheets, rows, source)
        for sheet in sheets:
            where = f"{source.name}:{sheet.title}" if len(sheets) > 1 else source.name
            records = table_records(rows(sheet, keep_blank=source.options.keep_blank), source, ragged=True)
            for document in to_documents(records, source, unit=f"sheet {quoted(sheet.title)}, row"):
                if document.id == f"{source.name}:{document.line}":
                    document.id = f"{where}:{document.line}"
                yield document


def _sheets_to_read(sheets: list[Any], rows: Callable[[Any], _Filled], source: OpenFile) -> list[Any]:
    """The visible sheets that name the text column; failing that, all that hold anything."""
    samples = {sheet: [cells for _, cells in islice(rows(sheet), SAMPLE_ROWS)] for sheet in sheets}
    filled = [sheet for sheet in sheets if samples[sheet]]
    visible = [sheet for sheet in filled if sheet.sheet_state == "visible"] or filled
    named = [sheet for sheet in visible if named_header(samples[sheet], header_names(source.options)) is not None]
    chosen = visible if source.options.no_header else named or visible
    if len(filled) > 1:
        titles = ", ".join(quoted(sheet.title) for sheet in chosen)
        others = " The others are hidden or have no text column." if len(chosen) < len(filled) else ""
        source.note(f"read {len(chosen)} of {len(filled)} sheets: {titles}.{others}")
    return chosen


def _rows(sheet: Any, with_formulas: Callable[[], Any], source: OpenFile, *, keep_blank: bool = False) -> _Filled:
    """A formula with no saved value gives its own text: pandas saves any text that starts with `=` in that way."""
    formulas, last = None, 0
    for number, row in _numbered(sheet):
        values = [cell.value for cell in row]
        if unsaved := [place for place, cell in enumerate(row) if _may_be_unsaved(cell)]:
            formulas = formulas or _numbered(with_formulas()[sheet.title])
            as_typed = next(cells for other, cells in formulas if other == number)
            for place in unsaved:
                if isinstance(formula := as_typed[place].value, str):
                    values[place] = formula
                    source.note("a formula with no saved value was read as its own text.")
        cells = [_cell_text(value) for value in values]
        if keep_blank and any(cells):  # a sheet has no end, so empty rows count only above one that holds something
            yield from ((empty, []) for empty in range(last + 1, number))
            yield (last := number), cells
        elif not is_blank(cells):
            yield number, cells


def _numbered(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some writers store a wrong size, which would cut the table
    return enumerate(sheet.iter_rows(), 1)


def _may_be_unsaved(cell: Any) -> bool:
    """A cell that has only a style looks the same. A formula whose saved value is empty has another type."""
    return isinstance(cell, ReadOnlyCell) and cell.value is None and cell.data_type == "n"


def _cell_text(value: object) -> str:
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else as_text(value)
