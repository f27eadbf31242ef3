"""Parquet, as MaxText reads it: a list<int32> column, one row a sequence."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards import origins
from tokenloupe.shards.columns import LOSS_MASK, PAIR_PART, POSITIONS, SEGMENT_IDS, Column, Columns, TokenSequence
from tokenloupe.shards.formats.base import ShardFormat
from tokenloupe.shards.formats.parquet_columns import Lists, stored_columns, stored_count
from tokenloupe.shards.masks.layout import MaskLayout, find_layouts, flattened
from tokenloupe.shards.masks.rows import BATCH_TOKENS, Flags, MaskedRows
from tokenloupe.shards.shard import Shard, StoredIds
from tokenloupe.shards.stored_files import path_or_stream
from tokenloupe.shards.writer import ShardWriter

COLUMN = "input_ids"
_BATCH_ROWS = 4096
# A compressed size is known only afterwards, so rows still to be written count at these bounds, for each column.
_TOKEN_BYTES, _ROW_BYTES, _GROUP_BYTES, _FOOTER_BYTES = 4.25, 8, 256, 384


def _tokens_that_fit(size: int, rows: int, groups: int, columns: Sequence[Column]) -> int:
    each_column = size / stored_count(columns) - _FOOTER_BYTES - groups * _GROUP_BYTES - rows * _ROW_BYTES
    return int(each_column / _TOKEN_BYTES)


def _list_array(lists: Lists) -> Any:
    """From buffers, since pyarrow imports all of pandas when it is handed a NumPy array."""
    import pyarrow as pa

    offsets, values = np.ascontiguousarray(lists.offsets, np.int32), np.ascontiguousarray(lists.values)
    flat = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])
    return pa.Array.from_buffers(pa.list_(flat.type), len(offsets) - 1, [None, pa.py_buffer(offsets)], children=[flat])


class ParquetWriter(ShardWriter):
    suffix = ".parquet"
    _writer: Any = None
    _groups = _written_rows = _written_tokens = _written_bytes = 0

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
        fit = _tokens_that_fit(self.max_size - self._written_bytes, rows, self._groups + 1, self.columns)
        return fit - (self.tokens - self._written_tokens)

    def _write(self, ids: NDArray[Any], columns: Columns, sequences: list[TokenSequence]) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        offsets = np.cumsum([0, *(len(sequence.ids) for sequence in sequences)], dtype=np.int32)
        stored = stored_columns(ids, columns, offsets)
        table = pa.Table.from_arrays(list(map(_list_array, stored.values())), list(stored))
        settings = {"compression": "zstd", "use_dictionary": False, "write_statistics": False, "store_schema": False}
        self._writer = self._writer or pq.ParquetWriter(self.file, table.schema, **settings)
        self._writer.write_table(table)
        self._written_bytes = self.file.tell()  # a system call, so not for each row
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

        with self._errors(), path_or_stream(self.path) as source, pq.ParquetFile(source) as file:
            self._metadata, fields = file.metadata, file.schema_arrow
            self._leaves = [file.schema.column(i).path for i in range(len(file.schema))]
            names = fields.names  # decoded here, where a failure is caught
        lists = {
            name: field.type.value_type
            for name, field in zip(names, fields, strict=True)
            if hasattr(field.type, "value_field")
        }
        integers = [name for name, kind in lists.items() if pa.types.is_integer(kind)]
        layouts = find_layouts(integers, [name for name, kind in lists.items() if pa.types.is_boolean(kind)])
        if not layouts:
            raise InputError(f"{self.path} has no column that holds lists of integers, so it is not a token shard.")
        self._packed = SEGMENT_IDS.name in integers
        self.dtype = np.dtype(str(lists[layouts[0].ids]))
        if len(layouts) > 1:
            self.is_pair, self._rejected_ids = True, layouts[1].ids
            rejected = copy(self)
            rejected._use(layouts[1])
            self.rejected = rejected
        self._use(layouts[0])

    def _use(self, layout: MaskLayout) -> None:
        self._layout = layout
        leaves = [
            next(place for place, path in enumerate(self._leaves) if path.startswith(f"{name}."))
            for name in layout.id_columns
        ]
        # An empty row counts as one value here; `_read_index` corrects that.
        groups = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        self._set_groups([sum(group.column(leaf).num_values for leaf in leaves) for group in groups])

    def _set_groups(self, counts: list[int]) -> None:
        self._group_starts = np.cumsum([0, *counts])
        self.tokens = int(self._group_starts[-1])

    def _batches(self, columns: list[str], groups: Iterable[int] | None = None) -> Iterator[Any]:
        """A few rows at a time, since other tools may put a whole data set in one row group."""
        import pyarrow.parquet as pq

        settings = {"metadata": self._metadata, "buffer_size": 1 << 20, "pre_buffer": False}
        with self._errors(), path_or_stream(self.path) as source, pq.ParquetFile(source, **settings) as file:
            for group in range(self._metadata.num_row_groups) if groups is None else groups:
                tokens = int(self._group_starts[group + 1] - self._group_starts[group])
                rows = self._metadata.row_group(group).num_rows * BATCH_TOKENS // max(tokens, 1)
                yield from file.iter_batches(min(max(rows, 1), _BATCH_ROWS), [group], columns, use_threads=False)

    def _group_values(self, group: int, is_mask: bool) -> NDArray[Any]:
        layout = self._layout
        if is_mask:
            parts = [layout.read_rows(batch).trained for batch in self._batches(layout.columns, [group])]
        else:
            parts = [layout.read_ids(batch)[0] for batch in self._batches(layout.id_columns, [group])]
        return np.concatenate([np.empty(0, bool if is_mask else self.dtype), *parts])

    def _read(self, start: int, end: int, *, is_mask: bool) -> NDArray[Any]:
        first = int(self._group_starts.searchsorted(start, "right")) - 1
        last = min(int(self._group_starts.searchsorted(end)), len(self._group_starts) - 1)
        parts = [np.empty(0, bool if is_mask else self.dtype)]
        for group in range(first, last):
            offset = self._group_starts[group]
            parts.append(_recent_group_values(self, group, is_mask)[max(start - offset, 0) : end - offset])
        return np.concatenate(parts)

    def read(self, start: int, end: int) -> StoredIds:
        return self._read(start, end, is_mask=False)

    @property
    def stored_tokens(self) -> int:
        return self.tokens + (self._rejected_tokens if self.rejected else 0)

    @cached_property
    def _rejected_tokens(self) -> int:
        return sum(len(flattened(batch[0])[0]) for batch in self._batches([self._rejected_ids]))

    def origin(self, offset: int) -> origins.Origin | None:
        if not (self.is_pair and self.origins_path.is_file()) or self.ends is None:
            return super().origin(offset)
        # The offsets in that file count both replies, so a pair is found by its row.
        return origins.read_row(self.origins_path, int(self.ends.searchsorted(offset, "right")))

    @property
    def has_mask(self) -> bool:
        return self._layout.has_mask

    def read_mask(self, start: int, end: int) -> Flags:
        return self._read(start, end, is_mask=True)

    def masked_rows(self) -> Iterator[MaskedRows]:
        first = 0
        for batch in self._batches(self._layout.columns):
            yield self._layout.read_rows(batch, first)
            first += len(batch)

    def row_fills(self) -> NDArray[np.int64] | None:
        if not self._packed:
            return None
        fills = [np.empty(0, np.int64)]
        for batch in self._batches([SEGMENT_IDS.name]):
            segments, lengths = flattened(batch[0])
            fills.append(np.diff(np.append(0, np.cumsum(segments != 0))[np.append(0, np.cumsum(lengths))]))
        return np.concatenate(fills)

    def blocks(self) -> Iterator[tuple[int, StoredIds]]:
        start = 0
        for batch in self._batches(self._layout.id_columns):
            yield start, (ids := self._layout.read_ids(batch)[0])
            start += len(ids)

    def _read_index(self) -> NDArray[np.int64]:
        layout, none = self._layout, np.empty(0, np.int64)
        lengths = [
            np.concatenate([none, *(layout.read_ids(batch)[1] for batch in self._batches(layout.id_columns, [group]))])
            for group in range(self._metadata.num_row_groups)
        ]
        self._set_groups([int(each.sum()) for each in lengths])
        return np.cumsum(np.concatenate([none, *lengths]))


# Neighbouring documents share a row group, and unpacking one is slow. For all shards together, to bound the memory.
_recent_group_values = lru_cache(maxsize=4)(ParquetShard._group_values)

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
