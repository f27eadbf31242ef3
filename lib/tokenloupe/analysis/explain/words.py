"""The words around a token, as the tokenizer's normalizer and pre-tokenizer made them."""

from itertools import pairwise
from typing import NamedTuple

from tokenloupe.core.spans import character_offsets
from tokenloupe.core.split import Split
from tokenloupe.core.vocabulary import Kind

_REACH = 200  # tokens on each side that are looked at
_NEIGHBOURS = 3  # words on each side that are shown


class Context(NamedTuple):
    """The text around a token: as given, as normalized, and as words."""

    text: str
    normalized: str
    words: list[range]  # each as the indexes of its tokens


def context_of(split: Split, index: int) -> Context:
    """`index` is an ordinary or unknown token. Special tokens end the context."""
    first = last = index
    while first > max(index - _REACH, 0) and split.kinds[first - 1] not in (Kind.SPECIAL, Kind.ADDED):
        first -= 1
    while last + 1 < min(index + _REACH, len(split)) and split.kinds[last + 1] not in (Kind.SPECIAL, Kind.ADDED):
        last += 1
    words = [range(*pair) for pair in pairwise([first, *_word_starts(split, first, last), last + 1])]
    own = next(place for place, word in enumerate(words) if index in word)
    words = words[max(own - _NEIGHBOURS, 0) : own + _NEIGHBOURS + 1]
    text = split.data[split.starts[words[0][0]] : split.ends[words[-1][-1]]].decode(errors="ignore")
    return Context(text, split.tokenizer.normalize(text), words)


def _word_starts(split: Split, first: int, last: int) -> list[int]:
    tokenizer, inner = split.tokenizer, range(first + 1, last + 1)
    start = int(split.starts[first])
    while start and start < len(split.data) and split.data[start] & 0xC0 == 0x80:
        start -= 1
    text = split.data[start : split.ends[last]].decode(errors="ignore")
    if (ends := tokenizer.word_ends(text)) is None:  # there is no pre-tokenizer, but pieces start at spaces
        return [index for index in inner if tokenizer.vocabulary.token_bytes[split.ids[index]].startswith(b" ")]
    cuts = set((character_offsets(text.encode())[ends] + start).tolist())
    return [index for index in inner if split.ends[index - 1] in cuts and split.starts[index] >= split.ends[index - 1]]
