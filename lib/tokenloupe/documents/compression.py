"""Unpacking gzip, zstd, bz2 and xz, by their signatures.

The standard library unpacks. The table of signatures is ours because fsspec, smart_open and pyarrow go by the name,
so they hand on packed bytes from a pipe or a file without a suffix, and they refuse `zstd --long=31`. xopen 2.1 looks
at the content, but misses zstd that starts with a skippable frame, as pzstd's does, and refuses text that starts `BZh`.
The loop over a file's streams is ours because `bz2.open` and `lzma.open` stop in silence at a later stream that is
damaged or padded.
"""

import bz2
import gzip
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import IO

from tokenloupe.documents.block_file import BlockFile

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_BYTES = 1 << 20
DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)

_FEED_BYTES = 1 << 17  # what follows a stream's end is copied, so thousands of small streams need small feeds
_LONG_WINDOWS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as `zstd --long=31` writes
_Decompressor = bz2.BZ2Decompressor | lzma.LZMADecompressor | zstd.ZstdDecompressor
_DECOMPRESSORS: dict[bytes, Callable[[], _Decompressor]] = {
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.ZstdDecompressor, options=_LONG_WINDOWS),
    rb"BZh[1-9](1AY&SY|\x17\x72\x45)": bz2.BZ2Decompressor,
    rb"\xfd7zXZ\x00": partial(lzma.LZMADecompressor, lzma.FORMAT_XZ),
}


def unpacked(head: bytes, rest: Iterator[bytes]) -> Iterator[bytes] | None:
    """The content of a packed file that starts with `head`, or else None. Every block but the last is full."""
    stored = BlockFile(chain([head], rest))
    if head.startswith(b"\x1f\x8b"):
        return blocks_of(gzip.GzipFile(fileobj=stored))
    for signature, decompressor in _DECOMPRESSORS.items():
        if re.match(signature, head):
            return blocks_of(BlockFile(_every_stream(stored, decompressor)))
    return None


def blocks_of(stream: IO[bytes] | gzip.GzipFile) -> Iterator[bytes]:
    return iter(partial(stream.read, BLOCK_BYTES), b"")


def _every_stream(stored: IO[bytes], new_decompressor: Callable[[], _Decompressor]) -> Iterator[bytes]:
    """Zeros may stand between streams and after them. Anything else must be a whole stream."""
    data = b""
    while data := data or stored.read(_FEED_BYTES):
        if not (data := data.lstrip(b"\0")):
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or stored.read(_FEED_BYTES)):
                raise EOFError("it ends inside a compressed stream")
            yield decompressor.decompress(data, BLOCK_BYTES)
            data = b""
        data = decompressor.unused_data
