"""From text to the words that are merged one by one, with Python's regex module wherever it reads a pattern alike."""

import re
from collections.abc import Callable, Mapping
from itertools import pairwise

import regex

from tokenloupe.core import regexes
from tokenloupe.core.pipeline import AddedToken, FindTokens, MatchPattern, WordStep
from tokenloupe.engines.patterns import PATTERNS

Splitter = Callable[[str], list[str]]

_IN_ASCII = {"L": "a-zA-Z", "Lu": "A-Z", "Ll": "a-z", "N": "0-9"}


class Words:
    """Called with a text, gives its words. Those in `fixed` are added tokens, and are marked with a lone surrogate."""

    def __init__(self, steps: list[WordStep]) -> None:
        self.fixed: dict[str, int] = {}
        self._stages: list[Splitter] = []
        for step in steps:
            if isinstance(step, FindTokens):
                self._set_aside(step.tokens)
            else:
                self._stages.append(_by_pattern(step) if isinstance(step, MatchPattern) else step)

    def __call__(self, text: str) -> list[str]:
        words = [text] if text else []
        for stage in self._stages:
            if len(words) == 1 and words[0] not in self.fixed:
                words = stage(words[0])
            else:
                words = [part for word in words for part in ([word] if word in self.fixed else stage(word))]
        return words

    def _set_aside(self, tokens: Mapping[str, AddedToken]) -> None:
        if not tokens:
            return
        self.fixed |= {f"\ud800{text}": token.id for text, token in tokens.items()}
        branches = (_token_pattern(text, tokens[text]) for text in sorted(tokens, key=len, reverse=True))
        pattern = regex.compile(f"(?|{'|'.join(branches)})")
        self._stages.append(
            lambda text: [
                "\ud800" + part if place % 2 else part for place, part in enumerate(pattern.split(text)) if part
            ]
        )


def _token_pattern(text: str, token: AddedToken) -> str:
    before, after = (r"\s*" if takes else "" for takes in (token.takes_space_before, token.takes_space_after))
    return f"{before}({regex.escape(text)}){after}"


def _compiled(pattern: str) -> regex.Pattern[str]:
    """Python's $ also matches before a last newline, and tiktoken's does not."""
    return regexes.compiled(pattern.replace("++$", r"++\Z"))


def _for_ascii(pattern: str) -> re.Pattern[str]:
    """One of our own patterns for the standard library, which is three times as fast but lacks Unicode properties."""

    def spelled_out(part: re.Match[str]) -> str:
        members = re.sub(r"\\p\{(\w+)\}", lambda name: _IN_ASCII.get(name[1], ""), part[0])
        return members if members.startswith("[") else f"[{members}]"

    return re.compile(re.sub(r"\[[^\]]*\]|\\p\{\w+\}", spelled_out, pattern), re.ASCII)


def _matches(pattern: str) -> Splitter:
    compiled = _compiled(pattern)
    if pattern in PATTERNS.values() and "&&" not in pattern:  # the standard library cannot intersect sets
        for_ascii = _for_ascii(compiled.pattern)
        return lambda text: (for_ascii if text.isascii() else compiled).findall(text)
    return lambda text: [text[start:end] for start, end in regexes.spans(compiled.pattern, text)]


def _isolated(pattern: str) -> Splitter:
    """The matches, and also what lies between them."""
    compiled, matches = _compiled(pattern), _matches(pattern)

    def split(text: str) -> list[str]:
        if sum(map(len, words := matches(text))) == len(text):
            return words
        cuts = [0, *(edge for span in regexes.spans(compiled.pattern, text) for edge in span), len(text)]
        return [text[start:end] for start, end in pairwise(cuts) if start < end]

    return split


def _by_pattern(step: MatchPattern) -> Splitter:
    split = _isolated(step.pattern) if step.keeps_gaps else _matches(step.pattern)
    return (lambda text: split(text if text.startswith(" ") else " " + text)) if step.adds_space else split
