"""Files as streams of blocks of bytes: unpacking, and cutting at line ends.

The standard library unpacks, and only the table of signatures is ours. fsspec, smart_open and pyarrow go by the name,
so they hand on packed bytes from a pipe or a file without a suffix, and they refuse `zstd --long=31`. xopen 2.1 looks
at the content, but misses zstd that starts with a skippable frame, as pzstd's does, and refuses text that starts `BZh`.
"""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.documents.block_file import BlockFile
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.limits import check_document_size, check_expansion
from tokenloupe.documents.remote import driver_errors
from tokenloupe.documents.report import ReadReport

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 1 << 20
PACKED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)

_UNPACKERS: list[tuple[bytes, Callable[[Any], Any]]] = [
    (rb"\x1f\x8b", gzip.open),
    (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", lambda stream: zstd.open(stream, options=_LONG_WINDOWS)),
    (rb"BZh[1-9](1AY&SY|\x17\x72\x45)", bz2.open),
    (rb"\xfd7zXZ\x00", lzma.open),
]
_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as `zstd --long=31` writes


def read_blocks(file: InputFile, report: ReadReport) -> Iterator[bytes]:
    """The content, unpacked if it is compressed. Every block but the last is full."""
    start = report.bytes_read
    try:
        stored = _stored_blocks(file, report)
        head = next(stored, b"")
        blocks = chain([head], stored)
        unpack = next((unpack for magic, unpack in _UNPACKERS if re.match(magic, head)), None)
        if unpack is None:
            # Browsers unpack downloads and keep the name, so only a stump is an error.
            if len(head) < 10 and file.name.lower().endswith(PACKED_SUFFIXES):
                raise EOFError("it ends inside its header")
            yield from blocks
            return
        expanded = 0
        with unpack(BlockFile(blocks)) as stream:
            while block := stream.read(BLOCK_BYTES):
                expanded += len(block)
                check_expansion(report.bytes_read - start, expanded, file.name)
                yield block
    except DAMAGE as error:
        raise InputError(f"{file.name} is cut short or damaged ({error}). Get a whole copy.") from None


def _stored_blocks(file: InputFile, report: ReadReport) -> Iterator[bytes]:
    with file.open() as stream, driver_errors(file.name) if file.kind == "url" else nullcontext():
        while block := stream.read(BLOCK_BYTES):
            report.bytes_read += len(block)
            yield block


def whole_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """The same bytes, in blocks that end where a line does: at LF, CRLF or CR."""
    pending: list[bytes | memoryview] = []
    size = 0
    for block in blocks:
        # A final CR may be half of a CRLF.
        if cut := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
            yield b"".join([*pending, memoryview(block)[:cut]])
            pending, size = [], 0
        pending.append(block[cut:])
        size += len(block) - cut
        check_document_size(size, name, "One line is that long: put each document on a line of its own.")
    if size:
        yield b"".join(pending)


def split_lines(blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Each line with its end. U+2028 and form feeds end no line."""
    return chain.from_iterable(
        block.splitlines(keepends=True) if b"\r" in block else io.BytesIO(block) for block in whole_lines(blocks, name)
    )
