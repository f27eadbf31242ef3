"""A SentencePiece model: a protocol buffer, under any file name."""

import re

from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.configs.switches import family_of

_FAIRSEQ_NAME = "sentencepiece.bpe.model"
# Field 1 (a piece) and its length, then the piece's own field 1 (its text) and field 2 (its score).
_FIRST_PIECE = re.compile(rb"\n[\x08-\x7f]\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)


def recognises(data: bytes) -> bool:
    return bool(_FIRST_PIECE.match(data))


def build(source: Source) -> Tokenizer:
    from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer
    from tokenloupe.formats.configs import on_sentencepiece

    tokenizer = on_sentencepiece.build(source) if source.is_configured else SentencePieceTokenizer(source)
    if source.main == _FAIRSEQ_NAME and not family_of(source):
        tokenizer.warnings.append(
            "These are SentencePiece's own ids. XLM-R, CamemBERT, mBART and NLLB, whose file has this name, shift "
            "them. For the model's ids, keep its tokenizer_config.json or config.json beside the file."
        )
    return tokenizer
