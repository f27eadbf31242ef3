"""Puts a line of Arabic, Hebrew or the like in reading order, from where its characters are drawn.

A PDF holds such a line as it looks, and PDFium turns only some of its words round. This works the Unicode
bidirectional algorithm backwards, for one level of nesting: numbers and Latin words inside right-to-left text.
"""

import re
import unicodedata
from bisect import bisect
from functools import cache
from itertools import groupby
from typing import NamedTuple

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
_PRESENTATION_FORM = re.compile("[\ufb00-\ufdf9\ufe70-\ufefc]")  # without the signs at U+FDFA, which people type

# A line is matched as one letter for each glyph: Left, Right, Digit, Arabic digit, sign of a Unit, Joiner, or other.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "D", "AN": "A", "ET": "U", "CS": "J", "ES": "S"}
_NUMBER = r"(?<!U)U*+[DA]+(?:[JS][DA]+)*U*"
_LATIN = r"L(?:[^RA]*[LD])?U*"
_LEFT_TO_RIGHT_RUN = re.compile(rf"(?:{_NUMBER}(?=L))?{_LATIN}|{_NUMBER}")
# After Arabic letters, a hyphen or a per cent sign is no part of a number.
_LEFT_TO_RIGHT_RUN_IN_ARABIC = re.compile(rf"(?:(?<!D)D++(?=L))?{_LATIN}|[DA]+(?:J[DA]+)*")
_RIGHT_TO_LEFT_RUN = re.compile(r"R(?:[^L]*R)?")
_LEAST_SPACE, _LETTER_WIDTH = 0.17, 0.5  # of the font's size
_OPENING, _CLOSING = "([{«‹", ")]}»›"


class Glyph(NamedTuple):
    """A character as PDFium gives it. Places are measured along the line, from the left."""

    text: str
    origin: float
    middle: float  # of its ink
    end: float
    baseline: float
    size: float  # of its font


def unshaped(text: str) -> str:
    """Ligatures, and the shapes that a letter takes in a word, as the letters that people type."""
    return _PRESENTATION_FORM.sub(lambda form: unicodedata.normalize("NFKC", form[0]).strip(), text)


def is_mostly_right_to_left(text: str) -> bool:
    return 2 * len(RIGHT_TO_LEFT.findall(text)) >= sum(map(str.isalpha, text))


def share_a_line(first: list[Glyph], second: list[Glyph]) -> bool:
    """PDFium also breaks a line at a raised mark, or where its direction turns."""
    one, other = _typical(first), _typical(second)
    return abs(one.baseline - other.baseline) < 0.5 * min(one.size, other.size)


def _typical(glyphs: list[Glyph]) -> Glyph:
    return next((glyph for glyph in glyphs if glyph.text.isalnum()), glyphs[0])


def in_reading_order(glyphs: list[Glyph], *, right_to_left_page: bool) -> str:
    units = _as_drawn(glyphs)
    drawn = "".join(units)
    classes = "".join(_CLASSES.get(unicodedata.bidirectional(unit[0]), " ") for unit in units)
    left_to_right = _LEFT_TO_RIGHT_RUN_IN_ARABIC if re.search("[\u0600-\u06ff]", drawn) else _LEFT_TO_RIGHT_RUN
    ends_on_the_right = drawn.rstrip().endswith((".", "!", "?", ":"))
    whole = is_mostly_right_to_left(drawn) or (right_to_left_page and not ends_on_the_right)
    for start, end in [(0, len(units))] if whole else [run.span() for run in _RIGHT_TO_LEFT_RUN.finditer(classes)]:
        for run in left_to_right.finditer(classes, start, end):
            units[run.start() : run.end()] = reversed(units[run.start() : run.end()])
        units[start:end] = reversed(units[start:end])
    return _with_brackets_facing_in(re.sub(" +", " ", "".join(units)).strip(" "))


def _as_drawn(glyphs: list[Glyph]) -> list[str]:
    """From left to right: spaces, and each ligature or letter with its marks."""
    bases: list[Glyph] = []
    marks: list[Glyph] = []
    # The spaces that PDFium infers have no width, and stand at either end of a letter. The gaps say where they belong.
    drawn = (glyph for glyph in glyphs if glyph.text != " " or glyph.end > glyph.origin)
    for (_, is_mark), group in groupby(drawn, lambda glyph: (glyph.origin, unicodedata.category(glyph.text) == "Mn")):
        together = list(group)
        letters = _ligature("".join(glyph.text for glyph in together))
        whole = together[0]._replace(text=letters, end=max(glyph.end for glyph in together))
        (marks if is_mark else bases).append(whole)
    bases.sort(key=lambda glyph: glyph.origin)
    letters_at = [place for place, glyph in enumerate(bases) if glyph.text != " "]
    if not letters_at:
        return [mark.text for mark in marks]
    texts, origins = [glyph.text for glyph in bases], [bases[place].origin for place in letters_at]
    for mark in marks:
        texts[letters_at[max(bisect(origins, mark.middle) - 1, 0)]] += mark.text
    units, reached, mark_origins = [], bases[0].origin, {mark.origin for mark in marks}
    for glyph, text in zip(bases, texts, strict=True):
        if glyph.origin - reached > _LEAST_SPACE * glyph.size:
            units.append(" ")
        units.append(text)
        reached = max(reached, glyph.end)
        if glyph.origin in mark_origins:  # PDFium gave the letter the box of its mark, which is narrower
            reached = max(reached, glyph.origin + _LETTER_WIDTH * glyph.size)
    return units


def _ligature(letters: str) -> str:
    """PDFium gives the letters of one glyph backwards, unless it took a presentation form apart itself."""
    backwards = letters[::-1]
    if not RIGHT_TO_LEFT.search(letters) or (letters in _ligatures() and backwards not in _ligatures()):
        return letters
    return backwards


@cache
def _ligatures() -> frozenset[str]:
    return frozenset(unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB1D, 0xFEFD))


def _with_brackets_facing_in(line: str) -> str:
    """Programs differ in whether they store a bracket as typed or as drawn, so the words beside it decide."""

    def facing(bracket: re.Match[str]) -> str:
        before, after = line[max(bracket.start() - 1, 0) : bracket.start()], line[bracket.end() : bracket.end() + 1]
        pair = (_OPENING + _CLOSING).index(bracket[0]) % len(_OPENING)
        if not before.strip() and after.strip() and after not in ".,:;،؛":
            return _OPENING[pair]
        if before.strip() and (not after.strip() or after in ".,:;!?،؛؟۔"):
            return _CLOSING[pair]
        return bracket[0]

    return re.sub(f"[{re.escape(_OPENING + _CLOSING)}]", facing, line)
