"""Reads a query as a tokenizer's file would spell a token: `▁the`, `Ġthe`, `##ing`, `<0x0A>`."""

import re
from typing import Literal, NamedTuple

from tokenloupe.core.spelling import WORD_MARK, from_byte_level, from_byte_piece
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.core.wording import as_typed, quoted

_BYTE_PIECE = re.compile("(<0x[0-9A-Fa-f]{2}>)")
_WORD_END = "</w>"
_BYTE_LEVEL_WHITESPACE = "ĠĊĉ"


class SpelledQuery(NamedTuple):
    """The bytes that a query spells, and how a token must relate to them."""

    notation: str
    piece: bytes
    relation: Literal["hold", "start with", "are"]

    @property
    def is_doubtful(self) -> bool:
        """`é`, `ł` and `###` are spellings too, but far more often mean themselves."""
        return self.relation == "are"

    @property
    def is_text(self) -> bool:
        return show_bytes(self.piece).encode() == self.piece

    def note(self, query: str) -> str:
        """Tells the user how the query was read."""
        meant = quoted(self.piece.decode()) if self.is_text else f"the bytes {self.piece.hex(' ')}"
        return (
            f"{as_typed(query)} was read as {self.notation} spelling: these tokens {self.relation} {meant}, "
            "or hold the query as typed. For only the latter, use --search-by literal."
        )


def read_spelling(query: str) -> SpelledQuery | None:
    """None for a query that can only mean itself."""
    query = query.encode(errors="replace").decode()
    if WORD_MARK in query or _BYTE_PIECE.search(query):
        parts = _BYTE_PIECE.split(query.replace(WORD_MARK, " "))
        return SpelledQuery("SentencePiece", b"".join(from_byte_piece(part) or part.encode() for part in parts), "hold")
    if query.endswith(_WORD_END):
        return SpelledQuery("end-of-word", from_byte_level(query.removesuffix(_WORD_END)) + b" ", "hold")
    piece = from_byte_level(query)
    is_byte_level = piece != query.encode()
    if is_byte_level and (set(query) & set(_BYTE_LEVEL_WHITESPACE) or _spells_wide_characters(piece)):
        return SpelledQuery("byte-level", piece, "hold")
    if continued := re.fullmatch(r"##(\S+)", query):
        return SpelledQuery("WordPiece", continued[1].encode(), "are" if query.startswith("###") else "start with")
    return SpelledQuery("byte-level", piece, "are") if is_byte_level else None


def _spells_wide_characters(piece: bytes) -> bool:
    """As `Ã©` spells `é`. Words in Latin letters hardly ever come out as valid UTF-8."""
    try:
        return not piece.decode().isascii()
    except UnicodeDecodeError:
        return False
