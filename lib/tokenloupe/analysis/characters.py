"""Unicode properties of whole arrays of code points."""

import enum

import numpy as np
import regex
from numpy.typing import NDArray

from tokenloupe.core.unicode_scripts import NAMED_SCRIPTS

SCRIPTS = ["None", *NAMED_SCRIPTS, "Other", "Mixed"]
_WITHOUT_SPACES = ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
_SCRIPT = regex.compile("|".join(rf"(\p{{{name}}})" for name in NAMED_SCRIPTS) + r"|([^\p{Common}\p{Inherited}])")
_CLASS = regex.compile(r"([\p{L}\p{M}])|(\p{N})")
_MARKS = {" ": "·", "\t": "→", "\n": "↵", "\r": "␍"}
_INVISIBLE = regex.compile(r"[\p{Z}\p{Cc}\p{Default_Ignorable_Code_Point}]")


class Trait(enum.IntFlag):
    """What sort of character a code point is."""

    LETTER = 1
    DIGIT = 2
    SPACE = 4
    SYMBOL = 8  # punctuation, and everything else
    UNSPACED = 16  # of a script that puts no spaces between words


# Filled in as characters are met. Every character has a trait, so 0 means not yet.
_traits, _scripts = np.zeros((2, 0x110000), np.uint8)


def visible(text: str) -> str:
    """With the token view's marks for whitespace and invisible characters."""
    return _INVISIBLE.sub(lambda match: _MARKS.get(match[0]) or f"‹{ord(match[0]):04X}›", text)


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le"), np.uint32)


def traits_of(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """The `Trait` flags of each code point."""
    found = _traits.take(codes)
    if found.all():
        return found
    for code in np.unique(codes[found == 0]).tolist():
        char = chr(code)
        kind, script = _CLASS.match(char), _SCRIPT.match(char)
        trait = (Trait.LETTER if kind[1] else Trait.DIGIT) if kind else Trait.SPACE if char.isspace() else Trait.SYMBOL
        _scripts[code] = (script.lastindex or 0) if script and trait == Trait.LETTER else 0
        _traits[code] = trait | (Trait.UNSPACED if SCRIPTS[_scripts[code]] in _WITHOUT_SPACES else 0)
    return _traits.take(codes)


def scripts_of(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    """Indexes into SCRIPTS, for letters; 0 for the rest."""
    traits_of(codes)
    return _scripts.take(codes)
