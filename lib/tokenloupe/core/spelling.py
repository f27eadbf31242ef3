"""How tokenizer files spell bytes: `Ġthe`, `▁the`, `##ing`, `<0x0A>`."""

import re
from collections.abc import Collection
from itertools import pairwise

import numpy as np

WORD_MARK = "▁"
_BYTE_PIECE = re.compile("<0x([0-9A-Fa-f]{2})>")

# Byte-level files write printable Latin-1 bytes as themselves, and the others as U+0100 upwards.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_HIDDEN = [byte for byte in range(256) if byte not in _PRINTABLE]
_SPELL = {byte: 0x100 + place for place, byte in enumerate(_HIDDEN)}
# A hidden byte that stands as itself is no byte-level spelling: U+FFFF makes the Latin-1 step fail.
_READ = {code: byte for byte, code in _SPELL.items()} | dict.fromkeys(_HIDDEN, 0xFFFF)
_READ_TABLE = np.array([_READ.get(code, code) for code in range(max(_READ) + 2)], np.uint16)


def to_byte_level(piece: bytes) -> str:
    return piece.decode("latin-1").translate(_SPELL)


def from_byte_level(spelling: str) -> bytes:
    """`Ġthe` is b" the". Text outside the byte alphabet stands for itself, as in the library's decoder."""
    try:
        return spelling.translate(_READ).encode("latin-1")
    except UnicodeEncodeError:
        return spelling.encode()


def from_byte_level_each(spellings: Collection[str]) -> list[bytes]:
    """The same for a whole vocabulary, in a few array operations."""
    codes = np.frombuffer("".join(spellings).encode("utf-32-le"), np.uint32)
    values = _READ_TABLE.take(codes, mode="clip")
    ends = np.fromiter(map(len, spellings), np.int64, len(spellings)).cumsum()
    data, edges = values.astype(np.uint8).tobytes(), [0, *ends.tolist()]
    pieces = [data[start:end] for start, end in pairwise(edges)]
    if len(strays := np.flatnonzero(values > 0xFF)):
        listed = list(spellings)
        for index in set(ends.searchsorted(strays, "right").tolist()):
            pieces[index] = listed[index].encode()
    return pieces


def from_byte_piece(spelling: str) -> bytes | None:
    """`<0x0A>` is a newline byte; anything of another form is None."""
    match = _BYTE_PIECE.fullmatch(spelling)
    return bytes.fromhex(match[1]) if match else None
