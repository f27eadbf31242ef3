"""From RTF's groups and control words to paragraphs."""

import re
from copy import copy
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tokenloupe.documents.formats.layout import TextLayout, script_sign
from tokenloupe.documents.formats.rtf import words
from tokenloupe.documents.formats.symbol_fonts import as_drawn, symbol_font

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]+)(?P<number>-?\d{1,10})? ?|\\'(?P<hex>[0-9a-fA-F]{2})|\\(?P<sign>.)|(?P<brace>[{}])"
    rb"|(?P<text>[^\\{}\r\n\0]+)|[\r\n\0]+",
    re.DOTALL,
)
RowKind = Literal["row", "header row"]


class Paragraph(NamedTuple):
    """With its level if it is a heading, and the kind of row that it ends, if any."""

    text: str
    level: int = 0
    in_table: bool = False
    ends: RowKind | None = None


@dataclass(slots=True)
class _Group:
    """What holds until the closing brace."""

    target: str = "body"  # or footnote, fonttbl, stylesheet, upr, unseen
    font: int | None = None
    style: int = 0
    level: int = 0
    in_table: bool = False
    sign: str = ""
    deleted: bool = False
    stand_ins: int = 1  # how many characters follow each `\u`, for older readers


class Parser:
    """Reads one file."""

    def __init__(self, layout: TextLayout) -> None:
        self._layout = layout
        self._group = _Group()
        self._codec, self._default_font = "cp1252", 0
        self._font_codecs: dict[int | None, str] = {}
        self._symbol_fonts: dict[int | None, str | None] = {}
        self._style_levels: dict[int, int] = {}
        self._bytes = bytearray()  # not decoded yet: a character may take two
        self._to_skip = 0
        self._starred = False
        self._last_sign = ""
        self._row: RowKind = "row"
        self._pieces: dict[str, list[str]] = {"body": [], "footnote": []}
        self._paragraphs: dict[str, list[Paragraph]] = {"body": [], "footnote": []}

    def paragraphs(self, data: bytes) -> list[Paragraph]:
        data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
        if not data.startswith(b"{\\rtf"):
            raise ValueError("it does not start with {\\rtf")
        outer: list[_Group] = []
        place = 0
        while token := _TOKEN.match(data, place):
            place = token.end()
            if token["text"] or token["hex"]:
                text = token["text"] or bytes([int(token["hex"], 16)])
                self._bytes += text[self._to_skip :]
                self._to_skip = max(self._to_skip - len(text), 0)
            elif token["word"] == b"bin":
                place += max(int(token["number"] or 0), 0)
            elif token["brace"]:
                self._decode()
                self._to_skip = 0
                if token["brace"] == b"{":
                    outer.append(self._group)
                    self._group = copy(self._group)
                elif outer:
                    if len(outer) == 1 or self._group.target != outer[-1].target:
                        self._end_paragraph()
                    self._group = outer.pop()
            elif word := token["word"] or token["sign"]:
                self._control(word.decode("latin-1"), None if token["number"] is None else int(token["number"]))
        if outer:
            raise ValueError("it is cut short")
        self._decode()
        self._end_paragraph()  # of text after a stray closing brace
        return self._paragraphs["body"] + self._paragraphs["footnote"]

    def _control(self, word: str, number: int | None) -> None:
        if self._to_skip and word in words.CHARACTERS:
            self._to_skip -= 1
            return
        if word in ("\\", "{", "}"):  # may be the second byte of a character
            self._bytes += word.encode()
            return
        self._decode()
        group, starred = self._group, self._starred
        self._starred, self._to_skip = word == "*", 0
        if group.target == "unseen":
            return
        if word in words.LEFT_OUT:
            self._layout.leave_out(words.LEFT_OUT[word])
            group.target = "unseen"
        elif word in words.UNSEEN or (starred and word not in words.READ):
            group.target = "unseen"
        elif word in ("fonttbl", "stylesheet", "footnote") or (word == "upr" and group.target == "body"):
            group.target = word
        elif word == "ud" and group.target == "upr":  # the Unicode one of two copies
            group.target = "body"
        elif word in words.CHARACTERS:
            self._add(words.CHARACTERS[word])
        elif word in words.PARAGRAPH_ENDS:
            group.in_table |= word == "cell"
            self._end_paragraph()
        elif word == "row" and group.target == "body":
            self._end_paragraph()
            self._paragraphs["body"].append(Paragraph("", 0, True, self._row))
        elif word == "u" and number is not None:
            self._add(self._drawn(chr(number % 65536)) if 0xF020 <= number % 65536 <= 0xF0FF else chr(number % 65536))
            self._to_skip = group.stand_ins
        else:
            self._set(word, number)

    def _set(self, word: str, number: int | None) -> None:
        group = self._group
        match word:
            case "f":
                group.font = number
            case "deff":
                self._default_font = number or 0
            case "fcharset" if number in words.FONT_CODECS:
                self._font_codecs[group.font] = words.FONT_CODECS[number]
            case "ansicpg" if number:
                self._codec = {10000: "mac-roman", 65001: "utf-8"}.get(number, f"cp{number}")
            case "mac" | "pc" | "pca":
                self._codec = words.DOCUMENT_CODECS[word]
            case "uc":
                group.stand_ins = max(number or 0, 0)
            case "s":
                group.style = number or 0
            case "outlinelevel":
                group.level = number + 1 if number is not None and 0 <= number < 9 else 0
            case "intbl":
                group.in_table = True
            case "trowd" | "trhdr":
                self._row = "header row" if word == "trhdr" else "row"
            case "pard":
                group.style, group.level, group.in_table = 0, 0, False
            case "plain":
                group.font, group.sign, group.deleted = None, "", False
            case "deleted":
                group.deleted = number != 0
            case "super" | "sub" | "nosupersub":
                group.sign = words.SCRIPT_SIGNS[word]

    @property
    def _font(self) -> int:
        return self._default_font if self._group.font is None else self._group.font

    def _drawn(self, text: str) -> str:
        font = self._symbol_fonts.get(self._font)
        return as_drawn(text, font) if font else text

    def _decode(self) -> None:
        if not self._bytes:
            return
        data, group = bytes(self._bytes), self._group
        self._bytes.clear()
        if group.target in ("fonttbl", "stylesheet"):
            self._define(data.decode("latin-1").strip("; "))
        elif group.target in self._pieces and self._symbol_fonts.get(self._font):
            self._add(self._drawn(data.decode("latin-1")))
        elif group.target in self._pieces:
            codec = self._font_codecs.get(self._font, self._codec)
            # Some programs call every font Western, and write the document's code page all the same.
            codec = self._codec if codec == "cp1252" and self._codec == "utf-8" else codec
            try:
                text = data.decode(codec, "replace")
            except LookupError:
                raise ValueError(f"its code page, {codec}, is unknown") from None
            self._add(text)

    def _define(self, name: str) -> None:
        group = self._group
        if name and group.target == "fonttbl":
            self._symbol_fonts[group.font] = symbol_font(name)
        elif heading := re.fullmatch("heading ([1-9])", name.lower()):
            self._style_levels[group.style] = int(heading[1])
        elif name and group.level:
            self._style_levels[group.style] = group.level

    def _add(self, text: str) -> None:
        group, pieces = self._group, self._pieces.get(self._group.target)
        if pieces is None or not text:
            return
        if group.deleted:
            self._layout.leave_out("tracked deletions")
            return
        if pieces and group.sign and group.sign != self._last_sign:
            text = script_sign(pieces[-1], group.sign, text) + text
        pieces.append(text)
        self._last_sign = group.sign

    def _end_paragraph(self) -> None:
        group = self._group
        if not (pieces := self._pieces.get(group.target)):
            return
        # `\u` counts in UTF-16, so an emoji comes as two halves.
        text = "".join(pieces).encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        pieces.clear()
        if "\ufffd" in text:
            self._layout.remark("characters that could not be decoded are U+FFFD.")
        in_body = group.target == "body"
        level = group.level or self._style_levels.get(group.style, 0)
        self._paragraphs[group.target].append(Paragraph(text, level if in_body else 0, in_body and group.in_table))
