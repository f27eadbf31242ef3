"""Whether a reply's trained tokens reach the end of its turn, even where the chat template is not known."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.shards.masks.rows import Flags, Numbers

TAIL_TOKENS = 32  # enough to spell any marker, byte by byte
# A marker that the tokenizer has no special token for. Tags such as </b> and </tool_call> are the reply's own text.
_SPELLED_MARKER = re.compile(
    r"""(?: <[^<>\s]*[|\uff5c][^<>\s]*                        # <|im_end|>
          | <(?:[^<>\s]*[_:])?(?:end|eo[st]|special)[^<>\s]*  # <end_of_turn>
          | </s | </assistant
        ) [>|\uff5c] [^\w.]{0,3} \s* \Z  # its last token may hold the start of what follows""",
    re.IGNORECASE | re.VERBOSE,
)


class Endings:
    """An end of turn is any special token, since it is often not the EOS. White space may follow it."""

    def __init__(self, tokenizer: Tokenizer, eos_id: int | None, own_marker: Callable[[], str]) -> None:
        """`own_marker` gives the text that the template ends a reply with, or "". It is seldom needed."""
        self._own_marker = cache(own_marker)
        vocabulary = tokenizer.vocabulary
        self._pieces = vocabulary.token_bytes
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

    def ended(self, ids: NDArray[Any], starts: Numbers, ends: Numbers) -> Flags:
        """For each stretch of trained tokens."""
        places = self._places(ids)
        last_solid = np.maximum.accumulate(np.where(self._blank[places], -1, np.arange(len(ids))))[ends - 1]
        ended: Flags = self._special[places[last_solid]] & (last_solid >= starts)
        for reply in np.flatnonzero(~ended).tolist():
            tail = places[max(starts[reply], ends[reply] - TAIL_TOKENS) : ends[reply]]
            text = b"".join(self._pieces[place] for place in tail[tail < len(self._pieces)].tolist())
            ended[reply] = self._ends_in_marker(text.decode(errors="replace"))
        return ended

    def _ends_in_marker(self, text: str) -> bool:
        if _SPELLED_MARKER.search(text):
            return True
        return bool(self._own_marker()) and text.rstrip().endswith(self._own_marker())

    def _places(self, ids: NDArray[Any]) -> Numbers:
        size = len(self._pieces)
        return np.where((ids < 0) | (ids >= size), size, ids.astype(np.int64))
