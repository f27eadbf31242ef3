"""Split patterns by name, in tiktoken's regex dialect."""

import re

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_UPPER_NOT_HAN, _LOWER_NOT_HAN = (letters[:-1] + r"&&[^\p{Han}]]" for letters in (_UPPER, _LOWER))
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"

PATTERNS = {
    "gpt2": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "cl100k": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "o200k": rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}|{_SYMBOLS}[\r\n/]*|{_SPACES}",
    "llama3": rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}|{_SYMBOLS}[\r\n]*|{_SPACES}",
    "qwen2": rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}|{_SYMBOLS}[\r\n]*|{_SPACES}",
    "tekken": rf"{_LEAD}{_UPPER}*{_LOWER}+|{_LEAD}{_UPPER}+{_LOWER}*|\p{{N}}|{_SYMBOLS}[\r\n/]*|{_SPACES}",
    "kimi": rf"[\p{{Han}}]+|{_LEAD}{_UPPER_NOT_HAN}*{_LOWER_NOT_HAN}+{_CONTRACTION}?"
    rf"|{_LEAD}{_UPPER_NOT_HAN}+{_LOWER_NOT_HAN}*{_CONTRACTION}?|\p{{N}}{{1,3}}|{_SYMBOLS}[\r\n]*|{_SPACES}",
    "none": r"[\s\S]+",
}
# It splits as "gpt2" does, in either dialect, and is built into the byte-level step of tokenizers.
GPT2_AS_PUBLISHED = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_ALIASES = {"r50k": "gpt2", "p50k": "gpt2", "gpt4": "cl100k", "gpt4o": "o200k", "kimik2": "kimi"}


class PatternNeededError(InputError):
    """A rank file that we do not know came without the name of its split pattern."""


def named_pattern(name: str) -> str:
    """Encodings' own names work too: `cl100k_base` is `cl100k`."""
    plain = name.lower().removesuffix("_base").replace("-", "")
    if pattern := PATTERNS.get(_ALIASES.get(plain, plain)):
        return pattern
    raise InputError(f"There is no split pattern called {quoted(name)}. Choose from: {', '.join(PATTERNS)}.")


def for_tokenizers(pattern: str) -> str:
    r"""In the dialect of tokenizers, where `{1,3}+` repeats and is not possessive, and `$` ends a line."""
    parts = re.findall(r"\\[pP]\{[^}]*\}|\\.|\[(?:\\.|[^\]])*\]|\{\d+,?\d*\}\+|.", pattern, re.DOTALL)
    return "".join(r"\z" if part == "$" else part[:-1] if part.endswith("}+") else part for part in parts)
