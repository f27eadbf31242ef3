"""Patterns from a user or a tokenizer's file, for the `regex` module, which by itself bounds no time or memory."""

import re
from functools import lru_cache

import regex

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import as_typed, quoted

SECONDS = 2  # for a search, and as much again for each million characters
_MOST_PARTS = 100_000
_PART = re.compile(r"\\[pPxNu]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{(\d{1,18})(?:,\d*)?\}|\S", re.DOTALL)


@lru_cache(maxsize=64)
def compiled(pattern: str) -> regex.Pattern[str]:
    """The pattern compiled, or an InputError if it is invalid or repeats too much."""
    if _written_out_size(pattern) > _MOST_PARTS:
        raise InputError(f"The regex {as_typed(pattern)} repeats too much. Lower its counts, or nest them less.")
    try:
        # Only version 1 reads `[a&&[^b]]` as the engines do, as the intersection of two sets.
        return regex.compile(pattern, regex.V1 if "&&[" in pattern else 0)
    except (regex.error, RecursionError, OverflowError) as error:
        raise InputError(f"The regex {as_typed(pattern)} is not valid: {error}.") from None


def spans(pattern: str, text: str) -> list[tuple[int, int]]:
    """Where each match starts and ends."""
    seconds = SECONDS * (1 + len(text) / 1e6)
    try:
        return [match.span() for match in compiled(pattern).finditer(text, timeout=seconds)]
    except TimeoutError:
        raise InputError(f"The regex took more than {seconds:.0f} s on {quoted(text)}. Simplify it.") from None


def matches_empty_text(pattern: str) -> bool:
    """False also where it cannot be told: an engine has the last word on its own dialect."""
    try:
        return bool(spans(pattern, ""))
    except InputError:
        return False


def _written_out_size(pattern: str) -> int:
    """Compiling writes out each repeat that must match, so `((a{999}){999}){999}` would take all memory."""
    groups = [[0]]  # the sizes of the parts in each open group
    for part in _PART.finditer(pattern):
        if part[0] == "(":
            groups.append([0])
        elif part[0] == ")" and len(groups) > 1:
            size = sum(groups.pop())
            groups[-1].append(size)
        elif part[1] or part[0] == "+":
            groups[-1][-1] = min(groups[-1][-1] * (int(part[1] or 1) + 1), _MOST_PARTS + 1)
        else:
            groups[-1].append(1)
    return sum(map(sum, groups))
