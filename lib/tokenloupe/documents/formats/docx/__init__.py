"""Word documents: paragraphs in order, those in tables and text boxes too, then footnotes and endnotes.

A field gives its saved result. A heading is a paragraph with an outline level, its own or from its style or that
style's base. Embedded HTML, RTF, text and docx parts are read in place.

The reader is ours because mammoth drops equations and the words under ruby, docx2python turns ½ into 12 and gives
symbols as HTML, and both drop embedded parts in silence.
"""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO

from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.docx.body import Body
from tokenloupe.documents.formats.docx.embedded import write_embedded
from tokenloupe.documents.formats.docx.package import Package
from tokenloupe.documents.formats.docx.styles import Styles
from tokenloupe.documents.formats.layout import TextLayout
from tokenloupe.documents.formats.office import check_archive, office_file
from tokenloupe.documents.source import OpenFile

_LEFT_OUT = {"comments": "comments", "header": "page headers and footers", "footer": "page headers and footers"}
_MAX_EMBEDDING = 3


def read(source: OpenFile) -> Iterator[Document]:
    layout = TextLayout(source)
    with office_file(source, "a docx document") as stream:
        _write(stream, layout, source, 0)
    yield layout.document()


def _write(stream: IO[bytes], layout: TextLayout, source: OpenFile, depth: int) -> None:
    with zipfile.ZipFile(stream) as archive:
        package = Package(archive)
        styles = Styles(package.tree(name) for name in package.parts("styles"))
        embed = partial(_embed, package, layout, source, depth)
        for name in [package.main, *package.parts("footnotes"), *package.parts("endnotes")]:
            with archive.open(name) as xml:
                Body(layout, styles, embed).write(xml)
        for kind, what in _LEFT_OUT.items():
            texts = (text for name in package.parts(kind) for text in package.tree(name).iterfind(".//{*}t"))
            if any((text.text or "").strip() for text in texts):
                layout.leave_out(what)


def _embed(package: Package, layout: TextLayout, source: OpenFile, depth: int, link: str) -> None:
    """A file that Word merges in when it opens the document. Each is read once, however often it is named."""
    name = package.take(link)
    data = package.archive.read(name) if name else b""
    if data.startswith(b"PK\x03\x04") and depth < _MAX_EMBEDDING:
        check_archive(io.BytesIO(data), source.name)
        _write(io.BytesIO(data), layout, source, depth + 1)
    elif not (name and write_embedded(name, data, layout, source)):
        layout.leave_out("embedded parts that cannot be read")
