"""An EPUB book: the pages of its spine, in order, as one document. EbookLib would do, but its licence is the AGPL."""

import zipfile
from collections.abc import Iterator

from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.epub.book import Book
from tokenloupe.documents.formats.html.charset import decode_page
from tokenloupe.documents.formats.html.page import write_page
from tokenloupe.documents.formats.layout import PARAGRAPH, TextLayout
from tokenloupe.documents.formats.office import office_file
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile


def read(source: OpenFile) -> Iterator[Document]:
    layout, starts = TextLayout(source), {}
    with office_file(source, "an EPUB book") as stream, zipfile.ZipFile(stream, metadata_encoding="utf-8") as archive:
        book = Book(archive)
        if book.is_locked():
            source.bad(1, "the book is locked by DRM. Get a copy without it.", "page")
            return
        if book.has_other_pages:
            layout.leave_out("pages that are not HTML, or not in the book's manifest,")
        for number, name in enumerate(book.pages, 1):
            check_document_size(archive.getinfo(name).file_size, source.name)
            before = layout.size
            write_page(decode_page(archive.read(name), source), layout, source.name, xhtml=True)
            if layout.size > before:
                starts[name] = before + len(PARAGRAPH) if before else 0
            source.progress(number / len(book.pages))
        document = layout.document()
        if not document.headings:  # many books set their titles as large paragraphs
            titles = book.titles()
            document.headings = tuple((start, *titles[name]) for name, start in starts.items() if name in titles)
    yield document
