"""The words of a byte-level BPE, counted."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

from tokenizers.pre_tokenizers import ByteLevel

from tokenloupe.core import regexes
from tokenloupe.core.pipeline import FindTokens, MatchPattern, WordStep
from tokenloupe.core.spelling import to_byte_level
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.training import word_counts

_FAST_FROM_CHARACTERS = 1_000_000


def count_byte_words(steps: Sequence[WordStep], texts: Iterable[str]) -> Counter[str]:
    """In the byte-level spelling. Added tokens have been taken out of the texts."""
    texts, cutting = list(texts), [step for step in steps if not isinstance(step, FindTokens)]
    is_worth_it = cutting == [MatchPattern(PATTERNS["gpt2"])] and sum(map(len, texts)) >= _FAST_FROM_CHARACTERS
    if is_worth_it and (found := word_counts.count_words(texts, PATTERNS["gpt2"], ByteLevel(add_prefix_space=False))):
        return Counter({to_byte_level(word): found[word] for word in sorted(found)})
    counts: Counter[str] = Counter()
    for text in texts:
        words = [text]
        for step in cutting:
            if isinstance(step, MatchPattern):
                words = list(chain.from_iterable(_matches(step, word) for word in words))
            else:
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
