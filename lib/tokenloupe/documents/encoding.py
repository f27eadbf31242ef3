"""From bytes as saved to text. Line ends are never touched. What is not UTF-8 is left to chardet."""

import codecs
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokenloupe.core.errors import InputError

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
]
_ASCII = bytes(range(128))
_RARE_IN_ANY_TEXT = b"\x81\x8d\x8f\x90\x9d\xfe\xff"

# Undecodable bytes travel on as invalid UTF-8, so that each format can name their line, or skip their record.
codecs.register_error("tokenloupe-mark", lambda error: ("\udcff", getattr(error, "end", 0)))


class NotTextError(InputError):
    """A file of a kind that holds no text we can read."""


class Decoded(NamedTuple):
    """Text read from bytes, with a note for the user."""

    text: str
    note: str | None  # says so when the encoding was a guess


class Charset(NamedTuple):
    """A file's text encoding, the length of its byte order mark, and whether it was a guess."""

    name: str
    mark_length: int = 0
    guessed: bool = False

    @property
    def remark(self) -> str:
        shown = re.sub(r"^cp(125\d)$", r"Windows-\1", self.name)
        return f"not UTF-8, so it was read as {shown}, which is a guess."

    @property
    def complaint(self) -> str:
        return f"a byte there is not valid {self.name.upper()}. Repair it, or name the right encoding with --encoding."


def decode_text(data: bytes, source: str) -> Decoded:
    """Decode a whole file: by its byte-order mark, as UTF-8, or else by a stated guess."""
    encoding = detect_encoding(data, source, whole=True)
    data = b"".join(to_utf8([data], encoding))
    try:
        return Decoded(data.decode(), f"{source}: {encoding.remark}" if encoding.guessed else None)
    except UnicodeDecodeError as error:
        line = 1 + count_line_ends(data[: error.start])
        raise InputError(f"{source}, line {line}: {encoding.complaint}") from None


def count_line_ends(data: bytes) -> int:
    return data.count(b"\n") + (data.count(b"\r") - data.count(b"\r\n") if b"\r" in data else 0)


def detect_encoding(head: bytes, source: str, *, whole: bool, given: str | None = None) -> Charset:
    """Judge a file by its start. Damaged UTF-8 is still UTF-8: the damage is reported where it is met."""
    for mark, name in _MARKS:
        if head.startswith(mark):
            return Charset(name, len(mark))
    if given:
        name = codecs.lookup(given).name
        return Charset({"utf-8-sig": "utf-8", "utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(name, name))
    meant_as_utf8 = _is_meant_as_utf8(head, whole=whole)
    if meant_as_utf8 and b"\0" not in head[:8192]:  # zeros are valid UTF-8, but also the sign of UTF-16 or of binary
        return Charset("utf-8")

    import chardet

    guess = chardet.detect(head, max_bytes=len(head), prefer_superset=True, compat_names=False)["encoding"]
    wide = guess is not None and guess.startswith(("utf-16", "utf-32"))
    if guess is None or (wide and _are_numbers(head[:8192].decode(guess, "ignore"))):
        raise NotTextError(f"{source} is a binary file, not text. If it is text after all, name its --encoding.")
    if meant_as_utf8 and not wide:
        return Charset("utf-8")
    return Charset(guess, guessed=True)


def _is_meant_as_utf8(head: bytes, *, whole: bool) -> bool:
    """Valid, or damaged in places. After one bad byte, chardet takes a page of Russian UTF-8 for ISO 8859-5.

    Where bad bytes outnumber the valid characters beyond ASCII by more than two to one, it is another encoding.
    """
    try:
        codecs.utf_8_decode(head, "strict", whole)
    except UnicodeDecodeError:
        valid = head.decode(errors="ignore")
        valid_characters = len(valid) - len(valid.encode("ascii", "ignore"))
        stray_bytes = len(head) - len(valid.encode())
        return 2 * valid_characters >= stray_bytes or not head.translate(None, _ASCII + _RARE_IN_ANY_TEXT)
    return True


def _are_numbers(text: str) -> bool:
    """chardet takes a shard of token ids for UTF-16 or UTF-32, but that has control codes, or hardly a space."""
    spaced = text.isascii() or text.count(" ") + text.count("\n") > len(text) / 200
    return not spaced or bool(re.search("[\0-\x08\x0e-\x19]", text))


def to_utf8(blocks: Iterable[bytes], encoding: Charset) -> Iterator[bytes]:
    """The same text as UTF-8, without its byte-order mark. It is not validated yet."""
    decoder = codecs.getincrementaldecoder(encoding.name)("tokenloupe-mark")
    mark_length = encoding.mark_length
    for block in blocks:
        block, mark_length = block[mark_length:], 0
        yield block if encoding.name == "utf-8" else decoder.decode(block).encode(errors="surrogateescape")
    yield decoder.decode(b"", final=True).encode(errors="surrogateescape")
