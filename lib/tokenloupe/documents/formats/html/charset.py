"""From a page's bytes to its markup, in the encoding that the page declares."""

import re

import webencodings

from tokenloupe.core.errors import InputError
from tokenloupe.documents.encoding import Charset, count_line_ends, detect_encoding, to_utf8
from tokenloupe.documents.source import OpenFile

_DECLARATION = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<(?:meta\s[^<>]{0,300}?charset|\?xml\s[^<>]{0,300}?encoding)\s*=\s*["']?\s*([\w:.-]+)""",
    re.IGNORECASE | re.DOTALL,
)
# Browsers take these names for their larger successors.
_SUPERSETS = {"shift_jis": "cp932", "euc-kr": "cp949", "gbk": "gb18030", "big5": "big5hkscs"}


class BadByteError(InputError):
    """A page does not keep to its encoding."""

    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(f"{name}, line {line} of a page in it: {cause}")
        self.line, self.cause = line, cause


def decode_page(data: bytes, source: OpenFile, label: str | None = None) -> str:
    """`label` is a charset that is declared outside the page."""
    encoding = _encoding(data, source, (label and _codec(label)) or _declared(data))
    data = b"".join(to_utf8([data], encoding))
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        raise BadByteError(source.name, 1 + count_line_ends(data[: error.start]), encoding.complaint) from None


def _encoding(data: bytes, source: OpenFile, declared: str | None) -> Charset:
    given = source.options.encoding or declared
    if given and not source.options.encoding and _is_utf8_beyond_ascii(data):
        source.note(f"it declares {given}, but is UTF-8 and was read so. If that is wrong, give --encoding.")
        given = None
    encoding = detect_encoding(data, source.name, whole=True, given=given)
    if encoding.guessed:
        source.note(f"{encoding.remark} If that is wrong, give --encoding.")
    return encoding


def _declared(data: bytes) -> str | None:
    labels = (match[1].decode() for match in _DECLARATION.finditer(data[:65536]) if match[1])
    return _codec(next(labels, ""))


def _codec(label: str) -> str | None:
    """Unicode encodings are left to detection: a declaration that reads as ASCII is not in UTF-16."""
    found = webencodings.lookup(label)
    if not found or found.name.startswith(("utf-", "x-user", "replacement")):
        return None
    return str(_SUPERSETS.get(found.name, found.codec_info.name))


def _is_utf8_beyond_ascii(data: bytes) -> bool:
    """Text in an older encoding is next to never valid UTF-8. Such a page was converted and kept its declaration."""
    try:
        return not data.decode().isascii()
    except UnicodeDecodeError:
        return False
