"""What writing a shard has in common across formats."""

import hashlib
import os
from array import array
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokenloupe.documents.document import Document
from tokenloupe.shards import origins
from tokenloupe.shards.manifest import file_hash

_FLUSH_TOKENS = 1 << 20
_FLUSH_SEQUENCES = 1 << 15


class TokenSequence(NamedTuple):
    """What a shard stores as one unit: a document, a window of one, or a packed row."""

    ids: NDArray[np.uint32]
    parts: list[tuple[Document, int, bool]]  # each document in it, its tokens here, and whether it starts here
    number: int = 0  # of its document in the stream, for resuming


class Written(msgspec.Struct):
    """A finished shard that has not got its real name yet."""

    bytes: int
    tokens: int
    documents: int
    sequences: int
    unknown_tokens: int
    hashes: dict[str, str]  # by file suffix


def unfinished(stem: Path, suffix: str) -> Path:
    return stem.with_name(f"{stem.name}{suffix}.partial")


class ShardWriter:
    """Raw ids after an optional header. Formats add their own index in `_finish`."""

    suffix: str
    header_bytes = 0

    def __init__(
        self, stem: Path, dtype: str, max_size: int, *, packed: bool, tokenizer_name: str, unknown_id: int | None
    ) -> None:
        self.stem, self.dtype, self.max_size = stem, np.dtype(dtype).newbyteorder("<"), max_size
        self.packed, self.tokenizer_name, self._unknown_id = packed, tokenizer_name, unknown_id
        self.tokens = self._documents = self._unknown = self._flushed = 0
        self.lengths = array("q")
        self.first_sequences = array("q")  # of each document
        self._pending: list[TokenSequence] = []
        self._hash, self._hashed_bytes = hashlib.sha256(), 0  # saves reading a file of bare ids again
        self._hashes: dict[str, str] = {}
        self.file = unfinished(stem, self.suffix).open("wb")
        self._origins = unfinished(stem, origins.SUFFIX).open("wb")
        self.file.write(bytes(self.header_bytes))

    def __enter__(self) -> "ShardWriter":
        return self

    def __exit__(self, *_: object) -> None:
        try:
            self.file.close()
        finally:
            self._origins.close()

    @classmethod
    def capacity(cls, max_size: int, dtype: str, *, packed: bool) -> int:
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
        for stream in (self.file, self._origins):
            stream.flush()
            os.fsync(stream.fileno())
        path = unfinished(self.stem, self.suffix)
        size = path.stat().st_size
        self._hashes[self.suffix] = self._hash.hexdigest() if self._hashed_bytes == size else file_hash(path)
        self._hashes[origins.SUFFIX] = file_hash(unfinished(self.stem, origins.SUFFIX))
        return Written(size, self.tokens, self._documents, len(self.lengths), self._unknown, self._hashes)

    def _flush(self) -> None:
        if not self._pending:
            return
        ids = np.concatenate([sequence.ids for sequence in self._pending], dtype=self.dtype, casting="unsafe")
        self._write(ids, self._pending)
        if self._unknown_id is not None:
            self._unknown += int(np.count_nonzero(ids == self._unknown_id))
        rows, start = [], self._flushed
        for sequence in self._pending:
            row_end = start + len(sequence.ids)
            for place, (document, count, starts_here) in enumerate(sequence.parts, 1):
                end = row_end if place == len(sequence.parts) else start + count  # the last takes the padding
                rows.append((start, end, document.id, document.source, document.line))
                start, self._documents = end, self._documents + starts_here
        self._origins.write(origins.compress(rows))
        self._pending, self._flushed = [], self.tokens

    def _write(self, ids: NDArray[Any], sequences: list[TokenSequence]) -> None:
        self.file.write(ids.data)
        if not self.header_bytes:
            self._hash.update(ids.data)
            self._hashed_bytes += ids.nbytes

    def _finish(self) -> None:
        pass

    def write_companion(self, suffix: str, data: bytes) -> None:
        with unfinished(self.stem, suffix).open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        self._hashes[suffix] = hashlib.sha256(data).hexdigest()
