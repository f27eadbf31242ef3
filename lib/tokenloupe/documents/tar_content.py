"""The bytes of tar members, in time that is linear in the archives, whatever the order in which they are asked for."""

import io
import tempfile
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from itertools import chain
from typing import IO

from tokenloupe.core.errors import InputError
from tokenloupe.documents.compression import BLOCK_BYTES, blocks_of, unpacked

_OPEN_AT_ONCE = 4
_WASTED_PASSES = 2  # a worker of an export passes over the others' members, once for each of the two splits

Opener = Callable[[], IO[bytes]]


class _Pass:
    """One reading of an archive. It can only go forward, unless the archive is not packed."""

    def __init__(self, open_stored: Opener) -> None:
        self._stored = open_stored()
        weakref.finalize(self, self._stored.close)
        blocks = unpacked(self._stored.read(BLOCK_BYTES), blocks_of(self._stored))
        self.is_plain, self.blocks = blocks is None, blocks or iter(())
        self._block, self.number = next(self.blocks, b""), 0

    def distance(self, offset: int) -> int:
        """In blocks to unpack; negative if the offset has been passed."""
        return 0 if self.is_plain else offset // BLOCK_BYTES - self.number

    def read(self, offset: int, most: int) -> bytes:
        if self.is_plain:
            self._stored.seek(offset)
            return self._stored.read(most)
        for _ in range(self.distance(offset)):
            self._block, self.number = next(self.blocks, b""), self.number + 1
        start = offset % BLOCK_BYTES
        return self._block[start : start + most]


class TarContent:
    """Reads on from the last member. An archive that is read far out of order is unpacked into a temporary file."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._passes: dict[Hashable, _Pass] = {}  # the one that was used last is last
        self._wasted: Counter[Hashable] = Counter()  # blocks that were unpacked only to get past them
        self._length: Counter[Hashable] = Counter()  # in blocks, as far as it is known
        self._copy_starts: dict[Hashable, int] = {}

    def blocks(self, archive: Hashable, open_stored: Opener, offset: int, size: int) -> Iterator[bytes]:
        """`size` bytes from `offset` of the unpacked archive."""
        end = offset + size
        while offset < end:
            with self._lock:
                block = self._read(archive, open_stored, offset, min(end - offset, BLOCK_BYTES))
            if not block:
                raise EOFError("the archive ends inside it")
            offset += len(block)
            yield block

    def _read(self, archive: Hashable, open_stored: Opener, offset: int, most: int) -> bytes:
        if archive in self._copy_starts:
            self._copies.seek(self._copy_starts[archive] + offset)
            return self._copies.read(most)
        current = self._passes.pop(archive, None)  # so that a pass which fails is not used again
        if current is None or current.distance(offset) < 0:
            current = _Pass(open_stored)
            if not current.is_plain and self._wasted[archive] > _WASTED_PASSES * (self._length[archive] + 1):
                self._copy(archive, current)
                return self._read(archive, open_stored, offset, most)
            self._wasted[archive] += 1
        self._wasted[archive] += max(0, current.distance(offset) - 1)
        block = current.read(offset, most)
        self._length[archive] = max(self._length[archive], current.number + 1)
        self._passes[archive] = current
        if len(self._passes) > _OPEN_AT_ONCE:
            del self._passes[next(iter(self._passes))]
        return block

    @cached_property
    def _copies(self) -> IO[bytes]:
        """One file for all, so that a thousand archives do not take a thousand handles."""
        copies = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, copies.close)
        return copies

    def _copy(self, archive: Hashable, fresh: _Pass) -> None:
        start = self._copies.seek(0, io.SEEK_END)
        for block in chain([fresh.read(0, BLOCK_BYTES)], fresh.blocks):
            try:
                self._copies.write(block)
            except OSError as error:
                raise InputError(
                    f"A tar archive could not be unpacked into {tempfile.gettempdir()}: {error.strerror}. "
                    "Unpack it yourself, and give the folder."
                ) from None
        self._copy_starts[archive] = start
