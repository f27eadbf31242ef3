"""Web pages, RTF and plain text inside a Word document, as report generators write them."""

import email
from pathlib import PurePosixPath

from tokenloupe.documents.encoding import decode_text
from tokenloupe.documents.formats.layout import PARAGRAPH, TextLayout
from tokenloupe.documents.formats.rtf import write_rtf
from tokenloupe.documents.source import OpenFile


def write_embedded(name: str, data: bytes, layout: TextLayout, source: OpenFile) -> bool:
    """Whether it is of a kind that can be read."""
    suffix = PurePosixPath(name.lower()).suffix
    layout.gap(PARAGRAPH)
    if data.startswith(b"{\\rtf"):
        write_rtf(data, layout, source.name)
    elif suffix == ".txt":
        text, note = decode_text(data, name)
        layout.write(text.strip("\r\n"))
        if note:
            source.note(note)
    elif suffix in (".mht", ".mhtml") or data.lstrip()[:13].lower() == b"mime-version:":
        pages = [part for part in email.message_from_bytes(data).walk() if part.get_content_type() == "text/html"]
        if not pages or not isinstance(page := pages[0].get_payload(decode=True), bytes):
            return False
        _write_html(page, layout, source, pages[0].get_content_charset())
    elif suffix in (".html", ".htm", ".xhtml") or b"<html" in data[:1000].lower():
        _write_html(data, layout, source, None)
    else:
        return False
    return True


def _write_html(data: bytes, layout: TextLayout, source: OpenFile, charset: str | None) -> None:
    from tokenloupe.documents.formats.html.charset import decode_page
    from tokenloupe.documents.formats.html.page import write_page

    write_page(decode_page(data, source, charset), layout, source.name)
