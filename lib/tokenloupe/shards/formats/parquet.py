"""Parquet, as MaxText reads it: a list<int32> column, one row a sequence."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards.columns import LOSS_MASK, PAIR_PART, POSITIONS, SEGMENT_IDS, Column, Columns, TokenSequence
from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.formats.parquet_columns import stored_columns, stored_count
from tokenloupe.shards.shard import Shard, StoredIds
from tokenloupe.shards.writer import ShardWriter

COLUMN = "input_ids"
# A compressed size is known only afterwards, so rows still to be written count at these bounds, for each column.
_TOKEN_BYTES, _ROW_BYTES, _GROUP_BYTES, _FOOTER_BYTES = 4.25, 8, 256, 384


def _tokens_that_fit(size: int, rows: int, groups: int, columns: Sequence[Column]) -> int:
    each_column = size / stored_count(columns) - _FOOTER_BYTES - groups * _GROUP_BYTES - rows * _ROW_BYTES
    return int(each_column / _TOKEN_BYTES)


class ParquetWriter(ShardWriter):
    suffix = ".parquet"
    _writer: Any = None
    _groups = _written_rows = _written_tokens = 0

    def __exit__(self, *error: object) -> None:
        if self._writer:
            with suppress(OSError):  # only when the shard is being abandoned
                self._writer.close()
        super().__exit__(*error)

    @classmethod
    def capacity(cls, max_size: int, dtype: str, columns: Sequence[Column]) -> int:
        return _tokens_that_fit(max_size, 1, 1, columns)

    def room(self) -> int:
        rows = len(self.lengths) - self._written_rows + 1
        fit = _tokens_that_fit(self.max_size - self.file.tell(), rows, self._groups + 1, self.columns)
        return fit - (self.tokens - self._written_tokens)

    def _write(self, ids: NDArray[Any], columns: Columns, sequences: list[TokenSequence]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        offsets = np.cumsum([0, *(len(sequence.ids) for sequence in sequences)], dtype=np.int32)
        stored = stored_columns(ids, columns, offsets)
        table = pa.table({name: pa.ListArray.from_arrays(*lists) for name, lists in stored.items()})
        settings = {"compression": "zstd", "use_dictionary": False, "write_statistics": False, "store_schema": False}
        self._writer = self._writer or pq.ParquetWriter(self.file, table.schema, **settings)
        self._writer.write_table(table)
        self._groups, self._written_rows, self._written_tokens = self._groups + 1, len(self.lengths), self.tokens

    def _finish(self) -> None:
        self._writer.close()


class ParquetShard(Shard):
    """Compressed, so read a row group at a time instead of mapped."""

    format = "parquet"
    has_index = True

    @contextmanager
    def _errors(self) -> Iterator[None]:
        import pyarrow as pa

        try:
            yield
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise InputError(f"{self.path} is truncated or is not Parquet: {error}") from None

    def _open(self, dtype: str | None) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        with self._errors(), pq.ParquetFile(self.path) as file:
            self._metadata = metadata = file.metadata
            fields, leaves = file.schema_arrow, [file.schema.column(i).path for i in range(len(file.schema))]
            names = fields.names  # decoded here, where a failure is caught
        lists = {
            name: field.type.value_type
            for name, field in zip(names, fields, strict=True)
            if hasattr(field.type, "value_field") and pa.types.is_integer(field.type.value_type)
        }
        self._column = next((name for name in (COLUMN, "ids", "tokens", *lists) if name in lists), None)
        if self._column is None:
            raise InputError(f"{self.path} has no column that holds lists of integers, so it is not a token shard.")
        self._packed = SEGMENT_IDS.name in lists
        self.dtype = np.dtype(str(lists[self._column]))
        leaf = next(place for place, path in enumerate(leaves) if path.startswith(f"{self._column}."))
        # An empty row counts as one value here; `_read_index` corrects that.
        counts = [metadata.row_group(group).column(leaf).num_values for group in range(metadata.num_row_groups)]
        self._set_groups(counts)

    def _set_groups(self, counts: list[int]) -> None:
        self._group_starts = np.cumsum([0, *counts])
        self.tokens = int(self._group_starts[-1])

    def _group(self, group: int, column: str | None = None) -> Any:
        import pyarrow.parquet as pq

        with self._errors(), pq.ParquetFile(self.path, metadata=self._metadata) as file:
            return file.read_row_group(group, [column or self._column]).column(0).combine_chunks()

    def _group_ids(self, group: int) -> StoredIds:
        ids: StoredIds = self._group(group).flatten().fill_null(0).to_numpy()
        return ids

    def read(self, start: int, end: int) -> StoredIds:
        first = int(self._group_starts.searchsorted(start, "right")) - 1
        last = min(int(self._group_starts.searchsorted(end)), len(self._group_starts) - 1)
        parts = [np.empty(0, self.dtype)]
        for group in range(first, last):
            offset = self._group_starts[group]
            parts.append(_recent_group_ids(self, group)[max(start - offset, 0) : end - offset])
        return np.concatenate(parts)

    def row_fills(self) -> NDArray[np.int64] | None:
        if not self._packed:
            return None
        fills = [np.empty(0, np.int64)]
        for group in range(len(self._group_starts) - 1):
            rows = self._group(group, SEGMENT_IDS.name)
            used = np.append(0, np.cumsum(rows.flatten().fill_null(0).to_numpy() != 0))
            fills.append(np.diff(used[rows.offsets.to_numpy()]))
        return np.concatenate(fills)

    def blocks(self) -> Iterator[tuple[int, StoredIds]]:
        for group, start in enumerate(self._group_starts[:-1].tolist()):
            yield start, self._group_ids(group)

    def _read_index(self) -> NDArray[np.int64]:
        import pyarrow.compute as pc

        groups = map(self._group, range(len(self._group_starts) - 1))
        lengths = [pc.list_value_length(rows).fill_null(0).to_numpy() for rows in groups]
        self._set_groups([int(each.sum()) for each in lengths])
        return np.cumsum(np.concatenate([np.empty(0, np.int64), *lengths]))


# Neighbouring documents share a row group, and unpacking one is slow. For all shards together, to bound the memory.
_recent_group_ids = lru_cache(maxsize=2)(ParquetShard._group_ids)

FORMAT = ShardFormat(
    "parquet",
    ParquetWriter,
    ParquetShard,
    lambda path: path.suffix == ".parquet",
    {"int32": 2**31 - 1},
    'import pyarrow.parquet as pq\n\nids = pq.read_table({path})["input_ids"][0].as_py()',
    columns=(SEGMENT_IDS, POSITIONS, LOSS_MASK, PAIR_PART),
    needs_eos=False,
    compressed=True,
)
