"""The text inside a paragraph."""

import re
from xml.etree.ElementTree import Element

from tokenloupe.documents.formats.docx import equations
from tokenloupe.documents.formats.docx.elements import attribute, child, local
from tokenloupe.documents.formats.docx.styles import Styles
from tokenloupe.documents.formats.layout import TextLayout, script_sign
from tokenloupe.documents.formats.symbol_fonts import as_drawn, symbol_font

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "\u2011", "softHyphen": "\xad"}
_SCRIPT_SIGNS = {"superscript": "^", "subscript": "_"}
_LEFT_OUT = {
    "rt": "ruby readings",
    "pic": "pictures",
    "imagedata": "pictures",
    "chart": "charts and diagrams",
    "relIds": "charts and diagrams",
    "OLEObject": "embedded objects, such as old equations,",
    "objectEmbed": "embedded objects, such as old equations,",
    "subDoc": "linked documents",
}
# Two kinds of field have no result: Word draws them from their instructions.
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(\d{1,5})\b(?:.*?\\f\s*"([^"]*)")?', re.IGNORECASE)
_RUBY_FIELD = re.compile(r"\\o(?:\\a\w)?\(\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\)")


class Runs:
    """Reads the paragraphs of one part in order, as a field's result may span several."""

    def __init__(self, layout: TextLayout, styles: Styles) -> None:
        self._layout, self._styles = layout, styles
        self._pieces: list[str] = []
        self._fields: list[list[str] | None] = []  # each open field's instructions; None once its result begins
        self._instructing = 0  # how many of those are not None
        self._after_equation = False
        self._last_sign = ""

    def paragraph(self, paragraph: Element, font: str) -> str:
        text = self._text(paragraph, font)
        if self._instructing:  # a field that never ends must not hide the rest of the document
            self._fields, self._instructing = [], 0
        return text

    def _text(self, element: Element, font: str) -> str:
        outer, self._pieces = self._pieces, []
        self._collect(element, font, "")
        text, self._pieces = "".join(self._pieces), outer
        return text

    def _collect(self, parent: Element, font: str, sign: str) -> None:
        for element in parent:
            tag = local(element.tag)
            if tag == "t":
                text, drawn_in = element.text or "", symbol_font(font)
                self._add(as_drawn(text, drawn_in) if drawn_in else text, sign)
            elif tag == "r" and (properties := child(element, "rPr")) is not None:
                raised = _SCRIPT_SIGNS.get(attribute(child(properties, "vertAlign")), "")
                self._collect(element, self._styles.font(properties) or font, raised)
            elif tag in _CHARACTERS:
                self._add(_CHARACTERS[tag])
            elif tag in ("sym", "symEx"):
                self._add(self._symbol(int(attribute(element, "char") or "FFFD", 16), attribute(element, "font")), sign)
            elif tag in ("oMath", "oMathPara"):
                self._add_equation(equations.linear(element, lambda run: self._text(run, "")))
            elif tag == "fldChar":
                self._field_mark(attribute(element, "fldCharType"))
            elif tag == "instrText" and self._fields and self._fields[-1] is not None:
                self._fields[-1].append(element.text or "")
            elif tag == "fldSimple" and not len(element):
                self._draw_field(attribute(element, "instr"))
            elif tag == "textpath":  # WordArt
                self._add(attribute(element, "string"))
            elif tag in _LEFT_OUT:
                self._layout.leave_out(_LEFT_OUT[tag])
            elif not tag.endswith("Pr"):
                self._collect(element, font, sign)

    def _add(self, text: str, sign: str = "") -> None:
        if not text or self._instructing:
            return
        if self._pieces and self._after_equation and text[0].isdecimal():
            text = f" {text}"
        elif self._pieces and sign and sign != self._last_sign:
            text = script_sign(self._pieces[-1], sign, text) + text
        self._pieces.append(text)
        self._after_equation, self._last_sign = False, sign

    def _add_equation(self, text: str) -> None:
        """Spaces keep the 2 of 2½ from running into the fraction."""
        runs_on = self._pieces and self._pieces[-1][-1].isdecimal() and text[:1].isdecimal()
        self._add(f" {text}" if runs_on else text)
        self._after_equation = text[-1:].isalnum()

    def _symbol(self, code: int, font: str) -> str:
        character = chr(code) if 0 < code < 0xD800 or 0xE000 <= code <= 0x10FFFF else "\ufffd"
        if drawn_in := symbol_font(font):
            return as_drawn(character, drawn_in)
        if "\ue000" <= character <= "\uf8ff":
            self._layout.remark(f"symbols in the font {font[:50]!r} are kept as private-use characters.")
        return character

    def _field_mark(self, kind: str) -> None:
        if kind == "begin":
            self._fields.append([])
            self._instructing += 1
        elif self._fields:
            instructions = self._fields.pop()
            if kind == "separate":
                self._fields.append(None)
            if instructions is not None:
                self._instructing -= 1
                if kind == "end":
                    self._draw_field("".join(instructions))

    def _draw_field(self, instructions: str) -> None:
        if symbol := _SYMBOL_FIELD.match(instructions):
            self._add(self._symbol(int(symbol[1]), symbol[2] or ""))
        elif ruby := _RUBY_FIELD.search(instructions):
            self._add(ruby[1])
            self._layout.leave_out("ruby readings")
        elif instructions.upper().split()[:1] == ["EQ"]:
            self._layout.leave_out("equation fields")
