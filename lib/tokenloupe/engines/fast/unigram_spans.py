"""SentencePiece's offsets for a unigram model, from its ids and its normalizer.

Its own call makes several objects for every token, and other threads wait for it: a second, on a text of 5 MB.
"""

from typing import Any

import numpy as np

from tokenloupe.core.blocks import blocks, lengths_of
from tokenloupe.core.spans import Ids, Offsets, character_offsets


class UnigramSpans:
    """For a model with no byte fallback, whose tokens spell the normalized text, but for the unknown one."""

    def __init__(self, processor: Any) -> None:
        self._processor = processor
        pieces: list[str] = processor.id_to_piece(list(range(len(processor))))
        self._lengths = lengths_of([piece.encode() for piece in pieces])
        self._is_piece = np.zeros(0x110000, bool)  # by code point
        for token_id, piece in enumerate(pieces):
            if len(piece) == 1:
                is_barred = processor.is_control(token_id) or processor.is_unused(token_id)
                self._is_piece[ord(piece)] = not (is_barred or processor.is_unknown(token_id))

    def locate(self, data: bytes) -> tuple[Ids, Offsets] | None:
        """The ids and their byte spans. None if the extent of the unknown tokens is in doubt."""
        ids = self._processor.encode(data, return_type="numpy")
        if not len(ids):
            return None
        normalized, listed = self._processor.normalize(data, with_offsets=True)
        origins = np.concatenate([np.fromiter(block, np.int64, len(block)) for block in blocks(listed)])
        lengths = self._lengths[ids]
        # An unknown token holds only characters that are no piece, and takes as many in a row as it can.
        # So if the numbers and the sizes agree, each run of such characters is one unknown token.
        if len(unknown := np.flatnonzero(ids == self._processor.unk_id())):
            is_piece = self._is_piece[np.frombuffer(normalized.decode().encode("utf-32-le"), np.uint32)]
            runs = character_offsets(normalized)[np.flatnonzero(np.diff(is_piece, prepend=True, append=True))]
            if len(runs) != 2 * len(unknown):
                return None
            lengths[unknown] = runs[1::2] - runs[::2]
        ends = np.cumsum(lengths)
        if ends[-1] != len(normalized):
            return None
        return ids, np.column_stack([origins[ends - lengths], origins[ends]])
