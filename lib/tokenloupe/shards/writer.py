"""What writing a shard has in common across formats."""

import hashlib
from array import array
from collections.abc import Sequence
from contextlib import nullcontext
from io import SEEK_END, BufferedIOBase
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokenloupe.shards import origins
from tokenloupe.shards.columns import LOSS_MASK, Column, Columns, TokenSequence
from tokenloupe.shards.output import OutputFolder

_FLUSH_TOKENS = 1 << 20
_FLUSH_SEQUENCES = 1 << 15


class Written(msgspec.Struct):
    """A finished shard that has not got its real name yet."""

    bytes: int
    tokens: int
    documents: int
    sequences: int
    unknown_tokens: int
    hashes: dict[str, str]  # by file suffix


def unfinished(number: int, suffix: str) -> str:
    """The name of a shard's file until the export is done. No reader takes it."""
    return f"{number}{suffix}.partial"


def stream_hash(stream: BufferedIOBase) -> str:
    stream.seek(0)
    return hashlib.file_digest(stream, "sha256").hexdigest()


class ShardWriter:
    """Raw ids after an optional header. Formats add their own index in `_finish`, and store columns in `_write`."""

    suffix: str
    header_bytes = 0
    mask_suffix = ""  # of a file beside the ids with a byte for each, where the format keeps its loss mask so

    def __init__(
        self,
        folder: OutputFolder,
        number: int,
        dtype: str,
        max_size: int,
        columns: Sequence[Column],
        *,
        packed: bool,
        tokenizer_name: str,
        unknown_id: int | None,
    ) -> None:
        self.folder, self.number = folder, number
        self.dtype, self.max_size, self.columns = np.dtype(dtype).newbyteorder("<"), max_size, columns
        self.packed, self.tokenizer_name, self._unknown_id = packed, tokenizer_name, unknown_id
        self.tokens = self._documents = self._unknown = self._flushed = 0
        self.lengths = array("q")
        self.first_sequences = array("q")  # of each document
        self._pending: list[TokenSequence] = []
        self._hash, self._hashed_bytes = hashlib.sha256(), 0  # saves reading a file of bare ids again
        self._hashes: dict[str, str] = {}
        self.file = folder.create(unfinished(number, self.suffix))
        self._origins = folder.create(unfinished(number, origins.SUFFIX))
        has_mask_file = self.mask_suffix and LOSS_MASK in columns
        self._mask = folder.create(unfinished(number, self.mask_suffix)) if has_mask_file else None
        self.file.write(bytes(self.header_bytes))

    def __enter__(self) -> "ShardWriter":
        return self

    def __exit__(self, *_: object) -> None:
        with self.file, self._origins, self._mask or nullcontext():
            pass  # each is closed, even if closing another fails

    @classmethod
    def capacity(cls, max_size: int, dtype: str, columns: Sequence[Column]) -> int:
        """The most tokens that an empty shard takes as one sequence."""
        return (max_size - cls.header_bytes) // np.dtype(dtype).itemsize

    def room(self) -> int:
        return (self.max_size - self.header_bytes) // self.dtype.itemsize - self.tokens

    def add(self, sequence: TokenSequence) -> None:
        if self.packed or sequence.parts[0][2] or not self.lengths:
            self.first_sequences.append(len(self.lengths))
        self.lengths.append(len(sequence.ids))
        self.tokens += len(sequence.ids)
        self._pending.append(sequence)
        if self.tokens - self._flushed >= _FLUSH_TOKENS or len(self._pending) >= _FLUSH_SEQUENCES:
            self._flush()

    def finish(self) -> Written:
        self._flush()
        self._finish()
        size = self.file.seek(0, SEEK_END)
        self._hashes[self.suffix] = self._hash.hexdigest() if self._hashed_bytes == size else stream_hash(self.file)
        self._hashes[origins.SUFFIX] = stream_hash(self._origins)
        self.folder.commit(unfinished(self.number, self.suffix), self.file)
        self.folder.commit(unfinished(self.number, origins.SUFFIX), self._origins)
        if self._mask:
            self._hashes[self.mask_suffix] = stream_hash(self._mask)
            self.folder.commit(unfinished(self.number, self.mask_suffix), self._mask)
        return Written(size, self.tokens, self._documents, len(self.lengths), self._unknown, self._hashes)

    def _flush(self) -> None:
        if not self._pending:
            return
        ids = np.concatenate([sequence.ids for sequence in self._pending], dtype=self.dtype, casting="unsafe")
        columns: Columns = {
            column: np.concatenate([sequence.columns[column] for sequence in self._pending], dtype=column.dtype)
            for column in self.columns
        }
        self._write(ids, columns, self._pending)
        if self._mask:
            self._mask.write(columns[LOSS_MASK].data)
        if self._unknown_id is not None:
            self._unknown += int(np.count_nonzero(ids == self._unknown_id))
            for row in self._pending if self.packed else ():  # the padding may have that id, and stands for no text
                padding = row.ids[sum(count for _, count, _ in row.parts) :]
                self._unknown -= int(np.count_nonzero(padding == self._unknown_id))
        rows, start = [], self._flushed
        for sequence in self._pending:
            row_end = start + len(sequence.ids)
            for place, (document, count, starts_here) in enumerate(sequence.parts, 1):
                end = row_end if place == len(sequence.parts) else start + count  # the last takes the padding
                rows.append((start, end, document.id, document.source, document.line))
                start, self._documents = end, self._documents + starts_here
        self._origins.write(origins.compress(rows))
        self._pending, self._flushed = [], self.tokens

    def _write(self, ids: NDArray[Any], columns: Columns, sequences: list[TokenSequence]) -> None:
        self.file.write(ids.data)
        if not self.header_bytes:
            self._hash.update(ids.data)
            self._hashed_bytes += ids.nbytes

    def _finish(self) -> None:
        pass

    def write_companion(self, suffix: str, data: bytes) -> None:
        with self.folder.create(name := unfinished(self.number, suffix)) as stream:
            stream.write(data)
            self.folder.commit(name, stream)
        self._hashes[suffix] = hashlib.sha256(data).hexdigest()
