"""Word documents: paragraphs in order, those in tables and text boxes too, then footnotes and endnotes."""

import re
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.office import office_file
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011", "softHyphen": "\xad"}
# Tracked deletions, earlier formatting, tab stops, and the second copy of a text box.
_UNSEEN = {"del", "moveFrom", "pPrChange", "tabs", "Fallback"}


def read(source: OpenFile) -> Iterator[Document]:
    parts, headings, offset = [], [], 0
    with office_file(source, "a docx document") as stream, zipfile.ZipFile(stream) as archive:
        names, levels = archive.namelist(), _heading_levels(archive)
        main = next((name for name in names if re.fullmatch(r"word/document\d*\.xml", name)), "word/document.xml")
        for name in [main, *(name for name in ("word/footnotes.xml", "word/endnotes.xml") if name in names)]:
            with archive.open(name) as xml:
                for text, style in _paragraphs(xml):
                    if style in levels:
                        headings.append((offset, levels[style], text.strip()))
                    parts.append(text)
                    offset += len(text) + 2
                    check_document_size(offset, source.name)
    if not parts:
        source.note("it holds no text.")
    fields = dict.fromkeys(source.options.keep_fields)
    yield Document(f"{source.name}:1", "\n\n".join(parts), source.name, 1, fields, headings=tuple(headings))


def _local(name: str) -> str:
    """Without the namespace, which differs between Word's two dialects."""
    return name.rpartition("}")[2]


def _attribute(element: ElementTree.Element | None, name: str) -> str:
    pairs = [] if element is None else element.items()
    return next((value for key, value in pairs if _local(key) == name), "")


def _paragraphs(xml: IO[bytes]) -> Iterator[tuple[str, str]]:
    """The text and style of each paragraph that is not blank."""
    open_texts: list[list[str]] = []  # a text box puts paragraphs inside a paragraph
    open_styles: list[str] = []
    unseen = 0
    for event, element in ElementTree.iterparse(xml, ("start", "end")):
        tag = _local(element.tag)
        if tag in _UNSEEN:
            unseen += 1 if event == "start" else -1
        elif event == "start":
            if tag == "p":
                open_texts.append([])
                open_styles.append("")
        elif tag == "p":
            text, style = "".join(open_texts.pop()), open_styles.pop()
            element.clear()
            if text.strip():
                yield text, style
        elif open_texts and not unseen:
            if tag == "pStyle":
                open_styles[-1] = _attribute(element, "val")
            open_texts[-1].append((element.text or "") if tag == "t" else _CHARACTERS.get(tag, ""))


def _heading_levels(archive: zipfile.ZipFile) -> dict[str, int]:
    """By style id. Ids follow Word's language, but the built-in names are always English."""
    if "word/styles.xml" not in archive.namelist():
        return {}
    levels = {}
    for style in ElementTree.fromstring(archive.read("word/styles.xml")).iterfind("{*}style"):
        outline = _attribute(style.find("{*}pPr/{*}outlineLvl"), "val")
        if named := re.fullmatch(r"heading (\d)", _attribute(style.find("{*}name"), "val").lower()):
            levels[_attribute(style, "styleId")] = int(named[1])
        elif outline.isdecimal() and int(outline) < 9:
            levels[_attribute(style, "styleId")] = int(outline) + 1
    return levels
