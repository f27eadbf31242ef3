"""Paragraphs, lists and tables, from a stream of XML. Each is forgotten once it is written."""

from collections.abc import Callable
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tokenloupe.documents.formats.docx.elements import attribute, child, is_on, local
from tokenloupe.documents.formats.docx.runs import Runs
from tokenloupe.documents.formats.docx.styles import Format, Styles
from tokenloupe.documents.formats.layout import PARAGRAPH, OpenBlock, TextLayout

_DELETED = ("del", "moveFrom")
_ALTERNATIVES = ("Choice", "Fallback")
_ROOTS = ("document", "footnotes", "endnotes")
_TEXTS = ("t", "sym", "symEx")
_FIRST_ROW_IS_HEADER = 0x20  # in a table's `tblLook`


class Body:
    """Writes one part. A text box's paragraphs end, and so are written, before the paragraph that holds the box."""

    def __init__(self, layout: TextLayout, styles: Styles, embed: Callable[[str], None]) -> None:
        self._layout, self._styles, self._embed = layout, styles, embed
        self._runs = Runs(layout, styles)
        self._tables: list[OpenBlock] = []  # the open tables and rows
        self._lists: list[OpenBlock] = []  # a list and its last item, for each open level
        self._code: OpenBlock | None = None
        self._header_is_next = False
        self._carried = ""  # the text before a deleted paragraph mark

    def write(self, xml: IO[bytes]) -> None:
        unseen: Element | None = None
        texts = 0
        texts_before: list[int] = []  # each open set of alternatives. The first of them that has text is read
        for event, element in ElementTree.iterparse(xml, ("start", "end")):
            tag = local(element.tag)
            if unseen is not None:
                if tag in ("t", "delText") and local(unseen.tag) == "del":
                    self._layout.leave_out("tracked deletions")
                if element is unseen:
                    element.clear()
                    unseen = None
            elif event == "end":
                texts += tag in _TEXTS
                if tag == "AlternateContent":
                    texts_before.pop()
                self._end(tag, element)
            elif tag in _DELETED or (tag in _ALTERNATIVES and texts_before and texts > texts_before[-1]):
                unseen = element
            elif tag == "AlternateContent":
                texts_before.append(texts)
            elif tag in ("tbl", "tr"):
                self._open_table_part(tag)
        if tag not in _ROOTS:
            raise ValueError(f"it holds a {tag}")
        self._write_paragraph(self._carried, Format())
        self._close_groups()

    def _open_table_part(self, tag: str) -> None:
        self._close_groups()
        if tag == "tbl":
            self._tables.append(self._layout.open("table"))
        else:
            self._tables.append(self._layout.open("header row" if self._header_is_next else "row"))
        self._header_is_next = False

    def _end(self, tag: str, element: Element) -> None:
        if tag == "p":
            self._end_paragraph(element)
        elif tag == "altChunk":
            self._close_groups()
            self._embed(attribute(element, "id"))
        elif tag == "tblPr":
            self._header_is_next = _styles_first_row(child(element, "tblLook"))
        elif tag == "trPr" and self._tables and is_on(child(element, "tblHeader")):
            self._tables[-1].kind = "header row"
        elif tag == "tc":
            self._close_groups()
        elif tag in ("tbl", "tr"):
            self._close_groups()
            self._layout.close(self._tables.pop())
            element.clear()

    def _end_paragraph(self, paragraph: Element) -> None:
        format = self._styles.of_paragraph(paragraph)
        text, self._carried = self._carried + self._runs.paragraph(paragraph, format.font), ""
        if child(paragraph, "pPr", "rPr", "del") is not None and not self._tables and len(text) < 100_000:
            self._carried = text
        else:
            self._write_paragraph(text, format)
        paragraph.clear()

    def _write_paragraph(self, text: str, format: Format) -> None:
        if not text.strip():
            return
        layout, level = self._layout, format.heading_level
        if format.list_depth:
            layout.leave_out("automatic list numbers")
        if not format.is_code or level or format.list_depth:
            self._close_code()
        self._enter_list(0 if level else format.list_depth)
        if format.is_code and not (self._code or level):
            self._code = layout.open("code")
        layout.gap(PARAGRAPH)
        heading = layout.open(level) if level else None
        layout.write(text)
        if heading:
            layout.close(heading)

    def _enter_list(self, depth: int) -> None:
        """Begins an item at that depth, or leaves all lists at 0."""
        if self._lists and not depth:
            self._close_code()
        while len(self._lists) > max(2 * depth - 1, 0):
            self._layout.close(self._lists.pop())
        while len(self._lists) < 2 * depth:
            self._lists.append(self._layout.open("item" if len(self._lists) % 2 else "list"))

    def _close_code(self) -> None:
        if self._code:
            self._layout.close(self._code)
            self._code = None

    def _close_groups(self) -> None:
        self._close_code()
        self._enter_list(0)


def _styles_first_row(look: Element | None) -> bool:
    if first_row := attribute(look, "firstRow"):
        return first_row in ("1", "true", "on")
    return bool(int(attribute(look) or "0", 16) & _FIRST_ROW_IS_HEADER)
