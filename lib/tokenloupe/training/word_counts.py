"""How often each word of a split pattern occurs, found faster than the tokenizers library finds it."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import regex

from tokenloupe.core.spelling import from_byte_level
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.panics import native_messages_hidden
from tokenloupe.engines.patterns import PATTERNS

WordCounts = dict[bytes, int]

_READ_ALIKE = [PATTERNS[name] for name in ("cl100k", "o200k", "llama3", "qwen2", "tekken")]  # by `regex` too
_LONE_SPACE = re.compile(r" (?<=\S )(?=\S)")  # each of those patterns starts a word there, whatever came before
# With a character in place of each _, these are cut differently for each class that the pattern tells apart.
_GPT2_PROBE, _FULL_PROBE = "a_1_!_", "a_1_!!_A_a_A'_a "
_CHECKED_TEXTS, _CHECKED_CHARACTERS = 20, 500


def count_words(texts: Sequence[str], pattern: str, pre_tokenizer: Any) -> WordCounts | None:
    """What the library's `pre_tokenizer` for this pattern would give, or None where that is not sure.

    Regex engines carry different versions of Unicode, so each character of the texts is tried on both.
    """
    count: Callable[[Sequence[str]], WordCounts]
    if pattern == PATTERNS["gpt2"]:
        count, probe = _with_gigatoken, _GPT2_PROBE
    elif pattern in _READ_ALIKE:
        count, probe = partial(_with_regex, regex.compile(pattern).findall), _FULL_PROBE
    else:
        return None
    words = count(texts)
    checks = [probe.replace("_", character) for character in set(b"".join(words).decode())]
    checks += [*HARD_CASES.values(), *(text[-_CHECKED_CHARACTERS:] for text in texts[:_CHECKED_TEXTS])]
    expected = Counter(word for text in checks for word, _ in pre_tokenizer.pre_tokenize_str(text))
    return words if count(checks) == {from_byte_level(word): times for word, times in expected.items()} else None


def _with_gigatoken(texts: Sequence[str]) -> WordCounts:
    from gigatoken.gigatoken_rs import pretokenized_counts

    separator = b"\xff"  # which UTF-8 never has
    data = separator.join(text.encode() for text in texts)
    with native_messages_hidden():  # it reports its speed
        return dict(pretokenized_counts(data, separator))


def _with_regex(find_words: Callable[[str], list[str]], texts: Sequence[str]) -> WordCounts:
    """Most stretches between spaces recur, and the pattern is run on each only once."""
    words, stretches = Counter[str](), Counter[str]()
    for text in texts:
        first, *others = _LONE_SPACE.split(text)
        words.update(find_words(f"{first} {others.pop()}" if others else first))
        stretches.update(others)
    by_count = defaultdict(list)
    for stretch, times in stretches.items():
        by_count[times].append(stretch)
    for times, alike in by_count.items():
        for word, found in Counter(find_words(" " + " ".join(alike))).items():
            words[word] += found * times
    return {word.encode(): times for word, times in words.items()}
