"""From bytes as saved to text. Line ends are never touched."""

import codecs
import re
from typing import NamedTuple

from tokenloupe.errors import InputError

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
]
_SURROGATE = re.compile("[\ud800-\udfff]")


class Decoded(NamedTuple):
    text: str
    note: str | None  # says so when the encoding was a guess


def replace_surrogates(text: str) -> tuple[str, int]:
    """Put U+FFFD for each lone surrogate, which UTF-8 cannot hold, and count them."""
    if text.isascii():
        return text, 0
    try:
        text.encode()
    except UnicodeEncodeError:
        return _SURROGATE.subn("\ufffd", text)
    return text, 0


def decode_text(data: bytes, source: str) -> Decoded:
    """Decode a whole file: by its byte-order mark, as UTF-8, or else by a stated guess."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        import charset_normalizer

        guess = charset_normalizer.from_bytes(data).best() if encoding == "utf-8" else None
        if guess is None:
            raise InputError(f"{source} is not text: byte {error.start:,} is not valid {encoding}.") from None
        return Decoded(str(guess), f"{source} is not UTF-8; it was read as {guess.encoding}.")
    return Decoded(text, None)
