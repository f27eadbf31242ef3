"""tokenizer.json: the whole pipeline in one file."""

from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.sniff import top_level, without_mark


def recognises(data: bytes) -> bool:
    # In a vocab.json, "model" is a word with a number.
    return bytes(top_level(data).get("model", b"")).startswith(b"{")


def build(source: Source) -> Tokenizer:
    from tokenloupe.engines.huggingface_engine import HuggingFaceTokenizer

    return HuggingFaceTokenizer(source, without_mark(source.data))
