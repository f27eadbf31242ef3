"""Whether a row of split patterns ends a word between two characters, whatever stands around them.

If no way through a pattern reads the second character right after the first, its matches on each side are those of
that side alone. If it is also sure to match one of the two, a word ends between them. Syntax that is not known here
proves nothing.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import regex
import tokenizers

from tokenloupe.engines.cuts import PairRule, Step, isolated_pattern
from tokenloupe.engines.patterns import PATTERNS

_PARTS = regex.compile(
    r"(?P<atom>\\[pPx]\{[^}]*\}|\\x[0-7][0-9a-fA-F]|\\u[0-9a-fA-F]{4}|\\[sSdDwWrntfv\W]"
    r"|(?P<set>\[(?!\^?\])(?:\\.|[^\[\]\\]|(?&set))*+\])|[^\\\[\](){}|?*+^$])"
    r"|(?P<repeat>[?*+][?+]?|\{\d+(?:,\d*)?\})|\((?:\?(?:i?:|<?[=!]))?|\\.|.",
    regex.DOTALL,
)
_MOST_PARTS = 400
_CANDIDATES = regex.compile(r"\S(?=[\s\p{P}])")


class _UnknownSyntaxError(Exception):
    pass


class _Reach(NamedTuple):
    """What a part of a pattern may do with the two characters. The defaults describe an empty part."""

    starts_with_second: bool = False
    ends_with_first: bool = False
    crosses: bool = False  # it reads the first, and then the second
    can_be_empty: bool = True
    takes_text: bool = False
    looks_back: bool = False  # at the character before the part
    never_fails: bool = True
    sure_of: frozenset[str] = frozenset()  # those of the two at which it matches, whatever follows
    skipped_at: frozenset[str] = frozenset()  # those at which it can match nothing, whatever follows

    def then(self, other: "_Reach") -> "_Reach":
        return _Reach(
            self.starts_with_second or (self.can_be_empty and other.starts_with_second),
            other.ends_with_first or (other.can_be_empty and self.ends_with_first),
            self.crosses or other.crosses or (self.ends_with_first and other.starts_with_second),
            self.can_be_empty and other.can_be_empty,
            self.takes_text or other.takes_text,
            self.looks_back or (self.can_be_empty and other.looks_back),
            self.never_fails and other.never_fails,
            (self.skipped_at & other.sure_of) | (self.sure_of if other.never_fails else frozenset()),
            self.skipped_at & other.skipped_at,
        )

    def either(self, other: "_Reach") -> "_Reach":
        return _Reach._make(mine | theirs for mine, theirs in zip(self, other, strict=True))  # type: ignore[operator]


class _Reader:
    """Goes through a pattern once, for one pair of characters."""

    def __init__(self, pattern: str, pair: str) -> None:
        self._parts = list(_PARTS.finditer(f"{pattern})"))[::-1]
        self._pair = pair

    def whole(self) -> _Reach:
        if len(self._parts) > _MOST_PARTS:
            raise _UnknownSyntaxError
        reach = self._group(ignores_case=False)
        if self._parts:
            raise _UnknownSyntaxError
        return reach

    def _group(self, ignores_case: bool) -> _Reach:
        """Up to the closing bracket."""
        reach = _Reach(skipped_at=frozenset(self._pair))
        while self._parts:
            part = self._parts.pop()
            if part[0] == ")":
                return reach
            if part[0] == "|":
                return reach.either(self._group(ignores_case))
            item = self._item(part, ignores_case)
            if self._parts and self._parts[-1]["repeat"]:
                item = self._repeated(item, self._parts.pop()[0], part["atom"] if not ignores_case else None)
            reach = reach.then(item)
        raise _UnknownSyntaxError

    def _item(self, part: regex.Match[str], ignores_case: bool) -> _Reach:
        if atom := part["atom"]:
            sure = {each for each in self._pair if not ignores_case and _matches(atom, each)}
            # Without case, one letter can stand for several, as ß does for ss.
            first, second = (_matches(atom, each) or (ignores_case and _may_fold(each)) for each in self._pair)
            return _Reach(
                second, first, can_be_empty=False, takes_text=True, never_fails=False, sure_of=frozenset(sure)
            )
        if part[0] in ("(", "(?:", "(?i:"):
            return self._group(ignores_case or part[0] == "(?i:")
        if part[0] in ("(?=", "(?!"):
            ahead = self._group(ignores_case)
            looks_back = ahead.looks_back
            return _Reach(ahead.starts_with_second, crosses=ahead.crosses, looks_back=looks_back, never_fails=False)
        if part[0] in ("(?<=", "(?<!") and self._parts[-1]["atom"] and self._parts[-2][0] == ")" and not ignores_case:
            del self._parts[-2:]
            return _Reach(looks_back=True, never_fails=False)
        if part[0] in (r"\z", r"\b", "$"):
            # These tell the end of a piece from a character.
            return _Reach(starts_with_second=True, looks_back=True, never_fails=False)
        raise _UnknownSyntaxError

    def _repeated(self, item: _Reach, repeat: str, atom: str | None) -> _Reach:
        least = int(repeat[1:-1].partition(",")[0]) if repeat[0] == "{" else int(repeat[0] == "+")
        if repeat[0] != "?":
            item = item._replace(crosses=item.crosses or (item.ends_with_first and item.starts_with_second))
        if least > 1:
            item = item._replace(sure_of=frozenset())
        skipped_at = item.skipped_at if least else frozenset(self._pair)
        if repeat[1:] == "+":  # possessive: it gives nothing back
            skipped_at = skipped_at - item.sure_of if atom else frozenset()
        return item._replace(
            can_be_empty=item.can_be_empty or not least,
            never_fails=item.never_fails or not least,
            skipped_at=skipped_at,
        )


def _may_fold(character: str) -> bool:
    return bool(regex.match(r"[\p{L}\p{M}\p{Cased}]", character))


@lru_cache(maxsize=20_000)
def _matches(atom: str, character: str) -> bool:
    """The library is asked, since its dialect and its version of Unicode decide."""
    return not tokenizers.normalizers.Replace(tokenizers.Regex(atom), "").normalize_str(character)


@lru_cache(maxsize=20_000)
def _ends_word(patterns: tuple[str, ...], pair: str) -> bool | None:
    """False if the patterns treat each side by itself but may leave them in one word; None if not even that."""
    for pattern in patterns:
        try:
            reach = _Reader(pattern, pair).whole()
        except _UnknownSyntaxError:
            return None
        # An earlier step may or may not have cut here, which a look back would see. That is harmless if it only cuts.
        if reach.crosses or (reach.looks_back and reach.takes_text):
            return None
        if reach.sure_of and not reach.can_be_empty:
            return True
    return False


def _pattern_of(step: Step) -> str:
    """The pattern at whose matches the step cuts, whichever side it keeps; "" if it does something else."""
    if step["type"] == "Digits":
        return r"\p{N}" if step.get("individual_digits") else r"\p{N}+"
    if step["type"] == "Split" and step["behavior"] in ("Isolated", "Removed"):
        return str(step["pattern"].get("Regex") or regex.escape(step["pattern"].get("String", "")))
    return "" if step.get("add_prefix_space") else isolated_pattern(step)


def rules_of(pre_tokenizer: list[Step], joins: Callable[[str], bool] | None) -> tuple[PairRule, ...]:
    """The cuts that the leading split patterns prove. `joins` says whether a BPE can merge across two characters."""
    patterns = []
    for step in pre_tokenizer:
        if not (pattern := _pattern_of(step)):
            break
        patterns.append(pattern)
        if step["type"] == "ByteLevel":  # later steps see other characters
            break
    cutting = tuple(pattern for pattern in patterns if pattern != PATTERNS["none"])  # which cuts nowhere
    has_every_step = len(patterns) == len(pre_tokenizer)

    def holds(pair: str) -> bool:
        ends = _ends_word(cutting, pair)
        return bool(ends or (ends is not None and has_every_step and joins and not joins(pair)))

    return (PairRule(_CANDIDATES, holds),) if patterns else ()
