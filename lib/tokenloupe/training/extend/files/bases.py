"""From a base tokenizer to the model that can extend it."""

from dataclasses import replace

from tokenloupe import formats
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.training.extend.files.on_sentencepiece import ProtoModel
from tokenloupe.training.extend.files.on_tiktoken import RankModel
from tokenloupe.training.extend.files.on_tokenizers import JsonModel, WordPieceModel
from tokenloupe.training.extend.model import BaseModel

_LEARNS_PIECES = ("BPE", "byte-level BPE", "unigram", "WordPiece")


def model_of(base: Tokenizer) -> BaseModel:
    source = base.source
    if "encoding" in source.settings and formats.detect(source.data) is formats.VOCAB_JSON:
        # GPT-2 runs on tiktoken for speed, but its files are a vocabulary and merges, for transformers.
        settings = {key: value for key, value in source.settings.items() if key != "encoding"}
        base = formats.build(replace(source, settings=settings))
    if isinstance(base, HuggingFaceTokenizer):
        return WordPieceModel(base) if base.algorithm == "WordPiece" else JsonModel(base)
    if isinstance(base, SentencePieceTokenizer):
        return ProtoModel(base)
    if isinstance(base, TiktokenTokenizer):
        return RankModel(base)
    raise InputError(f"{base.name} runs on {base.engine}, which cannot be extended.")


def check_can_learn(base: Tokenizer) -> None:
    """Refuses a base whose pieces cannot be joined into new ones."""
    advice = "Leave out --add, and give tokens with --word or --special."
    if base.algorithm not in _LEARNS_PIECES:
        raise InputError(f"{base.name} is {base.algorithm}, which has no pieces to join. {advice}")
    if isinstance(base, HuggingFaceTokenizer) and base.marks_word_parts and base.algorithm != "WordPiece":
        raise InputError(f"{base.name} is a BPE that marks parts of words, which cannot be continued here. {advice}")
    if isinstance(base, SentencePieceTokenizer):
        model = base.model
        if model.trainer_spec.treat_whitespace_as_suffix or not model.normalizer_spec.escape_whitespaces:
            raise InputError(f"{base.name} does not mark the starts of words, so it cannot be continued. {advice}")
