"""The text layer of a PDF, by PDFium.

The order of right-to-left lines is ours. pypdf gets their words right, but misplaces punctuation and numbers, and
is many times slower.
"""

import ctypes
import math
import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import accumulate

import pypdfium2
import pypdfium2.raw

from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document
from tokenloupe.documents.formats import right_to_left
from tokenloupe.documents.formats.right_to_left import Glyph
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile

_PDFIUM = threading.Lock()  # it is not safe across threads, even on different files
_LINE = re.compile("[^\r\n\ufffe\x02]+")
_PAGES_NAMED = 10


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
    blank = [str(number) for number, page in enumerate(pages, 1) if not page.strip()]
    if len(blank) == len(pages):
        source.bad(1, "no page has any text, so it is probably a scan. Run it through OCR first.", "page")
        return
    if blank:
        numbers = ", ".join(blank[:_PAGES_NAMED]) + (" and more" if len(blank) > _PAGES_NAMED else "")
        source.note(f"{counted(len(blank), 'page')} had no text (p. {numbers}). Scanned pages need OCR.")
    fields = dict.fromkeys(source.options.keep_fields)
    yield Document(f"{source.name}:1", "\n\n".join(pages), source.name, 1, fields, starts, headings)


def _page_texts(pdf: pypdfium2.PdfDocument, source: OpenFile) -> Iterator[str]:
    size = 0
    for number in range(len(pdf)):
        with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
            text = layer.get_text_range(errors="replace")
            if right_to_left.RIGHT_TO_LEFT.search(text):
                text = _in_reading_order(layer)
        text = right_to_left.unshaped(text)
        size += len(text)
        check_document_size(size, source.name)
        source.progress((number + 1) / len(pdf))
        # A PDF stores no line ends. These are PDFium's, as is the mark for a hyphen at the end of a line.
        yield text.replace("\r\n", "\n").replace("\ufffe", "-\n").replace("\x02", "-\n")


def _in_reading_order(layer: pypdfium2.PdfTextPage) -> str:
    # One by one, because the text of a range leaves some characters out, and so loses their places.
    codes = (pypdfium2.raw.FPDFText_GetUnicode(layer, index) for index in range(layer.count_chars()))
    text = "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)
    whole_page = right_to_left.is_mostly_right_to_left(text)
    pieces = []
    for start, end, glyphs in _lines(layer, text):
        line = text[start:end]
        if right_to_left.RIGHT_TO_LEFT.search(line):
            line = right_to_left.in_reading_order(glyphs, right_to_left_page=whole_page)
        pieces.append(line + ("-\n" if text[end : end + 1] in ("\ufffe", "\x02") else "\n"))
    text = "".join(pieces).removesuffix("\n").replace("\0", "")
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _lines(layer: pypdfium2.PdfTextPage, text: str) -> list[tuple[int, int, list[Glyph]]]:
    lines: list[tuple[int, int, list[Glyph]]] = []
    for line in _LINE.finditer(text):
        glyphs = _glyphs(layer, line)
        if lines and right_to_left.share_a_line(lines[-1][2], glyphs):
            start, _, earlier = lines.pop()
            earlier += glyphs
            lines.append((start, line.end(), earlier))
        else:
            lines.append((line.start(), line.end(), glyphs))
    return lines


def _glyphs(layer: pypdfium2.PdfTextPage, line: re.Match[str]) -> list[Glyph]:
    matrix, x, y = pypdfium2.raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    first_letter = min(line.end() - len(line[0].lstrip()), line.end() - 1)
    pypdfium2.raw.FPDFText_GetMatrix(layer, first_letter, matrix)
    scale = math.hypot(matrix.a, matrix.b) or 1
    cos, sin = matrix.a / scale, matrix.b / scale  # the line may be turned
    size = scale * abs(pypdfium2.raw.FPDFText_GetFontSize(layer, first_letter))
    glyphs = []
    for index, character in enumerate(line[0], line.start()):
        pypdfium2.raw.FPDFText_GetCharOrigin(layer, index, x, y)
        left, bottom, right, top = layer.get_charbox(index)
        middle = (cos * (left + right) + sin * (bottom + top)) / 2
        left, bottom, right, top = layer.get_charbox(index, loose=True)
        end = max(cos * left, cos * right) + max(sin * bottom, sin * top)
        origin, baseline = cos * x.value + sin * y.value, cos * y.value - sin * x.value
        glyphs.append(Glyph(character, round(origin, 2), middle, round(end, 2), baseline, size))
    return glyphs


def _headings(pdf: pypdfium2.PdfDocument, pages: list[str], starts: tuple[int, ...]) -> Iterator[tuple[int, int, str]]:
    """Each bookmark, at its title on the page, or else at the top of the page."""
    for bookmark in pdf.get_toc():
        target = bookmark.get_dest()
        page = target.get_index() if target else None
        if page is not None and page < len(pages) and (title := bookmark.get_title().strip()):
            on_own_line = f"\n{pages[page]}\n".find(f"\n{title}\n")
            offset = on_own_line if on_own_line >= 0 else max(pages[page].find(title), 0)
            yield starts[page] + offset, bookmark.level + 1, title
