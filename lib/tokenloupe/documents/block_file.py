"""Blocks of bytes as a file, for the libraries that want one."""

import io
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer


class BlockFile(io.BufferedReader):
    """Reads the blocks one after another, taking each only when it is needed."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        super().__init__(_RawBlocks(blocks))


class _RawBlocks(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._current = filter(None, blocks), io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if size := self._current.readinto(buffer):
            return size
        self._current = io.BytesIO(next(self._blocks, b""))
        return self._current.readinto(buffer)
