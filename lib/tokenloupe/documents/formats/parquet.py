"""Parquet, a batch of rows at a time, and only the columns that are needed."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow
from pyarrow.parquet import ParquetFile

from tokenloupe.core.errors import InputError
from tokenloupe.documents.compression import BLOCK_BYTES
from tokenloupe.documents.document import Document
from tokenloupe.documents.formats import columnar
from tokenloupe.documents.limits import check_expansion
from tokenloupe.documents.records import SAMPLE_RECORDS, Records, to_documents
from tokenloupe.documents.source import OpenFile

_FEW_ROWS = 16


def read(source: OpenFile) -> Iterator[Document]:
    try:
        with source.seekable() as stream:
            table = _Table(stream)
            groups = table.groups
            if not groups:
                return
            size = sum(group.total_byte_size for group in groups.values())
            check_expansion(source.file.size or size, size, source.name)
            stream.seek(sum(max(0, chunk.total_compressed_size) for each in groups.values() for chunk in _chunks(each)))
            columnar.check_not_joined(stream, b"\0PAR1PAR1\x15")
            chosen, columns = columnar.choose_columns(table.file.schema_arrow, table.first_rows, source)
            yield from to_documents(_records(table, columns, source), source, unit="row", chosen=chosen)
    except (pyarrow.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{source.name} is damaged or is not Parquet. Get a whole copy. ({error})") from None


class _Table:
    """A Parquet file, read in batches that are limited in bytes."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.file = self._open()
        groups = map(self.file.metadata.row_group, range(self.file.num_row_groups))
        self.groups = {number: group for number, group in enumerate(groups) if group.num_rows}

    def _open(self, **options: Any) -> ParquetFile:
        # Without a buffer size, a whole column of a row group is read at once.
        return ParquetFile(
            self._stream, buffer_size=BLOCK_BYTES, pre_buffer=False, page_checksum_verification=True, **options
        )

    def first_rows(self, columns: list[str]) -> pyarrow.RecordBatch:
        return next(self.batches(next(iter(self.groups)), columns, SAMPLE_RECORDS))

    def batches(self, number: int, columns: list[str], most_rows: int) -> Iterator[pyarrow.RecordBatch]:
        group = self.groups[number]
        inside = tuple(f"{name}." for name in columns)
        chunks = [chunk for chunk in _chunks(group) if f"{chunk.path_in_schema}.".startswith(inside)]
        texts = [chunk for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"]
        if any("DELTA_BYTE_ARRAY" in chunk.encodings for chunk in texts):  # repeats are free, and their size unknown
            most_rows = min(most_rows, _FEW_ROWS)
        stored = sum(chunk.total_uncompressed_size for chunk in chunks)
        repeated = sum(self._longest(number, chunk) * max(1, chunk.num_values // group.num_rows) for chunk in texts)
        rows, seen = min(most_rows, columnar.batch_rows(group.num_rows, stored, repeated)), 0
        for batch in self.file.iter_batches(rows, [number], columns, use_threads=False):
            seen += batch.num_rows
            yield batch
        if seen != group.num_rows:
            raise OSError(f"a group of {group.num_rows:,} rows gave {seen:,}")

    def _longest(self, number: int, chunk: Any) -> int:
        """A dictionary stores a repeated text once, so the stored size says nothing of the size in memory."""
        if not any("DICTIONARY" in name for name in chunk.encodings):
            return 0
        if (size := int(chunk.total_uncompressed_size)) < columnar.REPEATED_BYTES // 32:  # cheaper than a look
            return size
        packed = self._open(metadata=self.file.metadata, read_dictionary=[chunk.path_in_schema])
        batches = packed.iter_batches(1, [number], [chunk.path_in_schema], use_threads=False)
        first = next(batches, None)
        longest = columnar.longest_in_dictionaries(first.columns) if first else 0
        return longest or min(size, columnar.REPEATED_BYTES // _FEW_ROWS)


def _chunks(group: Any) -> list[Any]:
    return [group.column(place) for place in range(group.num_columns)]


def _records(table: _Table, columns: list[str], source: OpenFile) -> Records:
    done, total = 0, sum(group.num_rows for group in table.groups.values())
    for number, group in table.groups.items():
        for batch in table.batches(number, columns, group.num_rows):
            yield from enumerate(columnar.to_rows(batch), done + 1)
            done += batch.num_rows
            source.progress(done / total)
