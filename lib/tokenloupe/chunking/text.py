"""Chunks for retrieval: exact slices, cut at good places, never over the limit when encoded alone.

One pass over the text estimates how far the limit reaches. A slice can tokenize differently from the same
characters in context, so each proposed chunk is then encoded alone (but see `seams`), and that decides.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tokenloupe.chunking import boundaries, seams
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted, quoted
from tokenloupe.engines.bulk import BulkEncoder

_BLOCK = 32_768  # characters estimated at a time, so that memory does not grow with the document


@dataclass(frozen=True)
class Limit:
    """One tokenizer's limit, and everything that counts towards it."""

    encoder: BulkEncoder
    size: int
    before: tuple[int, ...] = ()
    after: tuple[int, ...] = ()
    prefix: str = ""
    seamed: bool = False  # whether `seams` holds for it

    def ids(self, text: str) -> list[int]:
        return [*self.before, *self.encoder.encode_one(self.prefix + text), *self.after]

    @cached_property
    def room(self) -> int:
        """How many tokens are left for the text."""
        if (room := self.size - len(self.ids(""))) < 1:
            raise InputError(
                f"A size of {self.size} leaves no room for text: the added tokens and the prefix take "
                f"{counted(self.size - room, 'token')} on {self.encoder.tokenizer.name}."
            )
        return room


class Piece(NamedTuple):
    """Where one chunk lies in its text, with its ids."""

    start: int  # in characters
    end: int
    ids: list[int]  # on the first tokenizer
    boundary: str  # the kind of place at which it ends


class _Gauge:
    """Where one tokenizer's tokens end, in the part of the text that is being cut."""

    def __init__(self, text: str, limit: Limit) -> None:
        self.text, self.limit, self.room = text, limit, limit.room
        self._ends: Sequence[int] = []
        self._block = (0, 0)
        self._block_ids: list[int] = []
        limit.encoder.expect(len(text))

    def reach(self, start: int) -> int:
        """About the furthest end for a chunk from `start`."""
        length = _BLOCK
        while True:
            beyond = bisect_right(self._ends, start) + self.room
            if beyond < len(self._ends):
                return self._ends[beyond - 1]
            if self._block[1] == len(self.text):
                return len(self.text)
            self._measure(start, min(start + length, len(self.text)))
            length *= 2

    def back(self, end: int, tokens: int) -> int:
        """About the offset that lies this many tokens before `end`."""
        place = bisect_left(self._ends, end) - tokens
        return self._ends[place] if place >= 0 else self._block[0]

    def ids(self, start: int, end: int) -> list[int]:
        """The ids of a slice when it is encoded alone."""
        text, limit, (low, high) = self.text, self.limit, self._block
        if (start, end) == self._block and not limit.prefix:  # a short document is encoded only once
            return [*limit.before, *self._block_ids, *limit.after]
        if limit.seamed and (inner := seams.outer_seams(text, max(start, low), min(end, high))):
            first, last = inner
            head = limit.encoder.encode_one(limit.prefix + text[start:first])
            middle = self._block_ids[bisect_right(self._ends, first) : bisect_right(self._ends, last)]
            return [*limit.before, *head, *middle, *limit.encoder.encode_one(text[last:end]), *limit.after]
        return limit.ids(text[start:end])

    def _measure(self, start: int, end: int) -> None:
        self._block = (start, end)
        self._block_ids, ends = self.limit.encoder.encode_with_ends(self.text[start:end])
        self._ends = (ends + start).data  # searched faster than an array, and made faster than a list


def check_room(limits: Sequence[Limit], overlap: int) -> None:
    """Refuses an overlap that leaves no room for new text."""
    if overlap >= (room := min(limit.room for limit in limits)):
        raise InputError(f"The overlap is {overlap}; it must be less than the {room} tokens that are left for text.")


def cut_text(text: str, limits: Sequence[Limit], overlap: int, headings: Sequence[int]) -> Iterator[Piece]:
    """Pieces that cover `text` in order. Each repeats at most `overlap` tokens of the one before."""
    gauges = [_Gauge(text, limit) for limit in limits]
    start = covered = 0
    while covered < len(text):
        piece = _next_piece(text, gauges, start, covered, headings)
        if piece is None:  # the overlap left no room for anything new
            start = covered
            continue
        yield piece
        covered = piece.end
        # A section starts afresh, or its first chunk would be cited under the heading before.
        repeats = overlap and covered < len(text) and piece.boundary not in ("heading", "code point")
        start = _overlap_start(text, gauges[0], piece, overlap, headings) if repeats else covered


def _next_piece(text: str, gauges: list[_Gauge], start: int, covered: int, headings: Sequence[int]) -> Piece | None:
    """The best piece from `start` that ends beyond `covered`."""

    def attempt(end: int, boundary: str) -> Piece | int:
        """The piece, or else a nearer end to try."""
        first: list[int] = []
        for gauge in reversed(gauges):
            if len(first := gauge.ids(start, end)) > gauge.limit.size:
                return start + (end - start) * gauge.limit.size // len(first)
        return Piece(start, end, first, boundary)

    high = min(gauge.reach(start) for gauge in gauges)
    while high > covered:
        cuts = [(high, "end")] if high == len(text) else boundaries.last_cuts(text, start, high, headings)
        if (cut := next((cut for cut in cuts if cut[0] > covered), None)) is None:
            break
        if isinstance(result := attempt(*cut), Piece):
            return result
        high = result
    if start < covered:
        return None

    # The estimate allows no whole grapheme. Try one anyway, and then fewer of its code points.
    furthest = start + 4 * gauges[0].limit.size
    end = boundaries.grapheme_end(text, start, furthest)
    boundary = "end" if end == len(text) else "grapheme" if end <= furthest else "code point"
    while end > start:
        if isinstance(result := attempt(end, boundary), Piece):
            return result
        end, boundary = max(result, start + 1) if end > start + 1 else start, "code point"
    tightest = max(gauges, key=lambda gauge: len(gauge.ids(start, start + 1)) - gauge.limit.size)
    raise InputError(
        f"The character {quoted(text[start])} at byte {len(text[:start].encode()):,} takes "
        f"{len(tightest.ids(start, start + 1))} tokens on {tightest.limit.encoder.tokenizer.name}, "
        f"more than the size of {tightest.limit.size}. Raise the size."
    )


def _overlap_start(text: str, gauge: _Gauge, piece: Piece, overlap: int, headings: Sequence[int]) -> int:
    start = max(gauge.back(piece.end, overlap), piece.start + 1)
    while (start := boundaries.first_cut(text, piece.start, start, piece.end, headings)) < piece.end:
        excess = len(gauge.limit.encoder.encode_one(text[start : piece.end])) - overlap
        if excess <= 0:
            break
        start += max(1, (piece.end - start) * excess // (excess + overlap))
    return start
