"""The text of an RTF file. The reader is ours because striprtf gives no headings, and reads Symbol's μ as `m`."""

from collections.abc import Iterator

from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.layout import PARAGRAPH, OpenBlock, TextLayout
from tokenloupe.documents.formats.markup import whole_file
from tokenloupe.documents.formats.rtf.parser import Parser
from tokenloupe.documents.source import OpenFile


def read(source: OpenFile) -> Iterator[Document]:
    layout = TextLayout(source)
    write_rtf(whole_file(source), layout, source.name)
    yield layout.document()


def write_rtf(data: bytes, layout: TextLayout, name: str) -> None:
    """As for docx, a blank line stands between paragraphs and between cells, and footnotes come last."""
    try:
        paragraphs = Parser(layout).paragraphs(data)
    except ValueError as error:
        raise InputError(f"{name} is damaged or is not RTF ({error}). Open it and save it again.") from None
    table: OpenBlock | None = None
    row: OpenBlock | None = None
    for paragraph in paragraphs:
        if paragraph.in_table:
            table = table or layout.open("table")
            row = row or layout.open("row")
        elif table:
            _close(layout, row, table)
            table = row = None
        if paragraph.text.strip():
            layout.gap(PARAGRAPH)
            heading = layout.open(paragraph.level) if paragraph.level else None
            layout.write(paragraph.text)
            _close(layout, heading)
        if row and paragraph.ends:
            row.kind = paragraph.ends
            layout.close(row)
            row = None
    _close(layout, row, table)


def _close(layout: TextLayout, *stretches: OpenBlock | None) -> None:
    for stretch in filter(None, stretches):
        layout.close(stretch)
