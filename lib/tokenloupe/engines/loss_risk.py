"""What a tokenizer's pipeline proves about the text that it can lose."""

from enum import Enum, auto
from typing import Any

from tokenloupe.core.spelling import to_byte_level
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.patterns import PATTERNS

_BYTES_OF_UTF8 = [*range(0xC0), *range(0xC2, 0xF5)]
_WHITESPACE_PATTERNS = {" {2,}", r"\s+", r"\s{2,}", " +"}


class Risk(Enum):
    """How a tokenizer may drop text that is not whitespace."""

    NONE = auto()  # and it has no use for an unknown token
    BY_CHARACTER = auto()  # only characters that it also drops in a short probe
    BY_CONTEXT = auto()  # any character, for what stands around it


def risk_of(tokenizer: Tokenizer) -> Risk:
    """The least risk that can be proved."""
    if tokenizer.engine == "sentencepiece":  # by name, which spares the others its import
        return Risk.BY_CHARACTER
    if isinstance(tokenizer, HuggingFaceTokenizer):
        return _of_pipeline(tokenizer)
    # tiktoken has every byte, but skips what its pattern does not match.
    return Risk.NONE if tokenizer.split_pattern in PATTERNS.values() else Risk.BY_CONTEXT


def _of_pipeline(tokenizer: HuggingFaceTokenizer) -> Risk:
    normalizer, pre_tokenizer = tokenizer.stages["normalizer"], tokenizer.stages["pre_tokenizer"]
    if any(map(_removes_matches, normalizer + pre_tokenizer)):
        return Risk.BY_CONTEXT
    has_id = tokenizer.library(False).token_to_id
    lacking = [byte for byte in _BYTES_OF_UTF8 if has_id(to_byte_level(bytes([byte]))) is None]
    only_cuts = all(step["type"] != "CharDelimiterSplit" for step in pre_tokenizer)
    only_cuts &= any(step["type"] == "ByteLevel" for step in pre_tokenizer)
    if tokenizer.bytes_before_text == 0 and only_cuts and not (lacking or tokenizer.marks_word_parts):
        return Risk.NONE
    # With no unknown token, a BPE skips a character that it lacks, even one that was composed from two that it has.
    composes = any(step["type"] in ("NFC", "NFKC", "Precompiled") for step in normalizer)
    has_composed = tokenizer.byte_level and not any(0x80 <= byte <= 0xF0 for byte in lacking)
    if composes and tokenizer.unknown_id is None and not has_composed:
        return Risk.BY_CONTEXT
    return Risk.BY_CHARACTER


def _removes_matches(step: dict[str, Any]) -> bool:
    if step["type"] == "Replace":
        text = step["pattern"].get("String")
        return step["pattern"].get("Regex") not in _WHITESPACE_PATTERNS if text is None else len(text.strip()) > 1
    return bool(step["type"] == "Split" and step["behavior"] == "Removed")
