"""A SentencePiece model: a protocol buffer, under any file name."""

import re

from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer

# Field 1 (a piece) and its length, then the piece's own field 1 (its text) and field 2 (its score).
_FIRST_PIECE = re.compile(rb"\n[\x08-\x7f]\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)


def recognises(data: bytes) -> bool:
    return bool(_FIRST_PIECE.match(data))


def build(source: Source) -> Tokenizer:
    from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer

    return SentencePieceTokenizer(source)
