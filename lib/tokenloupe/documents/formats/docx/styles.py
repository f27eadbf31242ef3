"""What a paragraph or a run is, by its own properties and by those of its style."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from tokenloupe.documents.formats.docx.elements import attribute, child

_CODE = re.compile(r"html preformatted|preformatted text|macro|(source ?)?code( ?block| ?listing)?")
_MAX_ANCESTORS = 20  # styles can be based on each other in a circle


class Format(NamedTuple):
    """Values as the file spells them. An empty one is inherited."""

    outline: str = ""  # from 0; 9 is body text
    numbering: str = ""  # 0 is none
    list_level: str = ""
    font: str = ""
    is_code: str = ""

    def over(self, base: "Format") -> "Format":
        return Format(*(own or inherited for own, inherited in zip(self, base, strict=True)))

    @property
    def heading_level(self) -> int | None:
        return int(self.outline) + 1 if re.fullmatch("[0-8]", self.outline) else None

    @property
    def list_depth(self) -> int:
        if self.numbering in ("", "0"):
            return 0
        return int(self.list_level) + 1 if re.fullmatch("[0-8]", self.list_level) else 1


class Styles:
    """A document's styles, each with what it inherits."""

    def __init__(self, parts: Iterable[Element]) -> None:
        styles = {attribute(style, "styleId"): style for part in parts for style in part.iterfind("{*}style")}
        own = {name: _style_format(style) for name, style in styles.items()}
        self._formats: dict[str, Format] = {}
        for name in styles:
            found, ancestor = own[name], name
            for _ in range(_MAX_ANCESTORS):
                ancestor = attribute(child(styles[ancestor], "basedOn"))
                if ancestor not in styles:
                    break
                found = found.over(own[ancestor])
            self._formats[name] = found

    def of_paragraph(self, paragraph: Element) -> Format:
        if (properties := child(paragraph, "pPr")) is None:
            return Format()
        return _paragraph_format(properties).over(self._named(child(properties, "pStyle")))

    def font(self, properties: Element | None) -> str:
        """Of a run with those properties."""
        return _font(properties) or self._named(child(properties, "rStyle")).font

    def _named(self, reference: Element | None) -> Format:
        return self._formats.get(attribute(reference)) or Format()


def _font(properties: Element | None) -> str:
    fonts = child(properties, "rFonts")
    return attribute(fonts, "asciiTheme") or attribute(fonts, "ascii") or attribute(fonts, "hAnsi")


def _paragraph_format(properties: Element | None) -> Format:
    numbering = child(properties, "numPr")
    outline = attribute(child(properties, "outlineLvl"))
    return Format(outline, attribute(child(numbering, "numId")), attribute(child(numbering, "ilvl")))


def _style_format(style: Element) -> Format:
    """Ids follow Word's language, but the built-in names are always English."""
    name = attribute(child(style, "name")).lower()
    heading = re.fullmatch("heading ([1-9])", name)
    by_name = Format(
        outline=str(int(heading[1]) - 1) if heading else "",
        font=_font(child(style, "rPr")),
        is_code="yes" if _CODE.fullmatch(name) else "",
    )
    return by_name.over(_paragraph_format(child(style, "pPr")))
