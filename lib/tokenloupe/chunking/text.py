"""Chunks for retrieval: exact slices, cut at good places, never over the limit when encoded alone.

One pass over the text estimates how far the limit reaches. A slice can tokenize differently from the same
characters in context, so each proposed chunk is then encoded alone (but see `seams`), and that decides.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tokenloupe.chunking import boundaries, seams
from tokenloupe.chunking.context import ChunkContext, Contexts
from tokenloupe.chunking.outline import Outline
from tokenloupe.chunking.structure import Structure
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted, quoted
from tokenloupe.engines.bulk import BulkEncoder

_BLOCK = 32_768  # characters estimated at a time, so that memory does not grow with the document
_SLACK = 16  # tokens by which a slice alone may differ from the estimate
_NO_CONTEXT = ChunkContext()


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


class TextPiece(NamedTuple):
    """Where one chunk lies in its text, with its ids."""

    start: int  # in characters
    end: int
    ids: list[int]  # on the first tokenizer
    boundary: str  # the kind of place at which it ends
    context: ChunkContext


class _Gauge:
    """Where one tokenizer's tokens end, in the part of the text that is being cut."""

    def __init__(self, text: str, limit: Limit) -> None:
        self.text, self.limit, self.room = text, limit, limit.room
        self._ends: Sequence[int] = []
        self._block = (0, 0)
        self._block_ids: list[int] = []
        limit.encoder.expect(len(text))

    def reach(self, start: int, taken: int) -> int:
        """About the furthest end for a chunk from `start`, with `taken` tokens in front of it."""
        length = _BLOCK
        while True:
            beyond = bisect_right(self._ends, start) + self.room - taken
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

    def fits(self, start: int, end: int, context: str) -> bool:
        """Whether a slice is within the limit. Of a long one, only enough is encoded to see that it is not."""
        if bisect_right(self._ends, end) - bisect_right(self._ends, start) > self.room + _SLACK:
            return False
        length = 8 * self.limit.size
        while start + length < end:
            if len(self.ids(start, start + length)) > self.limit.size + _SLACK:
                return False
            length *= 2
        return len(self.ids(start, end, context)) <= self.limit.size

    def ids(self, start: int, end: int, context: str = "") -> list[int]:
        """The ids of a slice when it is encoded alone, after the prefix and `context`."""
        text, limit, (low, high) = self.text, self.limit, self._block
        if (start, end) == self._block and not (limit.prefix or context):  # a short document is encoded only once
            return [*limit.before, *self._block_ids, *limit.after]
        if limit.seamed and (inner := seams.outer_seams(text, max(start, low), min(end, high))):
            first, last = inner
            head = limit.encoder.encode_one(limit.prefix + context + text[start:first])
            middle = self._block_ids[bisect_right(self._ends, first) : bisect_right(self._ends, last)]
            return [*limit.before, *head, *middle, *limit.encoder.encode_one(text[last:end]), *limit.after]
        return limit.ids(context + text[start:end])

    def _measure(self, start: int, end: int) -> None:
        self._block = (start, end)
        self._block_ids, ends = self.limit.encoder.encode_with_ends(self.text[start:end])
        self._ends = (ends + start).data  # searched faster than an array, and made faster than a list


def check_room(limits: Sequence[Limit], overlap: int) -> None:
    """Refuses an overlap that leaves no room for new text."""
    if overlap >= (room := min(limit.room for limit in limits)):
        raise InputError(f"The overlap is {overlap}; it must be less than the {room} tokens that are left for text.")


class TextCutter:
    """Cuts one text. It follows the structure and puts the headings in front if it is told to."""

    def __init__(
        self, text: str, limits: Sequence[Limit], outline: Outline, *, by_structure: bool, with_headings: bool
    ) -> None:
        self._text, self._headings = text, outline.starts
        self._gauges = [_Gauge(text, limit) for limit in limits]
        self._room = min(limit.room for limit in limits)

        def count(context: str) -> int:
            return max(len(limit.encoder.encode_one(context)) for limit in limits)

        structure = Structure(text, outline)
        self._structure = structure if by_structure else None
        self._contexts = Contexts(outline, structure, count, self._room) if with_headings else None

    def pieces(self, overlap: int) -> Iterator[TextPiece]:
        """Pieces that cover the text in order. Each repeats at most `overlap` tokens of the one before."""
        start = covered = 0
        while covered < len(self._text):
            context = self._context_at(start)
            piece = self._best_piece(start, covered, context)
            if piece is None and start < covered:  # the overlap left no room for anything new
                start = covered
                continue
            piece = piece or self._least_piece(start, context)
            yield piece
            start = covered = piece.end
            # A section starts afresh, or its first chunk would be cited under the heading before.
            if overlap and covered < len(self._text) and piece.boundary not in ("heading", "code point"):
                taken = self._context_at(covered).tokens
                start = self._overlap_start(piece, min(overlap, (self._room - taken) // 2) if taken else overlap)

    def _context_at(self, start: int) -> ChunkContext:
        return self._contexts.at(start) if self._contexts else _NO_CONTEXT

    def _attempt(self, start: int, end: int, boundary: str, context: ChunkContext) -> TextPiece | int:
        """The piece, or else a nearer end to try."""
        first: list[int] = []
        for gauge in reversed(self._gauges):
            if len(first := gauge.ids(start, end, context.text)) > gauge.limit.size:
                return start + (end - start) * gauge.limit.size // len(first)
        return TextPiece(start, end, first, boundary, context)

    def _fits(self, start: int, end: int) -> bool:
        context = self._context_at(start)
        return all(gauge.fits(start, end, context.text) for gauge in self._gauges)

    def _best_piece(self, start: int, covered: int, context: ChunkContext) -> TextPiece | None:
        """The best piece from `start` that ends beyond `covered`."""
        high = min([gauge.reach(start, context.tokens) for gauge in self._gauges])
        while high > covered:
            cuts: Iterable[tuple[int, str]]
            if high == len(self._text):
                cuts = [(high, "end")]
            elif self._structure:
                cuts = self._structure.last_cuts(start, covered, high, self._fits)
            else:
                cuts = boundaries.last_cuts(self._text, start, high, self._headings)
            if (cut := next((cut for cut in cuts if cut[0] > covered), None)) is None:
                break
            if isinstance(result := self._attempt(start, *cut, context), TextPiece):
                return result
            high = min(result, high - 1)
        return None

    def _least_piece(self, start: int, context: ChunkContext) -> TextPiece:
        """The estimate allows no whole grapheme. Try one anyway, and then fewer of its code points."""
        text, furthest = self._text, start + 4 * self._gauges[0].limit.size
        end = boundaries.grapheme_end(text, start, furthest)
        boundary = "end" if end == len(text) else "grapheme" if end <= furthest else "code point"
        while end > start:
            if isinstance(result := self._attempt(start, end, boundary, context), TextPiece):
                return result
            if context.text:  # the text comes first
                context = ChunkContext(shortened=True)
            else:
                end, boundary = max(result, start + 1) if end > start + 1 else start, "code point"
        tightest = max(self._gauges, key=lambda gauge: len(gauge.ids(start, start + 1)) - gauge.limit.size)
        raise InputError(
            f"The character {quoted(text[start])} at byte {len(text[:start].encode()):,} takes "
            f"{len(tightest.ids(start, start + 1))} tokens on {tightest.limit.encoder.tokenizer.name}, "
            f"more than the size of {tightest.limit.size}. Raise the size."
        )

    def _overlap_start(self, piece: TextPiece, overlap: int) -> int:
        text, gauge = self._text, self._gauges[0]
        start = max(gauge.back(piece.end, overlap), piece.start + 1)
        while overlap and (start := self._first_cut(piece, start)) < piece.end:
            excess = len(gauge.limit.encoder.encode_one(text[start : piece.end])) - overlap
            if excess <= 0:
                return start
            start += max(1, (piece.end - start) * excess // (excess + overlap))
        return piece.end

    def _first_cut(self, piece: TextPiece, low: int) -> int:
        if self._structure and self._structure.is_in_lines(low):
            return self._text.find("\n", low - 1, piece.end) + 1 or piece.end
        return boundaries.first_cut(self._text, piece.start, low, piece.end, self._headings)
