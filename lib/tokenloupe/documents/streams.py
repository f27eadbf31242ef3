"""Files as streams of blocks of bytes: unpacked, and cut at line ends."""

import io
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain

from tokenloupe.core.errors import InputError
from tokenloupe.documents.compression import BLOCK_BYTES, DAMAGE, unpacked
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.limits import check_document_size, check_expansion
from tokenloupe.documents.remote import driver_errors
from tokenloupe.documents.report import ReadReport

PACKED_SUFFIXES = (".gz", ".gzip", ".zst", ".zstd", ".bz2", ".xz")


def read_blocks(file: InputFile, report: ReadReport) -> Iterator[bytes]:
    """The content, unpacked if it is compressed. Every block but the last is full."""
    start = report.bytes_read
    try:
        stored = _stored_blocks(file, report)
        head = next(stored, b"")
        if (blocks := unpacked(head, stored)) is None:
            # Browsers unpack downloads and keep the name, so only a stump is an error.
            if len(head) < 10 and file.name.lower().endswith(PACKED_SUFFIXES):
                raise EOFError("it ends inside its header")
            yield from chain([head], stored)
            return
        expanded = 0
        for block in blocks:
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
