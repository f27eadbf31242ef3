"""Rows as Parquet.

A Parquet file has one schema, and the last record can still change a kept field's type. So batches of rows wait in a
temporary file until every type is known.
"""

import pickle
from typing import IO, cast, get_type_hints

import msgspec
import pyarrow as pa
from pyarrow import parquet

from tokenloupe.chunking.chunker import Chunk
from tokenloupe.chunking.output.field_types import FieldType
from tokenloupe.chunking.output.json_lines import JsonFields
from tokenloupe.chunking.output.rows import FIELDS, ChunkRows, Row
from tokenloupe.core.wording import quoted

BATCH_BYTES = 16_000_000  # roughly, as Python objects. A batch becomes a row group
_ROW_BYTES, _ID_BYTES = 800, 40
_ARROW_TYPES: dict[object, pa.DataType] = {
    str: pa.string(),
    str | None: pa.string(),
    bool: pa.bool_(),
    int: pa.int64(),
    int | None: pa.int64(),
    list[int]: pa.list_(pa.int32()),
    tuple[str, ...]: pa.list_(pa.string()),
}
_COLUMN_TYPES = {name: _ARROW_TYPES[hint] for name, hint in get_type_hints(Chunk).items()}


class ParquetChunkWriter:
    """`waiting` is an empty temporary file. Nothing reaches `stream` before `finish`."""

    def __init__(self, stream: IO[bytes], waiting: IO[bytes], rows: ChunkRows) -> None:
        self._stream, self._waiting = stream, waiting
        self._schema = pa.schema({name: _COLUMN_TYPES[name] for name in rows.chunk_columns})
        self._types = {name: FieldType() for name in rows.kept}
        self._json = JsonFields()
        self._as_json: list[str] = []
        self._batch: list[Row] = []
        self._batch_bytes = self._batches = self._fields_bytes = 0
        self._last_fields: object = None

    @property
    def warnings(self) -> list[str]:
        found = [
            f"No one Parquet type holds every value of the field {quoted(name)}, so each is written as JSON text."
            for name in self._as_json
        ]
        return found + self._json.warnings

    def add(self, row: Row) -> None:
        if (kept := cast("Row | None", row.get(FIELDS))) and kept is not self._last_fields:
            self._last_fields, self._fields_bytes = kept, len(repr(kept))
            for name, value in kept.items():
                self._types[name].see(value)
        self._batch.append(row)
        text, ids = cast("str", row["text"]), cast("list[int]", row["ids"])
        self._batch_bytes += _ROW_BYTES + len(text) + _ID_BYTES * len(ids) + self._fields_bytes
        if self._batch_bytes >= BATCH_BYTES:
            self._put_aside()

    def finish(self) -> None:
        """Writes the file."""
        if self._batch:
            self._put_aside()
        types = {name: each.arrow_type() for name, each in self._types.items()}
        self._as_json = [name for name in types if types[name] is None]
        fields = pa.field(FIELDS, pa.struct(types | dict.fromkeys(self._as_json, pa.string())))
        schema = self._schema.append(fields) if types else self._schema
        self._waiting.seek(0)
        with parquet.ParquetWriter(self._stream, schema, compression="zstd") as writer:
            for _ in range(self._batches):
                table, kept = pickle.load(self._waiting)
                if types:
                    table = table.append_column(fields, pa.array(map(self._stored, kept), fields.type))
                writer.write_table(table)

    def _put_aside(self) -> None:
        table = pa.Table.from_pylist(self._batch, self._schema)
        pickle.dump((table, [row.get(FIELDS) for row in self._batch]), self._waiting)
        self._batch, self._batch_bytes = [], 0
        self._batches += 1

    def _stored(self, kept: Row) -> Row:
        return kept | {
            name: msgspec.json.encode(self._json.convert(name, kept[name])).decode()
            for name in self._as_json
            if kept[name] is not None
        }
