"""Where tokens end, from their ids alone, for a tokenizer that marks words. It is what a split would say."""

import re

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import lengths_of
from tokenloupe.core.tokenizer import Tokenizer

_WHITESPACE = b" \t\n\r"
_UNKNOWN = b"\xff"  # in no text
_UNKNOWN_RUN = re.compile(_UNKNOWN + b"+")


class TokenEnds:
    """`find` gives byte offsets, or None where the tokens do not simply spell the text."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._vocabulary, self._drops_whitespace = tokenizer.vocabulary, tokenizer.algorithm == "unigram"
        if self._drops_whitespace:
            self._letters = [piece.removeprefix(b" ") for piece in self._vocabulary.token_bytes]
            if tokenizer.unknown_id is not None:
                self._letters[tokenizer.unknown_id] = _UNKNOWN
            self._lengths = lengths_of(self._letters)
            lacking = bytes({*range(0x21, 0x7F)} - {piece[0] for piece in self._letters if len(piece) == 1})
            self._as_unknown = bytes.maketrans(lacking, _UNKNOWN * len(lacking))
            self._is_whitespace = np.isin(np.arange(256), list(_WHITESPACE))

    def find(self, data: bytes, ids: list[int]) -> NDArray[np.int64] | None:
        if not ids:
            return None
        return self._without_whitespace(data, ids) if self._drops_whitespace else self._spelled(data, ids)

    def _spelled(self, data: bytes, ids: list[int]) -> NDArray[np.int64] | None:
        output = self._vocabulary.bytes_of(ids)
        if output not in (data, b" " + data):
            return None
        ends: NDArray[np.int64] = self._vocabulary.lengths[ids].cumsum() - (len(output) - len(data))
        return ends

    def _without_whitespace(self, data: bytes, ids: list[int]) -> NDArray[np.int64] | None:
        marked = data.translate(self._as_unknown)
        if _UNKNOWN_RUN.sub(_UNKNOWN, marked).translate(None, _WHITESPACE) != b"".join([self._letters[i] for i in ids]):
            return None
        raw = np.frombuffer(marked, np.uint8)
        is_kept, is_unknown = ~self._is_whitespace[raw], raw == _UNKNOWN[0]
        starts_letter, ends_letter = is_kept.copy(), is_kept.copy()  # a run of unknown bytes is one letter
        starts_letter[1:] &= ~(is_unknown[1:] & is_unknown[:-1])
        ends_letter[:-1] &= ~(is_unknown[1:] & is_unknown[:-1])
        lengths = self._lengths[ids]
        done = lengths.cumsum()
        starts = np.append(np.flatnonzero(starts_letter), len(data))
        ends = np.append(0, np.flatnonzero(ends_letter) + 1)
        found: NDArray[np.int64] = np.where(lengths, ends[done], starts[done])  # a lone word mark reaches to its word
        return found
