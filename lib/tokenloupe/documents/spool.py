"""Rows of Python objects as bytes and back, so that an export can keep them in a file, as it keeps standard input.

After the signature, each row is its length and then MessagePack. JSON would turn a timestamp into a string, which
could then be taken for the text, and a pickle would run code from any file that had the signature.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import msgspec
from msgspec.msgpack import Ext

from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates
from tokenloupe.documents.document import Bad, Block, Document
from tokenloupe.documents.objects import GivenRow, Simplifier

SIGNATURE = b"\0tokenloupe rows 1\0"

_LENGTH_BYTES = 8
_WITH_SURROGATES, _PRINTED = 1, 2
_PRINTED_CHARACTERS = 1000  # enough for any id, and an image's bytes stay out


@dataclass(frozen=True, slots=True)
class _Printed:
    """Stands in for a value such as a timestamp: it can be an id, but never a text."""

    text: str

    def __str__(self) -> str:
        return self.text


def write_rows(rows: Iterable[GivenRow]) -> Iterator[bytes]:
    """Equal rows give equal bytes, so their hash tells whether an export may resume."""
    yield SIGNATURE
    simplifier = Simplifier(_packed_text, _packed_other)
    for row in rows:
        value = simplifier.row(row.value)
        kind = "document" if isinstance(value, Document) else "bad" if isinstance(value, Bad) else "record"
        data = msgspec.msgpack.encode((kind, value, row.label))
        yield len(data).to_bytes(_LENGTH_BYTES, "little") + data


def read_rows(stream: IO[bytes], name: str) -> Iterator[GivenRow]:
    """What `write_rows` was given."""
    decoder = msgspec.msgpack.Decoder(tuple[str, Any, str], ext_hook=_unpacked)
    stream.read(len(SIGNATURE))
    while length := stream.read(_LENGTH_BYTES):
        try:
            kind, value, label = decoder.decode(stream.read(int.from_bytes(length, "little")))
            if kind == "document":
                value = _document(**value)
            yield GivenRow(Bad(*value) if kind == "bad" else value, label)
        except (msgspec.DecodeError, MemoryError, OverflowError, TypeError):
            raise InputError(f"The stored copy of {name} is damaged. Give the input again.") from None


def _document(page_starts: list[int], headings: list[list[Any]], blocks: list[list[Any]], **others: Any) -> Document:
    return Document(
        **others,
        page_starts=tuple(page_starts),
        headings=tuple(map(tuple, headings)),
        blocks=tuple(Block(*each) for each in blocks),
    )


def _packed_text(text: str) -> str | Ext:
    """Surrogates travel as they are, so that the reader counts them."""
    return Ext(_WITH_SURROGATES, text.encode(errors="surrogatepass")) if replace_surrogates(text)[1] else text


def _packed_other(value: object) -> Ext:
    return Ext(_PRINTED, str(value)[:_PRINTED_CHARACTERS].encode(errors="replace"))


def _unpacked(code: int, data: memoryview) -> str | _Printed:
    text = bytes(data).decode(errors="surrogatepass")
    return text if code == _WITH_SURROGATES else _Printed(text)
