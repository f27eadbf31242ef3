"""From bytes of a prompt to its tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tokenloupe.conversations.masks.replies import Passage
from tokenloupe.core.spans import Offsets
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.engines.bulk import Encoded, IdArray


class PlacedTokens(NamedTuple):
    """Ids, with the bytes at which each starts and ends."""

    ids: IdArray
    starts: Offsets
    ends: Offsets
    are_its_spelling: bool = False  # so that nothing of the text is lost

    def of(self, passage: Passage, tokenizer: Tokenizer) -> slice:
        """Those that hold any of its bytes, less a header's control token that only swallowed its white space."""
        if passage.start == passage.end:
            return slice(0, 0)
        starts = self.starts.data  # NumPy's own search gives up the GIL, and then waits for it
        first, last = bisect_right(self.ends.data, passage.start), bisect_left(starts, passage.end)
        if first < last and starts[first] < passage.start:
            first += int(tokenizer.vocabulary.kinds[self.ids[first]] == Kind.SPECIAL)
        # SentencePiece puts a word mark after a control token. It has no bytes, yet the model must write it.
        if 0 < first < last and starts[first - 1] == passage.start:
            first -= 1
        return slice(first, last)


class TokenPlacer:
    """Where tokens spell their text exactly, their lengths say where they are, which is far quicker than splitting."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer, self._vocabulary = tokenizer, tokenizer.vocabulary
        # Such a tokenizer can only drop bytes, so if none is missing, all are in place.
        self._adds_nothing = tokenizer.bytes_before_text == 0 and not tokenizer.has_prefix_space_step

    def end_to_end(self, ids: IdArray) -> PlacedTokens:
        """In the text that they spell."""
        ends = (lengths := self._vocabulary.lengths.take(ids)).cumsum()
        return PlacedTokens(ids, ends - lengths, ends, are_its_spelling=True)

    def each_end_to_end(self, encoded: Encoded) -> Iterator[PlacedTokens]:
        """The same for many texts, in a few array operations."""
        ids, bounds = encoded.ids, np.append(0, encoded.lengths.cumsum())
        edges = np.zeros(len(ids) + 1, np.int64)
        np.cumsum(self._vocabulary.lengths.take(ids), out=edges[1:])
        text_starts = edges[bounds[:-1]].repeat(encoded.lengths)
        starts, ends = edges[:-1] - text_starts, edges[1:] - text_starts
        for first, last in pairwise(bounds.tolist()):
            yield PlacedTokens(ids[first:last], starts[first:last], ends[first:last], True)

    def in_text(self, placed: PlacedTokens, text: str, data: bytes) -> PlacedTokens:
        """`placed` are the tokens of `text`, end to end, and `data` is its UTF-8."""
        ids = placed.ids
        if len(ids) and placed.ends[-1] == len(data):
            is_unchanged = self._adds_nothing and (len(text) == len(data) or self._tokenizer.normalize(text) == text)
            has_unknown = self._tokenizer.unknown_id is not None and self._tokenizer.unknown_id in ids
            if (is_unchanged and not has_unknown) or self._vocabulary.bytes_of(ids.tolist()) == data:
                return placed
        split = self._tokenizer.split(text, parse_special=True)
        return PlacedTokens(ids, split.starts, split.ends)
