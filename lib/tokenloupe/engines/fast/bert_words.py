"""Shortcuts for BERT's pipeline, where every step works inside a word, so that a word need be encoded only once."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import joined, lengths_of
from tokenloupe.core.spans import Ids, Offsets

Located = tuple[Ids, Offsets]  # ids, and their (n, 2) byte spans

_MAX_CHARACTERS = 4_000_000
_BREAKS = r"\t\n\r -/:-@\[-`{-~"  # ASCII whitespace and punctuation, where BERT always cuts
_WORD = re.compile(rf" ?[^{_BREAKS}]+|[{_BREAKS}]{{1,4}}")
_WORD_IN_BYTES = re.compile(_WORD.pattern.encode())
_BREAK_IN_BYTES = re.compile(f"[{_BREAKS}]".encode())
_BLOCK_BYTES = 100_000  # other threads get their turn between blocks
_MAX_KEPT_BYTES = 40_000_000
_ENTRY_BYTES = 120  # what Python spends on a word in a dict, beyond its content
_TOKEN = np.dtype([("id", np.int32), ("span", np.int64, 2)])


class WordLocator:
    """Gives what `locate(data)` would, but asks it only about words that are new. Threads may share it."""

    def __init__(self, locate: Callable[[bytes], Located]) -> None:
        self._locate = locate
        self._tokens: dict[bytes, bytes] = {}  # packed `_TOKEN`s, with spans from the word's start
        self._kept_bytes = 0

    def locate(self, data: bytes) -> Located:
        ids, spans = [np.empty(0, np.int32)], [np.empty((0, 2), np.int64)]
        for start, end in _blocks_of_words(data):
            words = _WORD_IN_BYTES.findall(data, start, end)
            packed = self._packed_tokens(words)
            tokens, sizes = np.frombuffer(joined(packed), _TOKEN), lengths_of(words)
            word_starts = np.repeat(start + np.cumsum(sizes) - sizes, lengths_of(packed) // _TOKEN.itemsize)
            ids.append(tokens["id"])
            spans.append(tokens["span"] + word_starts[:, None])
        return np.concatenate(ids), np.concatenate(spans)

    def _packed_tokens(self, words: list[bytes]) -> list[bytes]:
        if self._kept_bytes > _MAX_KEPT_BYTES:
            self._tokens, self._kept_bytes = {}, 0
        known = self._tokens  # another thread may replace it, but none takes from it
        if new := list(set(words).difference(known)):
            ids, spans = self._locate(b" ".join(new))
            sizes = lengths_of(new) + 1
            starts = np.cumsum(sizes) - sizes
            edges = np.append(spans[:, 0].searchsorted(starts), len(ids))
            tokens = np.empty(len(ids), _TOKEN)
            tokens["id"], tokens["span"] = ids, spans - np.repeat(starts, np.diff(edges))[:, None]
            packed, cuts = tokens.tobytes(), (edges * _TOKEN.itemsize).tolist()
            known.update(zip(new, [packed[left:right] for left, right in pairwise(cuts)], strict=True))
            self._kept_bytes += len(packed) + int(sizes.sum()) + _ENTRY_BYTES * len(new)
        return list(map(known.__getitem__, words))


def _blocks_of_words(data: bytes) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(data):
        cut = _BREAK_IN_BYTES.search(data, start + _BLOCK_BYTES)
        end = cut.start() if cut else len(data)
        yield start, end
        start = end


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
