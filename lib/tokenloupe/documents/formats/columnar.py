"""What Parquet and Arrow share: choosing the columns to read, and turning their batches into records."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import IO, Any

import pyarrow
from pyarrow import types

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents.compression import blocks_of
from tokenloupe.documents.example_shapes import part_of
from tokenloupe.documents.fields import field_names, folded
from tokenloupe.documents.records import BESIDE_MESSAGES, choose_fields
from tokenloupe.documents.source import OpenFile

BATCH_BYTES = 1 << 22
REPEATED_BYTES = 1 << 25  # what a batch may come to if every row repeats the longest value of a dictionary
_BATCH_ROWS = 1024
_BYTES = (pyarrow.binary(), pyarrow.large_binary(), pyarrow.binary_view())
_STRINGS = (pyarrow.string(), pyarrow.large_string(), pyarrow.string_view())


def choose_columns(
    schema: pyarrow.Schema, first_rows: Callable[[list[str]], pyarrow.RecordBatch], source: OpenFile
) -> tuple[tuple[str, str], list[str]]:
    """The text and id fields, and the columns to read. Others are looked at only where they might be the text."""
    options = source.options
    wanted = field_names(options.text_field) or ("text",)
    is_settled = any(column.name == wanted[0] and column.type in _STRINGS for column in schema)
    asked = _columns_with(schema, [*wanted, options.id_field or "id"])
    sampled = [column.name for column in schema if column.name in asked or (not is_settled and _has_text(column.type))]
    rows = (to_rows(first_rows(sampled)) if sampled else []) or [{}]
    inner = {column.name: dict.fromkeys(column.type.names) for column in schema if types.is_struct(column.type)}
    source.report.saw_fields([dict.fromkeys(schema.names) | inner])
    chosen = choose_fields([dict.fromkeys(schema.names) | row for row in rows], source)
    if schema.names.count(chosen[0]) > 1:
        raise InputError(f"{source.name} has two columns called {quoted(chosen[0])}. Rename one of them.")
    beside: Iterable[str] = BESIDE_MESSAGES if options.conversations else ()
    if options.chat:  # any other column of text is read only to say that it is left out
        beside = [*wanted, *(each.name for each in schema if part_of(each.name) or _has_text(each.type))]
    return chosen, _columns_with(schema, [*chosen, *options.keep_fields, *beside])


def _columns_with(schema: pyarrow.Schema, paths: Iterable[str]) -> list[str]:
    needed = {folded(name) for path in paths for name in (path, path.partition(".")[0])}
    return [name for name in schema.names if folded(name) in needed]


def _has_text(kind: Any) -> bool:
    if isinstance(kind, pyarrow.BaseExtensionType):
        return _has_text(kind.storage_type)
    if types.is_dictionary(kind):
        return _has_text(kind.value_type)
    return kind in _STRINGS or kind in _BYTES or any(_has_text(kind.field(n).type) for n in range(kind.num_fields))


def check_not_joined(after_rows: IO[bytes], seam: bytes) -> None:
    """After `cat`, the last file's footer is used on the first file's rows, and the others are never read."""
    tail = b""
    for block in blocks_of(after_rows):
        if seam in tail + block:
            raise OSError("it is several files joined into one: give them one by one")
        tail = block[-len(seam) :]


def batch_rows(rows: int, stored_bytes: int, repeated_bytes: int) -> int:
    """How many of `rows` to take at once. `repeated_bytes` is the most that dictionaries can add to one row."""
    by_size = BATCH_BYTES * rows // max(stored_bytes, 1)
    return max(1, min(_BATCH_ROWS, by_size, REPEATED_BYTES // max(repeated_bytes, 1)))


def longest_in_dictionaries(columns: Iterable[Any]) -> int:
    """In bytes, summed over the dictionaries of text in these arrays."""
    return sum(_longest(dictionary) for column in columns for dictionary in _dictionaries(column))


def _dictionaries(array: Any) -> Iterator[Any]:
    if types.is_dictionary(array.type):
        yield array.dictionary
    elif types.is_struct(array.type):
        for place in range(array.type.num_fields):
            yield from _dictionaries(array.field(place))
    elif hasattr(array, "values"):
        yield from _dictionaries(array.values)


def _longest(values: Any) -> int:
    if values.type not in (*_STRINGS, *_BYTES):
        return 0
    from pyarrow import compute

    return compute.max(compute.binary_length(values.cast(pyarrow.large_binary()))).as_py() or 0


def to_rows(batch: pyarrow.RecordBatch) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]]
    try:
        rows = batch.to_pylist(maps_as_pydicts="lossy")
    except (OverflowError, ValueError, KeyError):
        rows = [_value(row) for row in batch.to_struct_array()]
    # Hive and Impala store strings as plain bytes.
    for name in [column.name for column in batch.schema if column.type in _BYTES]:
        for row in rows:
            with suppress(UnicodeDecodeError):
                row[name] = row[name].decode() if isinstance(row[name], bytes) else row[name]
    return rows


def _value(scalar: Any) -> Any:
    """Also for what Python cannot hold, such as a date in the year 0. Bad UTF-8 stays bytes, and so is no text."""
    with suppress(OverflowError, ValueError, KeyError):
        return scalar.as_py(maps_as_pydicts="lossy")
    if types.is_struct(scalar.type):
        return {column.name: _value(scalar[place]) for place, column in enumerate(scalar.type)}
    if types.is_map(scalar.type):
        return {_value(pair[0]): _value(pair[1]) for pair in scalar.values}
    if hasattr(scalar, "values"):
        return [_value(item) for item in scalar.values]
    if types.is_temporal(scalar.type):
        with suppress(pyarrow.ArrowException):
            return scalar.cast(pyarrow.string()).as_py()
    if scalar.type in _STRINGS:
        return scalar.as_buffer().to_pybytes()
    return _value(scalar.value) if isinstance(scalar.value, pyarrow.Scalar) else scalar.value
