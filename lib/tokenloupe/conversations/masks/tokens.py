"""From bytes of a prompt to its tokens."""

from typing import NamedTuple

import numpy as np

from tokenloupe.conversations.masks.replies import Passage
from tokenloupe.core.spans import Offsets
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.engines.bulk import IdArray


class PlacedTokens(NamedTuple):
    """Ids, with the bytes at which each starts and ends."""

    ids: IdArray
    starts: Offsets
    ends: Offsets

    def of(self, passage: Passage, tokenizer: Tokenizer) -> slice:
        """Those that hold any of its bytes, less a header's control token that only swallowed its white space."""
        if passage.start == passage.end:
            return slice(0, 0)
        first, last = int(self.ends.searchsorted(passage.start, "right")), int(self.starts.searchsorted(passage.end))
        if first < last and self.starts[first] < passage.start:
            first += int(tokenizer.vocabulary.kinds[self.ids[first]] == Kind.SPECIAL)
        return slice(first, last)


class TokenPlacer:
    """Where tokens spell their text exactly, their lengths say where they are, which is far quicker than splitting."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._vocabulary = tokenizer, tokenizer.vocabulary
        self._bytes = np.array(self._vocabulary.token_bytes, object)

    def end_to_end(self, ids: IdArray) -> PlacedTokens:
        """In the text that they spell."""
        ends = (lengths := self._vocabulary.lengths[ids]).cumsum()
        return PlacedTokens(ids, ends - lengths, ends)

    def in_text(self, ids: IdArray, text: str, data: bytes) -> PlacedTokens:
        """`ids` are those of `text`, and `data` is its UTF-8."""
        if b"".join(self._bytes[ids].tolist()) == data:
            return self.end_to_end(ids)
        split = self._tokenizer.split(text, parse_special=True)
        return PlacedTokens(ids, split.starts, split.ends)
