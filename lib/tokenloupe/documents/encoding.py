"""From bytes as saved to text. Line ends are never touched."""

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
_CONTROLS = bytes([*range(7), *range(14, 26), *range(28, 32)])
_RARE_IN_ANY_TEXT = b"\x81\x8d\x8f\x90\x9d\xfe\xff"
# How text in another code page looks when read as Windows-1252: long runs, symbols inside words, rare letters.
_NOT_WESTERN = re.compile(r"[^\x00-\x7f\xa0–—…‘’“”„«»]{4,}|[a-z][¹³¾¿¥£±¶ŽŠŸˆ‡‰ƒ](?=[a-z])|[ðþý]|ì(?=[a-z])")
# Left to choose among all its code pages, charset_normalizer picks museum pieces for short texts.
_IN_USE = [
    *(f"cp{number}" for number in (*range(1250, 1259), 874, 932, 949, 950)),
    *("gb18030", "euc_jp", "koi8_r", "iso8859_2", "mac_roman"),
]
_UTF8_AS_WESTERN = re.compile(rb"\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]")

# Undecodable bytes travel on as invalid UTF-8, so that each format can name their line, or skip their record.
codecs.register_error("tokenloupe-mark", lambda error: ("\udcff", getattr(error, "end", 0)))


class NotTextError(InputError):
    """A file of a kind that holds no text we can read."""


class Decoded(NamedTuple):
    text: str
    note: str | None  # says so when the encoding was a guess


class Charset(NamedTuple):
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
    start = head[:8192]
    if wide := _unmarked_utf16(start):
        return Charset(wide, guessed=True)
    controls = (len(start) - len(start.translate(None, _CONTROLS))) / max(len(start), 1)
    binary = NotTextError(f"{source} is a binary file, not text. If it is text after all, name its --encoding.")
    if b"\0" in start and controls > 0.1:
        raise binary
    try:
        codecs.utf_8_decode(head, "strict", whole)
    except UnicodeDecodeError:
        if controls > 0.02:
            raise binary from None
        return _guess(head, source)
    return Charset("utf-8")


def _unmarked_utf16(start: bytes) -> str | None:
    """Spaces, digits and Latin letters leave a zero in every second byte."""
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) < max(2, len(start) / 40) or min(even, odd) > max(even, odd) / 8:
        return None
    name = "utf-16-be" if even > odd else "utf-16-le"
    text = codecs.getincrementaldecoder(name)("replace").decode(start)
    # Arrays of 16-bit numbers have the same zeros, but not this share of spaces and line ends.
    spaced = text.isascii() or text.count(" ") + text.count("\n") > len(text) / 50
    return name if spaced and not re.search("[\0-\x08\x0e-\x19\ufffd]", text) else None


def _guess(head: bytes, source: str) -> Charset:
    valid = head.decode(errors="ignore")
    valid_characters = len(valid) - len(valid.encode("ascii", "ignore"))
    stray_bytes = len(head) - len(valid.encode())
    high = head.translate(None, _ASCII)
    if 2 * valid_characters >= stray_bytes or not high.translate(None, _RARE_IN_ANY_TEXT):
        return Charset("utf-8")
    western = head.decode("cp1252", "replace")
    if "\ufffd" not in western and sum(map(len, _NOT_WESTERN.findall(western))) <= len(high) / 20:
        return Charset("utf-8") if _UTF8_AS_WESTERN.search(head) else Charset("cp1252", guessed=True)
    if western.count("ý") > len(high) / 10 and not re.search("[áíóú\ufffd]", western):
        return Charset("cp1254", guessed=True)  # the dotless ı of Turkish, which charset_normalizer takes for ý

    import charset_normalizer

    telling = [line for line in head.splitlines() if not line.isascii()]
    # The last line may stop in the middle of a character.
    sample = b"\n".join(telling[:-1] if len(telling) > 20 else telling)
    best = charset_normalizer.from_bytes(sample, cp_isolation=_IN_USE).best()
    if best is None:
        raise InputError(f"{source} is not UTF-8, and its encoding is unclear. Name it with --encoding.")
    return Charset(best.encoding, guessed=True)


def to_utf8(blocks: Iterable[bytes], encoding: Charset) -> Iterator[bytes]:
    """The same text as UTF-8, without its byte-order mark. It is not validated yet."""
    decoder = codecs.getincrementaldecoder(encoding.name)("tokenloupe-mark")
    mark_length = encoding.mark_length
    for block in blocks:
        block, mark_length = block[mark_length:], 0
        yield block if encoding.name == "utf-8" else decoder.decode(block).encode(errors="surrogateescape")
    yield decoder.decode(b"", final=True).encode(errors="surrogateescape")
