"""From bytes of a prompt to its tokens."""

from typing import NamedTuple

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
    are_its_spelling: bool = False  # so that nothing of the text is lost

    def of(self, passage: Passage, tokenizer: Tokenizer) -> slice:
        """Those that hold any of its bytes, less a header's control token that only swallowed its white space."""
        if passage.start == passage.end:
            return slice(0, 0)
        first, last = int(self.ends.searchsorted(passage.start, "right")), int(self.starts.searchsorted(passage.end))
        if first < last and self.starts[first] < passage.start:
            first += int(tokenizer.vocabulary.kinds[self.ids[first]] == Kind.SPECIAL)
        # SentencePiece puts a word mark after a control token. It has no bytes, yet the model must write it.
        if 0 < first < last and self.starts[first - 1] == passage.start:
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

    def in_text(self, ids: IdArray, text: str, data: bytes) -> PlacedTokens:
        """`ids` are those of `text`, and `data` is its UTF-8."""
        placed = self.end_to_end(ids)
        if len(ids) and placed.ends[-1] == len(data):
            is_unchanged = self._adds_nothing and (len(text) == len(data) or self._tokenizer.normalize(text) == text)
            has_unknown = self._tokenizer.unknown_id is not None and self._tokenizer.unknown_id in ids
            if (is_unchanged and not has_unknown) or self._vocabulary.bytes_of(ids.tolist()) == data:
                return placed
        split = self._tokenizer.split(text, parse_special=True)
        return PlacedTokens(ids, split.starts, split.ends)
