"""Python objects as rows: DataFrames, Series, datasets, records and texts.

pandas, pyarrow and datasets are never imported here. Whoever holds one of their objects has imported them already.
"""

import io
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.wording import as_typed
from tokenloupe.documents.document import Bad, Document
from tokenloupe.documents.limits import TOO_DEEP

_BATCH_ROWS = 256


class GivenRow(NamedTuple):
    """A record, a text or a `Document`, with the label that pandas has for it."""

    value: object
    label: str = ""


class ObjectRows:
    """The rows of one object. They stay in this process: `spool.py` carries them to another."""

    def __init__(self, name: str, rows: Iterable[GivenRow] | None = None) -> None:
        self.name, self._rows = name, rows

    def take(self) -> Iterable[GivenRow]:
        """Only once, since a second pass over a generator would find nothing, and say nothing."""
        if self._rows is None:
            raise InputError(f"{self.name} has been read already, and can be read only once. Give it again.")
        rows, self._rows = self._rows, None
        return rows

    def __reduce__(self) -> tuple[type["ObjectRows"], tuple[str]]:
        return ObjectRows, (self.name,)


def is_a(value: object, library: str, *classes: str) -> bool:
    """`isinstance`, for a library that may not be imported. A user's own module may have its name."""
    found = [getattr(sys.modules.get(library), name, None) for name in classes]
    return any(isinstance(each, type) and isinstance(value, each) for each in found)


def table_rows(table: Any) -> ObjectRows | None:
    """The rows of a pandas, Arrow or datasets object, or None for anything else."""
    if is_a(table, "pandas", "DataFrame"):
        return ObjectRows("DataFrame", _frame_rows(table))
    if is_a(table, "pandas", "Series"):
        return ObjectRows("Series", _series_rows(table))
    if is_a(table, "pyarrow", "Table"):
        batches = table.to_batches(_BATCH_ROWS)
        return ObjectRows(
            "Table", (GivenRow(row) for batch in batches for row in batch.to_pylist(maps_as_pydicts="lossy"))
        )
    if is_a(table, "datasets", "Dataset") and table.format["type"] in ("pandas", "arrow", "polars"):
        table = table.with_format(None, columns=table.format["columns"])  # those formats give a table for each row
    if is_a(table, "datasets", "Dataset", "IterableDataset"):
        return ObjectRows("Dataset", (GivenRow(row) for row in table))
    return None


def text_rows(texts: Iterable[object]) -> ObjectRows:
    """Rows that must each be a text."""
    kind = type(texts).__name__
    if isinstance(texts, Mapping) or (table_rows(texts) and not is_a(texts, "pandas", "Series")):
        raise InputError(f"texts= takes strings, not a {kind}. Give one column, or give the table as an input.")
    if isinstance(texts, bytes | bytearray) or not isinstance(texts, Iterable):
        raise InputError(f"texts= takes a string or an iterable of strings, not {kind}.")
    rows = _series_rows(texts) if is_a(texts, "pandas", "Series") else map(GivenRow, texts)
    record = Bad("it is a record or a list, not a text. Give records as inputs, not as texts.")
    return ObjectRows(
        "texts",
        (GivenRow(record, row.label) if isinstance(row.value, Mapping | list | Document) else row for row in rows),
    )


def items_of(given: object) -> Iterator[object]:
    """Refuses what would iterate as something else than was meant, such as a dict's keys."""
    kind = type(given).__name__
    if is_a(given, "datasets", "DatasetDict", "IterableDatasetDict") and isinstance(given, dict):
        raise InputError(f"A {kind} holds splits. Choose one: {', '.join(f'dataset[{str(key)!r}]' for key in given)}.")
    if isinstance(given, Mapping):
        raise InputError(f"A {kind} is not an input. Put records in a list, or make a DataFrame of columns.")
    if isinstance(given, io.IOBase):
        raise InputError("An open file is not an input. Give its path, or its lines as texts=.")
    if isinstance(given, bytes | bytearray) or not isinstance(given, Iterable):
        raise InputError(
            f"{as_typed(repr(given), 40)}, of type {kind}, is not an input. Give a path, a DataFrame, a Series, a "
            "Dataset, records as dicts, or texts=."
        )
    return iter(given)


def is_record(item: object) -> bool:
    """Whether an item of a list is a row, and not an input of its own. A list of messages is one conversation."""
    if isinstance(item, list | tuple) or is_a(item, "numpy", "ndarray"):
        first = next(iter(item), None)  # type: ignore[call-overload]
        return isinstance(first, Mapping) and ("role" in first or "from" in first)
    return isinstance(item, Mapping | Document) and not is_a(item, "datasets", "DatasetDict", "IterableDatasetDict")


def _series_rows(series: Any) -> Iterator[GivenRow]:
    return (GivenRow(value, repr(label)) for label, value in series.items())


def _frame_rows(frame: Any) -> Iterator[GivenRow]:
    names = [".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame.columns]
    # Twins get their numbers, as in a CSV file, so that neither is taken unasked.
    twins = Counter(names)
    names = [f"{name} ({number})" if twins[name] > 1 else name for number, name in enumerate(names, 1)]
    # After `set_index("id")`, the ids are still wanted.
    levels = {
        str(name): level for level, name in enumerate(frame.index.names) if name is not None and str(name) not in twins
    }
    for start in range(0, len(frame), _BATCH_ROWS):
        part = frame.iloc[start : start + _BATCH_ROWS]
        columns = [column.tolist() for _, column in part.items()]
        columns += [part.index.get_level_values(level).tolist() for level in levels.values()]
        for label, *cells in zip(part.index.tolist(), *columns, strict=True):
            yield GivenRow(dict(zip([*names, *levels], cells, strict=True)), repr(label))


class Simplifier:
    """Turns a row's value into what a JSON parser would give. `text` treats each string, `other` what JSON lacks."""

    def __init__(self, text: Callable[[str], Any], other: Callable[[object], object]) -> None:
        self._text, self._other = text, other

    def row(self, value: object) -> object:
        try:
            if isinstance(value, Document):
                id, text, source, fields = map(self._cell, (value.id, value.text, value.source, value.fields))
                return replace(value, id=id, text=text, source=source, fields=fields)
            return value if isinstance(value, Bad) else self._cell(value)
        except RecursionError:
            return Bad(TOO_DEEP)

    def _cell(self, value: Any) -> Any:
        kind = type(value)
        if kind is str:
            return self._text(value)
        if kind is float:
            return value if value == value else None  # NaN is how pandas says that a cell is missing
        if value is None or kind is bool or (kind is int and value.bit_length() < 64):
            return value
        if kind is dict or isinstance(value, Mapping):
            return {replace_surrogates(str(key))[0]: self._cell(inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._cell(inner) for inner in value]
        return self._foreign(value)

    def _foreign(self, value: Any) -> object:
        if isinstance(value, str):
            return self._text(str.__str__(value))
        if isinstance(value, bytes):  # TensorFlow's datasets and Hive's tables hold their strings so
            try:
                return value.decode()
            except UnicodeDecodeError:
                return self._other(value)
        if type(value).__name__ in ("NAType", "NaTType"):
            return None
        if is_a(value, "pyarrow", "Scalar"):
            return self._cell(value.as_py())
        if is_a(value, "numpy", "ndarray", "number", "bool_") and type(plain := value.tolist()) is not type(value):
            return self._cell(plain)
        return self._other(value)
