"""HTML and RTF are plain text too, and people count their markup on purpose. So their text is read only on request."""

import re
from typing import Literal

from tokenloupe.documents.formats.names import content_suffix
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile

Markup = Literal["html", "rtf"]

_HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".xht", ".shtml")
_HTML_START = re.compile(rb"\s*+(<\?xml[^>]*+>\s*+)?(<!--.*?-->\s*+)*+<(!doctype\s+html|html[\s>])", re.I | re.S)
# These often open with a tag too.
_NOT_PAGES = (".md", ".markdown", ".mdx", ".rst", ".vue", ".svelte", ".jsx", ".tsx", ".svg")


def markup_of(source: OpenFile) -> Markup | None:
    """By the file's name or its start."""
    start, suffix = _start(source), content_suffix(source.name)
    if start.startswith(b"{\\rtf"):
        return "rtf"
    return "html" if suffix in _HTML_SUFFIXES or (suffix not in _NOT_PAGES and _HTML_START.match(start)) else None


def markup_to_read(source: OpenFile, asked: Markup) -> Markup | None:
    """What `--input-format html` or `rtf` makes of this file. A folder's other files stay what they are.

    Standard input, or a file that the user named, is taken at their word if it has no extension, ends in `.txt`, or
    opens with a tag.
    """
    if found := markup_of(source):
        return found
    suffix = content_suffix(source.name)
    opens_with_tag = suffix not in _NOT_PAGES and _start(source).lstrip().startswith(b"<")
    if not source.file.listed and (source.file.kind == "text" or suffix in ("", ".txt", f".{asked}") or opens_with_tag):
        return asked
    source.note(f"not {asked.upper()}, so read as without --input-format {asked}.")
    return None


def note_markup(source: OpenFile) -> None:
    """For a file that is about to be read as plain text."""
    if source.file.kind != "text" and (found := markup_of(source)):
        source.note(
            f"read with its {found.upper()} markup. --input-format {found} gives the text alone, "
            "and leaves files of other kinds as they are."
        )


def whole_file(source: OpenFile) -> bytes:
    with source.seekable() as stream:
        check_document_size(stream.seek(0, 2), source.name)
        stream.seek(0)
        return stream.read()


def _start(source: OpenFile) -> bytes:
    """Without a byte-order mark, or the zeros of UTF-16."""
    return source.head[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
