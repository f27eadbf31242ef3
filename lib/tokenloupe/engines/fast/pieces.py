"""A SentencePiece BPE model on gigatoken, which is given the text already normalized.

Its own normalizing differs: it trims every kind of whitespace, seeks user-defined pieces before spaces become word
marks, and puts a word mark after each of those.
"""

from typing import Any

from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.engines.fast.backends import Gigatoken


def from_model(model: Any, processor: Any) -> Gigatoken:
    """A ValueError says why there can be none."""
    spec = model.normalizer_spec
    if spec.precompiled_charsmap:
        raise ValueError("it has a normalizer")
    kinds = {piece.type for piece in model.pieces}
    if type(model).SentencePiece.UNUSED in kinds:
        raise ValueError("it has unused pieces, which are merged and then split again")
    import gigatoken

    if not (spec.remove_extra_whitespaces or type(model).SentencePiece.USER_DEFINED in kinds):
        return Gigatoken(gigatoken.Tokenizer.from_sentencepiece(model.SerializeToString()))
    bare = type(model)()
    bare.CopyFrom(model)
    bare.normalizer_spec.add_dummy_prefix = bare.normalizer_spec.remove_extra_whitespaces = False
    first = WORD_MARK if spec.add_dummy_prefix else ""

    def marked(text: str) -> str:
        return text and first + text.replace(" ", WORD_MARK)

    library = gigatoken.Tokenizer.from_sentencepiece(bare.SerializeToString())
    return Gigatoken(library, processor.normalize if spec.remove_extra_whitespaces else marked)
