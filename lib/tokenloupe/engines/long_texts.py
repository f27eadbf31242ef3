"""A long text, a piece at a time. The engines take up to 200 bytes of memory for each byte that they are given."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from tokenloupe.core.errors import InputError
from tokenloupe.core.spans import Alignment, Ids, joined_alignments
from tokenloupe.engines.cuts import Piece

if TYPE_CHECKING:
    from tokenloupe.engines.base import EngineTokenizer

PIECE_CHARACTERS = 100_000
_CHECKED_FROM_BYTES = 1_000_000


class _CutMovedError(Exception):
    """Text far after a cut inside a word changed the tokens before it."""


def encode(tokenizer: "EngineTokenizer", text: str, parse_special: bool, encode_piece: Callable[[str], Ids]) -> Ids:
    """The ids of the whole text."""

    def rows(in_words: bool) -> Iterator[Ids]:
        ids = np.empty(0, np.int32)
        for piece in _pieces(tokenizer, text, parse_special, in_words):
            before, ids = ids, encode_piece(text[piece.lead : piece.end])
            yield ids[_lead_tokens(piece, encode_piece(text[piece.lead : piece.start]), before, ids) :]

    try:
        return np.concatenate(list(rows(in_words=True)))
    except _CutMovedError:
        return np.concatenate(list(rows(in_words=False)))


def locate(tokenizer: "EngineTokenizer", text: str, parse_special: bool) -> tuple[Ids, Alignment]:
    """The ids of the whole text, and where in its bytes they come from."""

    def alignments(pieces: list[Piece], rows: list[Ids]) -> Iterator[Alignment]:
        ids, offset = np.empty(0, np.int32), 0
        for piece in pieces:
            own, lead = text[piece.lead : piece.end], text[piece.lead : piece.start]
            data, lead_size = own.encode(), len(lead.encode())
            before, (ids, found) = ids, tokenizer._locate(own, data, parse_special)
            first = _lead_tokens(piece, tokenizer._encode_to_array(lead, parse_special), before, ids)
            rows.append(ids[first:])
            yield found.moved(offset - lead_size, first=first, low=lead_size)
            offset += len(data) - lead_size

    def joined(in_words: bool) -> tuple[Ids, Alignment]:
        if len(pieces := _pieces(tokenizer, text, parse_special, in_words)) == 1:
            return tokenizer._locate(text, text.encode(), parse_special)
        rows: list[Ids] = []
        found = joined_alignments(alignments(pieces, rows))
        return np.concatenate(rows), found

    try:
        return joined(in_words=True)
    except _CutMovedError:
        return joined(in_words=False)


def word_numbers(tokenizer: "EngineTokenizer", text: str, parse_special: bool) -> list[int]:
    """For each id of the whole text, the number of its word."""
    numbers: list[int] = []
    for piece in _pieces(tokenizer, text, parse_special, in_words=False):
        own = tokenizer._word_numbers(text[piece.lead : piece.end], parse_special)
        first = len(tokenizer._encode(text[piece.lead : piece.start], parse_special)) if piece.start else 0
        shift = numbers[-1] - (own[first - 1] if first else -1) if numbers else 0
        shifted = {number: number + shift for number in set(own)}  # so that a word's tokens share one object
        numbers += map(shifted.__getitem__, own[first:])
    return numbers


def _lead_tokens(piece: Piece, lead: Ids, before: Ids, ids: Ids) -> int:
    """How many of a piece's ids belong to its lead."""
    if not piece.start:
        return 0
    if np.array_equal(ids[: len(lead)], lead) and (not piece.is_in_word or np.array_equal(before[-len(lead) :], lead)):
        return len(lead)
    if piece.is_in_word:
        raise _CutMovedError
    raise InputError(f"A token crosses the cut at character {piece.start:,}. Divide the text, and please report this.")


def _pieces(tokenizer: "EngineTokenizer", text: str, parse_special: bool, in_words: bool) -> list[Piece]:
    """All are found and checked first, so that a refusal comes at once."""
    if len(text) <= PIECE_CHARACTERS:
        return [Piece(0, 0, len(text))]
    pieces = list(tokenizer.cutter(parse_special).pieces(text, PIECE_CHARACTERS, in_words=in_words))
    for piece in pieces:
        if 4 * (piece.end - piece.start) >= _CHECKED_FROM_BYTES:
            _check_room(tokenizer, text[piece.start : piece.end], piece.start)
    return pieces


def _check_room(tokenizer: "EngineTokenizer", uncut: str, start: int = 0) -> None:
    """Refuses text that must go to the engine whole and is too long, since an engine aborts when memory runs out."""
    size = len(uncut.encode())
    problem = f"from character {start:,} it has {size / 1e6:,.1f} MB with no place where it can be cut exactly"
    advice = "Divide the document into shorter ones"
    if (limit := tokenizer.most_uncut_bytes) and size > limit:
        raise InputError(
            f"{tokenizer.name} cannot encode this text: {problem}, and the limit is {limit / 1e6:.0f} MB. {advice}."
        )
    try:
        np.empty(size * tokenizer.memory_per_byte, np.uint8)  # never touched, so it costs nothing
    except MemoryError:
        raise InputError(
            f"{tokenizer.name} cannot encode this text: {problem}, which takes more memory than there is. {advice}."
        ) from None
