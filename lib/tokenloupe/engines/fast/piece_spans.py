"""SentencePiece's offsets, from its ids and its normalizer.

Its own call makes several objects for every token, and other threads wait for it: a second, on a text of 5 MB.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tokenloupe.core.blocks import blocks, lengths_of
from tokenloupe.core.spans import Ids, Offsets, character_offsets
from tokenloupe.engines.cuts import Piece


class PieceSpans:
    """For a unigram or BPE model, whose tokens spell the normalized text, but for the unknown one."""

    def __init__(self, processor: Any) -> None:
        self._processor = processor
        pieces: list[str] = processor.id_to_piece(list(range(len(processor))))
        self._lengths = lengths_of([piece.encode() for piece in pieces])
        self._is_piece = np.zeros(0x110000, bool)  # by code point
        for token_id, piece in enumerate(pieces):
            if len(piece) == 1:
                is_barred = processor.is_control(token_id) or processor.is_unused(token_id)
                self._is_piece[ord(piece)] = not (is_barred or processor.is_unknown(token_id))
            elif piece.startswith("<0x") and processor.is_byte(token_id):
                self._lengths[token_id] = 1

    def locate(self, text: str, pieces: Iterable[Piece]) -> tuple[Ids, Offsets] | None:
        """The ids and their byte spans. None if the extent of the unknown tokens is in doubt.

        The text is encoded whole. Only the normalizer's offsets, a Python number for each byte, come by `pieces`.
        """
        ids = self._processor.encode(text, return_type="numpy")
        if not len(ids):
            return ids, np.empty((0, 2), np.int64)
        normalized = self._processor.normalize(text.encode())
        if (edges := self._edges(ids, normalized)) is None:
            return None
        placed = done = offset = 0  # edges moved to the text; bytes of the normalized text; bytes of the text
        for piece in pieces:
            lead, data = text[piece.lead : piece.start].encode(), text[piece.lead : piece.end].encode()
            own, listed = self._processor.normalize(data, with_offsets=True)
            skipped = len(self._processor.normalize(lead)) if lead else 0
            if not normalized.startswith(own[skipped:], done):
                return None
            origins = np.concatenate([np.fromiter(block, np.int64, len(block)) for block in blocks(listed)])
            reached = done + len(own) - skipped
            last = placed + int(edges[placed:].searchsorted(reached, "right" if piece.end == len(text) else "left"))
            edges[placed:last] = origins[edges[placed:last] + (skipped - done)] + (offset - len(lead))
            placed, done, offset = last, reached, offset + len(data) - len(lead)
        return (ids, sliding_window_view(edges, 2)) if placed == len(edges) else None

    def _edges(self, ids: Ids, normalized: bytes) -> Offsets | None:
        """Where in the normalized text each token starts, and the last one ends."""
        edges = np.zeros(len(ids) + 1, np.int64)
        edges[1:] = self._lengths[ids]
        # An unknown token holds only characters that are no piece, and takes as many in a row as it can.
        # So if the numbers and the sizes agree, each run of such characters is one unknown token.
        if len(unknown := np.flatnonzero(ids == self._processor.unk_id())):
            is_piece = self._is_piece[np.frombuffer(normalized.decode().encode("utf-32-le"), np.uint32)]
            runs = character_offsets(normalized)[np.flatnonzero(np.diff(is_piece, prepend=True, append=True))]
            if len(runs) != 2 * len(unknown):
                return None
            edges[unknown + 1] = runs[1::2] - runs[::2]
        np.cumsum(edges, out=edges)
        return edges if edges[-1] == len(normalized) else None
