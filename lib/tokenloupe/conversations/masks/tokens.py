"""From bytes of a prompt to its tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokenloupe.conversations.masks.replies import Passage
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.engines.bulk import Encoded, IdArray


class PlacedTokens(NamedTuple):
    """Ids, with the bytes at which each starts and ends."""

    ids: IdArray
    starts: memoryview  # not arrays, since NumPy's search gives up the GIL, and then has to wait for it
    ends: memoryview
    are_its_spelling: bool = False  # so that nothing of the text is lost
    origin: int = 0  # where the text starts, if the bytes are counted through a whole batch

    def of(self, passage: Passage, tokenizer: Tokenizer) -> slice:
        """Those that hold any of its bytes, less a header's control token that only swallowed its white space."""
        if passage.start == passage.end:
            return slice(0, 0)
        starts, start = self.starts, self.origin + passage.start
        first, last = bisect_right(self.ends, start), bisect_left(starts, self.origin + passage.end)
        if first < last and starts[first] < start:
            first += int(tokenizer.vocabulary.kinds[self.ids[first]] == Kind.SPECIAL)
        # SentencePiece puts a word mark after a control token. It has no bytes, yet the model must write it.
        if 0 < first < last and starts[first - 1] == start:
            first -= 1
        return slice(first, last)


class TokenPlacer:
    """Where tokens spell their text exactly, their lengths say where they are, which is far quicker than splitting."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._vocabulary = tokenizer, tokenizer.vocabulary
        # Such a tokenizer can only drop bytes, so if none is missing, all are in place.
        self._adds_nothing = tokenizer.bytes_before_text == 0 and not tokenizer.has_prefix_space_step

    def end_to_end(self, encoded: Encoded) -> Iterator[PlacedTokens]:
        """Those of each text, in the text that they spell."""
        edges = np.zeros(len(encoded.ids) + 1, np.int64)
        edges[1:] = self._vocabulary.lengths.take(encoded.ids)
        view = edges.cumsum(out=edges).data
        for first, last in pairwise([0, *encoded.lengths.cumsum().tolist()]):
            yield PlacedTokens(encoded.ids[first:last], view[first:last], view[first + 1 : last + 1], True, view[first])

    def in_text(self, placed: PlacedTokens, text: str, data: bytes) -> PlacedTokens:
        """`placed` are the tokens of `text`, end to end, and `data` is its UTF-8."""
        ids = placed.ids
        if len(ids) and placed.ends[-1] - placed.origin == len(data):
            is_unchanged = self._adds_nothing and (len(text) == len(data) or self._tokenizer.normalize(text) == text)
            has_unknown = self._tokenizer.unknown_id is not None and self._tokenizer.unknown_id in ids
            if (is_unchanged and not has_unknown) or self._vocabulary.bytes_of(ids.tolist()) == data:
                return placed
        split = self._tokenizer.split(text, parse_special=True)
        return PlacedTokens(ids, split.starts.data, split.ends.data)
