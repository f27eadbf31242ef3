"""The text of a web page."""

from collections.abc import Iterator

from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.html.charset import decode_page
from tokenloupe.documents.formats.html.page import write_page
from tokenloupe.documents.formats.layout import Layout
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile


def read(source: OpenFile) -> Iterator[Document]:
    with source.seekable() as stream:
        check_document_size(stream.seek(0, 2), source.name)
        stream.seek(0)
        markup = decode_page(stream.read(), source)
    if markup is not None:
        layout = Layout(source)
        write_page(markup, layout, source.name)
        yield layout.document()
