"""Whether a reply's trained tokens reach the end of its turn, judged with no knowledge of the chat template."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.shards.masks.rows import Flags, Numbers

TAIL_TOKENS = 32  # enough to spell any marker, byte by byte
# Such as <|im_end|> in a tokenizer that has no token for it. Its last token may hold the start of what follows.
_SPELLED_MARKER = re.compile(rb"<[^<>\s]{1,40}[>|][^\w.]{0,3}\s*\Z")


class Endings:
    """An end of turn is any special token, since it is often not the EOS. White space may follow it."""

    def __init__(self, tokenizer: Tokenizer, eos_id: int | None) -> None:
        vocabulary = tokenizer.vocabulary
        self._pieces, self._bos_id = vocabulary.token_bytes, tokenizer.bos_id
        # The last place stands for all ids that the tokenizer lacks, such as a fine-tune's new markers.
        self._special = np.append(vocabulary.kinds == Kind.SPECIAL, True)
        if eos_id is not None:
            self._special[self._places(np.array([eos_id]))] = True
        self._blank = np.array([*(piece.isspace() for piece in self._pieces), False]) & ~self._special

    def is_special(self, ids: NDArray[Any]) -> Flags:
        return self._special[self._places(ids)]

    def is_pad(self, token_id: int) -> bool:
        known = 0 <= token_id < len(self._pieces)
        return bool(known and self._special[token_id] and b"pad" in self._pieces[token_id].lower())

    def ended(self, ids: NDArray[Any], starts: Numbers, ends: Numbers, followed: Flags) -> Flags:
        """For each stretch of trained tokens. `followed` says that its row goes on after it."""
        places = self._places(ids)
        last_solid = np.maximum.accumulate(np.where(self._blank[places], -1, np.arange(len(ids))))[ends - 1]
        ended: Flags = self._special[places[last_solid]] & (last_solid >= starts)
        following = ids[np.minimum(ends, len(ids) - 1)]
        # Before a special token, a tag such as </tool_call> is the reply's own text, and that token is the end.
        stops_short = followed & self.is_special(following) & (following != self._bos_id)
        for reply in np.flatnonzero(~ended & ~stops_short).tolist():
            tail = places[max(starts[reply], ends[reply] - TAIL_TOKENS) : ends[reply]]
            text = b"".join(self._pieces[place] for place in tail[tail < len(self._pieces)].tolist())
            ended[reply] = bool(_SPELLED_MARKER.search(text))
        return ended

    def _places(self, ids: NDArray[Any]) -> Numbers:
        size = len(self._pieces)
        return np.where((ids < 0) | (ids >= size), size, ids.astype(np.int64))
