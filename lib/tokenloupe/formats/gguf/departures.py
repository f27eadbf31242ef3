"""What to say of a GGUF that llama.cpp itself has not checked."""

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer
from tokenloupe.formats.byte_level import cutting_patterns


def known_departures(result: Tokenizer) -> list[str]:
    """Where llama.cpp's own code has been seen to give other ids, whatever the file says."""
    if result.algorithm == "WordPiece":
        where = (
            "text with combining marks, as in Hindi and Thai, and some other characters that BERT's normalizer changes"
        )
    elif result.algorithm == "unigram":
        where = "runs of one character"
        if isinstance(result, SentencePieceTokenizer) and not result.model.normalizer_spec.remove_extra_whitespaces:
            where += ", and spaces at the start of a text or after another"
        if isinstance(result, SentencePieceTokenizer) and result.model.trainer_spec.byte_fallback:
            where += ". Its unigram has no byte fallback"
    elif result.algorithm == "byte-level BPE" and any(r"\p{Lu}" in each for each in cutting_patterns(result)):
        where = "text with combining marks, as in Hindi and Thai, and changes of case beyond ASCII"
    else:
        return []
    return [f"With this kind of tokenizer, llama.cpp is known to give other ids on {where}."]
