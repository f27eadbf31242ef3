"""Tables in JSON that are not lists of records: the other layouts of pandas' `to_json`."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from tokenloupe.documents.document import Bad
from tokenloupe.documents.fields import field_names, folded, lookup, names_text
from tokenloupe.documents.records import Records
from tokenloupe.documents.source import OpenFile


def are_cells(value: object) -> bool:
    """A list of plain values."""
    return isinstance(value, list) and bool(value) and not any(isinstance(each, dict | list) for each in value)


def with_named_cells(items: Records, source: OpenFile) -> Records:
    """An array's items. If they are lists of cells, each becomes a record, by a header row or by number."""
    if (first := next(items, None)) is None:
        return items
    line, cells = first
    if not (isinstance(cells, list) and any(isinstance(cell, str) for cell in cells)):
        return chain([first], items)
    named = any(isinstance(cell, str) and names_text(cell, source.options.text_field) for cell in cells)
    if named and not source.options.no_header and all(isinstance(cell, str) for cell in cells):
        names = cells
        source.note("its first row was taken as the header. --no-header reads it as a record.")
    else:
        names, items = [str(number + 1) for number in range(len(cells))], chain([(line, cells)], items)
        source.note("it has no header row, so its columns are called 1, 2 and so on.")
    return ((line, _named(row, names)) for line, row in items)


def _named(row: object, names: list[str]) -> object:
    if not isinstance(row, list):
        return row
    if len(row) != len(names):
        return Bad(f"the row has {len(row)} cells, but the table has {len(names)}.")
    return dict(zip(names, row, strict=True))


def rows_of(table: dict[str, Any], source: OpenFile) -> Iterator[object] | None:
    """The rows, or None if the object is an ordinary record."""
    wanted = source.options.text_field
    if not table or any(isinstance(lookup(table, name), str) for name in field_names(wanted)):
        return None
    if isinstance(table.get("data"), list) and table.keys() <= {"columns", "name", "index", "data"}:
        if are_cells(table.get("columns")):
            names = list(map(str, table["columns"]))
            return (_named(row, names) for row in table["data"])
        if "index" in table and are_cells(table["data"]):  # a Series
            return (cell for cell in table["data"])
    parts = list(table.values())
    if len(parts) > 1 and all(map(are_cells, parts)) and len(set(map(len, parts))) == 1:
        source.note("read as a table with a list for each column.")
        return (dict(zip(table, cells, strict=True)) for cells in zip(*parts, strict=True))
    if not all(isinstance(part, dict) for part in parts):
        return iter(parts) if _are_numbers(table) and any(isinstance(part, str) for part in parts) else None

    def name_text(keys: Collection[str]) -> bool:
        return any(names_text(key, wanted) for key in keys)

    inner = dict.fromkeys(chain.from_iterable(parts)).keys()
    are_alike = all(part.keys() == inner for part in parts)
    if inner and (_are_numbers(inner) or (are_alike and name_text(table))):
        by_column = True
    elif _are_numbers(table) or (len(parts) > 1 and all(map(name_text, parts))):
        by_column = False
    elif are_alike and len(parts) > 1:  # a column has values of one type, and a row need not
        by_column = len({type(value) for value in parts[0].values() if value is not None}) == 1
    else:
        return None
    if by_column:
        source.note("read as a table with an object for each column, as pandas writes it.")
        return (_labelled({name: column.get(label) for name, column in table.items()}, label) for label in inner)
    source.note("read as a table with an object for each row.")
    return (_labelled(row, label) for label, row in table.items())


def _are_numbers(keys: Collection[str]) -> bool:
    return all(key.removeprefix("-").isdecimal() for key in keys)


def _labelled(row: dict[str, Any], label: str) -> dict[str, Any]:
    """The index is the id, unless it merely numbers the rows or they have their own."""
    return row if label.isdecimal() or "id" in map(folded, row) else {"id": label} | row
