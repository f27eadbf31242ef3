"""Which kind of file a tokenizer is pruned as."""

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.sentencepiece_engine import SentencePieceTokenizer
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.training.prune.files.base import Prunable
from tokenloupe.training.prune.files.of_sentencepiece import PrunableModel
from tokenloupe.training.prune.files.of_tiktoken import PrunableRanks
from tokenloupe.training.prune.files.of_tokenizers import PrunableJson


def prunable(tokenizer: Tokenizer) -> Prunable:
    if isinstance(tokenizer, TiktokenTokenizer):
        return PrunableRanks(tokenizer)
    if tokenizer.algorithm.endswith(("BPE", "unigram", "WordPiece")):
        if isinstance(tokenizer, SentencePieceTokenizer):
            return PrunableModel(tokenizer)
        if isinstance(tokenizer, HuggingFaceTokenizer):
            return PrunableJson(tokenizer)
    raise InputError(
        f"{tokenizer.name} is {tokenizer.algorithm}, so a token that is removed would become unknown. "
        "Give a BPE, unigram or WordPiece tokenizer."
    )
