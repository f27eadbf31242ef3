"""The text of a web page."""

from collections.abc import Iterator

from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.html.charset import BadByteError, decode_page
from tokenloupe.documents.formats.html.page import write_page
from tokenloupe.documents.formats.layout import TextLayout
from tokenloupe.documents.formats.markup import whole_file
from tokenloupe.documents.source import OpenFile


def read(source: OpenFile) -> Iterator[Document]:
    try:
        markup = decode_page(whole_file(source), source)
    except BadByteError as error:
        source.bad(error.line, error.cause)
        return
    layout = TextLayout(source)
    write_page(markup, layout, source.name)
    yield layout.document()
