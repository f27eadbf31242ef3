"""Shortcuts for BERT's pipeline, where every step works inside a word, so that a word need be encoded only once."""

import re
from collections.abc import Callable
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.spans import Offsets

Located = tuple[Offsets, Offsets]  # ids, and their (n, 2) byte spans

_MAX_CHARACTERS = 4_000_000
_BREAKS = r"\t\n\r -/:-@\[-`{-~"  # ASCII whitespace and punctuation, where BERT always cuts
_WORD = re.compile(rf" ?[^{_BREAKS}]+|[{_BREAKS}]{{1,4}}")
_WORD_IN_BYTES = re.compile(_WORD.pattern.encode())


def locate_by_word(data: bytes, locate: Callable[[bytes], Located]) -> Located:
    """What `locate(data)` gives, from one call on the distinct words."""
    found = _WORD_IN_BYTES.findall(data)
    numbers = dict(zip(dict.fromkeys(found), count()))
    words = np.fromiter(map(numbers.__getitem__, found), np.int64, len(found))
    ids, spans = locate(b" ".join(numbers))

    sizes = np.fromiter(map(len, numbers), np.int64, len(numbers))
    listed_starts, starts = np.cumsum(sizes + 1) - sizes - 1, np.cumsum(sizes[words]) - sizes[words]
    edges = np.append(np.searchsorted(spans[:, 0], listed_starts), len(ids))
    counts = np.diff(edges)[words]
    tokens = np.arange(counts.sum()) + np.repeat(edges[words] - (np.cumsum(counts) - counts), counts)
    return ids[tokens], spans[tokens] + np.repeat(starts - listed_starts[words], counts)[:, None]


class WordCache:
    """For many short texts, where exact spans are not needed."""

    def __init__(self, tokenizer: Any) -> None:
        self._library = tokenizer.library(parse_special=False)
        self._ids: dict[str, list[int]] = {}
        self._characters = 0

    def encode(self, text: str) -> list[int]:
        return list(chain.from_iterable(self._words(text)[1]))

    def encode_with_ends(self, text: str) -> tuple[list[int], NDArray[np.int64]]:
        """Also the character at which each token ends: exact at a word's end, and evenly spread elsewhere."""
        words, rows = self._words(text)
        sizes, counts = (np.fromiter(map(len, column), np.int64, len(words)) for column in (words, rows))
        word = np.repeat(np.arange(len(words)), counts)
        still_to_come = np.cumsum(counts)[word] - np.arange(1, len(word) + 1)
        ends = np.cumsum(sizes)[word] - sizes[word] * still_to_come // counts[word]
        return list(chain.from_iterable(rows)), ends.astype(np.int64, copy=False)

    def _words(self, text: str) -> tuple[list[str], list[list[int]]]:
        if self._characters > _MAX_CHARACTERS:
            self._ids, self._characters = {}, 0
        words = _WORD.findall(text)
        if new := list(set(words).difference(self._ids)):
            rows: list[list[int]] = [[] for _ in new]
            encoded = self._library.encode(new, is_pretokenized=True)  # twice as fast as a batch
            for token_id, word in zip(encoded.ids, encoded.word_ids, strict=True):
                rows[word].append(token_id)
            self._ids.update(zip(new, rows, strict=True))
            self._characters += sum(map(len, new))
        return words, list(map(self._ids.__getitem__, words))
