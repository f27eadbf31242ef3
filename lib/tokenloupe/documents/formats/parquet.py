"""Parquet, a batch of rows at a time, and only the columns that are needed."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow
from pyarrow.parquet import ParquetFile

from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.fields import folded
from tokenloupe.documents.limits import check_expansion
from tokenloupe.documents.records import BESIDE_MESSAGES, SAMPLE_RECORDS, Records, choose_fields, to_documents
from tokenloupe.documents.source import OpenFile
from tokenloupe.documents.streams import BLOCK_BYTES


def read(source: OpenFile) -> Iterator[Document]:
    try:
        with source.seekable() as stream:
            # Without a buffer size, a whole column of a row group is read at once.
            table = ParquetFile(stream, buffer_size=BLOCK_BYTES, pre_buffer=False)
            if not table.metadata.num_rows:
                return
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            size = sum(group.total_byte_size for group in groups)
            check_expansion(source.file.size or size, size, source.name)
            batch_rows = max(1, min(1024, 4 * BLOCK_BYTES * table.metadata.num_rows // max(size, 1)))
            chosen = choose_fields(_rows(next(table.iter_batches(min(batch_rows, SAMPLE_RECORDS)))), source)
            paths = [*chosen, *source.options.keep_fields]
            if source.options.conversations:
                paths += BESIDE_MESSAGES
            needed = {folded(name) for path in paths for name in (path, path.partition(".")[0])}
            columns = [name for name in table.schema_arrow.names if folded(name) in needed]
            yield from to_documents(_records(table, columns, batch_rows, source), source, unit="row", chosen=chosen)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is damaged or is not Parquet. Get a whole copy. ({error})") from None


def _records(table: ParquetFile, columns: list[str], batch_rows: int, source: OpenFile) -> Records:
    done = 0
    for batch in table.iter_batches(batch_rows, columns=columns, use_threads=False):
        yield from enumerate(_rows(batch), done + 1)
        done += batch.num_rows
        source.progress(done / table.metadata.num_rows)


def _rows(batch: pyarrow.RecordBatch) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = batch.to_pylist(maps_as_pydicts="lossy")
    # Hive and Impala store strings as plain bytes.
    for name in [column.name for column in batch.schema if column.type in (pyarrow.binary(), pyarrow.large_binary())]:
        for row in rows:
            with suppress(UnicodeDecodeError):
                row[name] = None if row[name] is None else row[name].decode()
    return rows
