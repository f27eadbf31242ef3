"""From text to the words that are merged one by one, with Python's regex module wherever it reads a pattern alike."""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import regex

from tokenloupe.core import regexes
from tokenloupe.core.errors import InputError
from tokenloupe.engines.patterns import PATTERNS

Splitter = Callable[[str], list[str]]

_IN_ASCII = {"L": "a-zA-Z", "Lu": "A-Z", "Ll": "a-z", "N": "0-9"}
_READ_DIFFERENTLY = regex.compile(r"\d\}\+|\$|\\z")  # by tokenizers' regex engine


class Words:
    """Called with a text, gives its words. Those in `fixed` are added tokens, and are marked with a lone surrogate."""

    def __init__(self, tokenizer: Any, *, parse_special: bool) -> None:
        self.fixed: dict[str, int] = {}
        self._stages: list[Splitter] = []
        if tokenizer.engine == "tiktoken":
            self._set_aside(
                {text: (token_id, "", "") for text, token_id in tokenizer.special_tokens.items() if parse_special}
            )
            self._stages.append(_matches(tokenizer.pattern))
            return
        library = tokenizer.library(parse_special)
        added = library.get_added_tokens_decoder().items()
        if any(token.single_word for _, token in added):
            raise InputError(f"{tokenizer.name} has single-word added tokens, which the vectorized encoder lacks.")
        for normalized in (False, True):
            if normalized and library.normalizer:
                self._stages.append(lambda text: [library.normalizer.normalize_str(text)])
            self._set_aside(
                {
                    token.content: (token_id, r"\s*" * token.lstrip, r"\s*" * token.rstrip)
                    for token_id, token in added
                    if token.normalized == normalized and (parse_special or not token.special)
                }
            )
        self._stages += [_step(step) for step in tokenizer.stages["pre_tokenizer"]]

    def __call__(self, text: str) -> list[str]:
        words = [text] if text else []
        for stage in self._stages:
            if len(words) == 1 and words[0] not in self.fixed:
                words = stage(words[0])
            else:
                words = [part for word in words for part in ([word] if word in self.fixed else stage(word))]
        return words

    def _set_aside(self, tokens: dict[str, tuple[int, str, str]]) -> None:
        """Each token with its id, and the patterns of what it swallows on its left and right."""
        if not tokens:
            return
        self.fixed |= {f"\ud800{text}": token_id for text, (token_id, _, _) in tokens.items()}
        longest_first = sorted(tokens.items(), key=lambda item: -len(item[0]))
        branches = (f"{left}({regex.escape(text)}){right}" for text, (_, left, right) in longest_first)
        pattern = regex.compile(f"(?|{'|'.join(branches)})")
        self._stages.append(
            lambda text: ["\ud800" * (place % 2) + part for place, part in enumerate(pattern.split(text)) if part]
        )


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
    if pattern in PATTERNS.values():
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


def _step(step: dict[str, Any]) -> Splitter:
    if step["type"] == "ByteLevel":
        split = _matches(PATTERNS["gpt2" if step.get("use_regex", True) else "none"])
        return (lambda text: split(" " * (text[:1] != " ") + text)) if step["add_prefix_space"] else split
    pattern = step.get("pattern", {}).get("Regex")
    if pattern and step["behavior"] == "Isolated" and not _READ_DIFFERENTLY.search(pattern):
        return _isolated(pattern)

    import msgspec
    import tokenizers

    layout = {"pre_tokenizer": step, "model": {"type": "BPE", "vocab": {}, "merges": []}}
    library: Any = tokenizers.Tokenizer.from_buffer(msgspec.json.encode(layout)).pre_tokenizer
    return lambda text: [word for word, _ in library.pre_tokenize_str(text)]
