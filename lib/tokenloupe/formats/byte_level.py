"""A byte-level BPE apart from any file format, for the writers."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import msgspec

from tokenloupe.core.spelling import from_byte_level_each, to_byte_level
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.patterns import GPT2_AS_PUBLISHED, PATTERNS, for_tokenizers
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer

DIGIT = r"\p{N}"
# Other spellings of a pattern that has a name.
_SAME_AS = {
    for_tokenizers(PATTERNS["gpt2"]): GPT2_AS_PUBLISHED,
    r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+": GPT2_AS_PUBLISHED,
}


def why_not_byte_level(tokenizer: Tokenizer) -> str | None:
    """Why `ByteLevelBpe` cannot describe it, as the end of a sentence."""
    if tokenizer.algorithm != "byte-level BPE":
        return f"it is {tokenizer.algorithm}, and not a BPE of bytes"
    if isinstance(tokenizer, HuggingFaceTokenizer):
        if tokenizer.marks_word_parts:
            return "its tokens carry a mark for their place in a word"
        for step in tokenizer.stages["pre_tokenizer"]:
            if _patterns_of(step) is None:
                return f"its {step['type']} step does not split text by a pattern's matches"
    return None


def _patterns_of(step: dict[str, Any]) -> list[str] | None:
    if step["type"] == "ByteLevel":
        return [GPT2_AS_PUBLISHED] if step.get("use_regex", True) else []
    if step["type"] == "Digits":
        return [DIGIT if step.get("individual_digits") else rf"{DIGIT}+"]
    if step["type"] == "Split" and "Regex" in step["pattern"]:
        keeps_matches = step["behavior"] == "Isolated" or (step["behavior"] == "Removed" and step.get("invert"))
        return [step["pattern"]["Regex"]] if keeps_matches else None
    return None


def cutting_patterns(tokenizer: Tokenizer) -> tuple[str, ...]:
    """In tokenizers' dialect. Each cuts the pieces that the one before left."""
    if isinstance(tokenizer, HuggingFaceTokenizer):
        found = [each for step in tokenizer.stages["pre_tokenizer"] for each in _patterns_of(step) or []]
    else:
        found = [] if tokenizer.split_pattern == PATTERNS["none"] else [for_tokenizers(tokenizer.split_pattern or "")]
    return tuple(_SAME_AS.get(pattern, pattern) for pattern in found)


class ByteLevelBpe:
    """The tokens and merges of a tokenizer that `why_not_byte_level` passes, spelled as in `Ġthe`."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.not_carried: list[str] = []
        self._listed_merges: list[Any] | None = None
        if isinstance(tokenizer, HuggingFaceTokenizer):
            model = msgspec.json.decode(tokenizer.definition)["model"]
            special = set(tokenizer.special_tokens.values())
            self.ids: dict[str, int] = {text: i for text, i in model["vocab"].items() if i not in special}
            self.takes_words_whole = bool(model.get("ignore_merges"))
            self._listed_merges = model["merges"]
            self.not_carried += _steps_before_splitting(tokenizer)
        elif isinstance(tokenizer, TiktokenTokenizer):
            self.ids = {to_byte_level(piece): rank for piece, rank in tokenizer.ranks.items()}
            self.takes_words_whole = True
            if hidden := len(tokenizer.ordinary_pieces()) - len(self.ids):
                self.not_carried.append(f"It leaves out {counted(hidden, 'token')} that no text gives.")

    @property
    def ranks(self) -> dict[bytes, int]:
        """The ids, by the bytes that they stand for."""
        return dict(zip(from_byte_level_each(self.ids), self.ids.values(), strict=True))

    @cached_property
    def merges(self) -> list[tuple[str, str]]:
        """First to last."""
        if self._listed_merges is None:
            return pairs_in_order({text: -rank for text, rank in self.ids.items()})
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in self._listed_merges)
        return [(left, right) for left, right in pairs if left + right in self.ids]


def pairs_in_order(scores: dict[str, Any]) -> list[tuple[str, str]]:
    """Merges for an engine that joins any two neighbours that spell a token, the highest score first.

    Of equal scores such an engine takes the leftmost. Putting the longer left half first comes to the same in a run of
    one character, which is where equal scores meet.
    """
    found = [
        (-score, -cut, text[:cut], text[cut:])
        for text, score in scores.items()
        for cut in range(1, len(text))
        if text[:cut] in scores and text[cut:] in scores
    ]
    return [(left, right) for _, _, left, right in sorted(found)]


def _steps_before_splitting(tokenizer: HuggingFaceTokenizer) -> Iterator[str]:
    if steps := tokenizer.stages["normalizer"]:
        names = ", ".join(step["type"] for step in steps)
        yield f"The normalizer ({names}) has no place in this format. Text has to be normalized before it is encoded."
    if any(step.get("add_prefix_space") for step in tokenizer.stages["pre_tokenizer"]):
        yield "No space is put before a text (add_prefix_space)."
