"""Formulas on one line, such as `(a+b)/2` and `10^3`. Word's equations and MathML both come out this way."""

import re

_ONE_TERM = re.compile(r"\d+([.,]\d+)?|.|\([^()]*\)|", re.DOTALL)
_TERM_START, _TERM_END = re.compile(r"[\w(√]"), re.compile(r"[\w)]")


def grouped(part: str) -> str:
    """In brackets, unless it is one number, one sign, or in brackets already."""
    part = part.strip()
    return part if _ONE_TERM.fullmatch(part) else f"({part})"


def bracketed(part: str) -> str:
    return part if re.fullmatch(r"\([^()]*\)", part) else f"({part})"


def fraction(above: str, below: str, *, bar: bool = True) -> str:
    return f"{grouped(above)}{'/' if bar else '¦'}{grouped(below)}"


def scripted(base: str, lower: str = "", upper: str = "") -> str:
    text = base if base.isalpha() else grouped(base)
    if lower.strip():
        text += f"_{grouped(lower)}"
    if upper.strip():
        text += f"^{grouped(upper)}"
    return text


def root(radicand: str, degree: str = "") -> str:
    return f"{grouped(radicand)}^(1/{grouped(degree)})" if degree.strip() else f"√{grouped(radicand)}"


def matrix(rows: list[list[str]]) -> str:
    return f"[{'; '.join(', '.join(row) for row in rows)}]"


def joined(parts: list[tuple[str, bool]]) -> str:
    """Each part with whether it is built, as a fraction is. A space keeps 2½ from 21/2, and x²y from x^2y."""
    pieces: list[str] = []
    after_built = False
    for text, built in parts:
        if not text:
            continue
        if pieces and (built or after_built) and _TERM_END.match(pieces[-1][-1]) and _TERM_START.match(text):
            pieces.append(" ")
        pieces.append(text)
        after_built = built
    return "".join(pieces)
