"""The words of a byte-level BPE, counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from tokenloupe.core import regexes
from tokenloupe.core.pipeline import FindTokens, MatchPattern, WordStep
from tokenloupe.core.spelling import to_byte_level
from tokenloupe.engines.patterns import PATTERNS


def count_byte_words(steps: Sequence[WordStep], texts: Iterable[str]) -> Counter[str]:
    """In the byte-level spelling. Added tokens have been taken out of the texts."""
    counts: Counter[str] = Counter()
    for text in texts:
        words = [text]
        for step in steps:
            if isinstance(step, MatchPattern):
                words = list(chain.from_iterable(_matches(step, word) for word in words))
            elif not isinstance(step, FindTokens):
                words = list(chain.from_iterable(map(step, words)))
        counts.update(words)
    return Counter({to_byte_level(word.encode()): count for word, count in counts.items() if word})


def _matches(step: MatchPattern, text: str) -> list[str]:
    if step.adds_space and not text.startswith(" "):
        text = f" {text}"
    if step.pattern in PATTERNS.values():  # these leave no gaps, and need no limit on their time
        return regexes.compiled(step.pattern).findall(text)
    spans = regexes.spans(step.pattern, text)
    if step.keeps_gaps:
        spans = list(pairwise([0, *chain.from_iterable(spans), len(text)]))
    return [text[start:end] for start, end in spans if start < end]
