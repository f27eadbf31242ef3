"""The text layer of a PDF, by PDFium."""

import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate

import pypdfium2

from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile

_PDFIUM = threading.Lock()  # it is not safe across threads, even on different files


def read(source: OpenFile) -> Iterator[Document]:
    try:
        with source.seekable() as stream, _PDFIUM, closing(pypdfium2.PdfDocument(stream.read())) as pdf:
            pages = list(_page_texts(pdf, source))
            starts = tuple(accumulate((len(page) + 2 for page in pages[:-1]), initial=0))
            headings = tuple(sorted(_headings(pdf, pages, starts), key=lambda heading: heading[0]))
    except pypdfium2.PdfiumError as error:
        locked = "password" in str(error).lower()
        cause = (
            "needs a password. Save a copy without one" if locked else "is damaged or is not a PDF. Get a whole copy"
        )
        source.bad(1, f"the file {cause}.", "page")
        return
    blank = sum(not page.strip() for page in pages)
    if blank == len(pages):
        source.bad(1, "no page has any text, so it is probably a scan. Run it through OCR first.", "page")
        return
    if blank:
        source.note(f"{counted(blank, 'page')} had no text. Scanned pages need OCR.")
    fields = dict.fromkeys(source.options.keep_fields)
    yield Document(f"{source.name}:1", "\n\n".join(pages), source.name, 1, fields, starts, headings)


def _page_texts(pdf: pypdfium2.PdfDocument, source: OpenFile) -> Iterator[str]:
    size = 0
    for number in range(len(pdf)):
        with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
            text = layer.get_text_range(errors="replace")
        size += len(text)
        check_document_size(size, source.name)
        source.progress((number + 1) / len(pdf))
        # A PDF stores no line ends. These are PDFium's, as is the mark for a hyphen at the end of a line.
        yield text.replace("\r\n", "\n").replace("\ufffe", "-\n").replace("\x02", "-\n")


def _headings(pdf: pypdfium2.PdfDocument, pages: list[str], starts: tuple[int, ...]) -> Iterator[tuple[int, int, str]]:
    """Each bookmark, at its title on the page, or else at the top of the page."""
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        page = target.get_index() if target else None
        if page is not None and page < len(pages) and (title := bookmark.get_title().strip()):
            on_own_line = f"\n{pages[page]}\n".find(f"\n{title}\n")
            offset = on_own_line if on_own_line >= 0 else max(pages[page].find(title), 0)
            yield starts[page] + offset, bookmark.level + 1, title
