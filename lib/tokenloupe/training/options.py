"""What a training run is asked to do."""

from typing import Literal, get_args

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

Model = Literal["bpe", "wordpiece", "wordlevel", "sp-unigram", "sp-bpe", "sp-word", "sp-char"]
MODELS: tuple[Model, ...] = get_args(Model)
SUBWORD_MODELS = ("bpe", "wordpiece", "sp-unigram", "sp-bpe")
DEFAULT_SAMPLE_SIZE = 50_000_000
MAX_VOCAB_SIZE = 2_000_000

_SENTENCEPIECE = ("sp-unigram", "sp-bpe", "sp-word", "sp-char")
# An option that a model would ignore is refused instead.
APPLIES_TO = {
    "pattern": ("bpe",),
    "byte_fallback": ("bpe", *_SENTENCEPIECE),  # byte-level BPE has it anyway
    "character_coverage": ("wordpiece", *_SENTENCEPIECE),
    "split_digits": (*SUBWORD_MODELS, "wordlevel", "sp-char"),
    "min_frequency": ("bpe", "wordpiece", "wordlevel"),
    "max_token_length": (*SUBWORD_MODELS, "wordlevel"),
    "delimiter": SUBWORD_MODELS,
    "rules": SUBWORD_MODELS,
    "regex": SUBWORD_MODELS,
    "pretokenizer": SUBWORD_MODELS,
}


def normalizations(model: Model) -> tuple[str, ...]:
    return ("none", "nfkc") if model in _SENTENCEPIECE else ("none", "nfc", "nfkc")


class TrainOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """With the documents, these decide every byte of the result. None means the model's convention."""

    model: Model = "bpe"
    vocab_size: int = 8000  # special tokens included
    special_tokens: tuple[str, ...] | None = None
    pattern: str | None = None  # a name, or a regex as tiktoken reads it
    normalization: Literal["none", "nfc", "nfkc"] | None = None
    lowercase: bool = False
    byte_fallback: bool = False
    character_coverage: float | None = None
    split_digits: bool = False
    min_frequency: int | None = None
    max_token_length: int | None = None  # in characters; in bytes for byte-level BPE
    delimiter: str | None = None
    rules: tuple[str, ...] = ()
    regex: str | None = None
    pretokenizer: str | None = None  # the callback's name, for the record only
    sample_size: int = DEFAULT_SAMPLE_SIZE  # bytes
    held_out: float = 0.0  # share of the text kept aside to judge the result
    seed: int = 0

    def check(self) -> None:
        for name, models in APPLIES_TO.items():
            if getattr(self, name) not in (None, False, ()) and self.model not in models:
                raise InputError(
                    f"{self.model} has no use for {name.replace('_', ' ')}; it is for {', '.join(models)}."
                )
        if self.normalization and self.normalization not in normalizations(self.model):
            raise InputError(f"SentencePiece has no {self.normalization} normalization. Choose nfkc or none.")
        if self.lowercase and self.normalization == "none" and self.model in _SENTENCEPIECE:
            raise InputError("SentencePiece lower-cases only as part of NFKC. Choose that normalization.")
        if self.delimiter is not None and (self.pretokenizer or self.rules or self.regex):
            raise InputError(
                "A delimiter and a pretokenizer (a function, rules or a regex) both mark cuts. Give only one."
            )
        if self.delimiter == "":
            raise InputError("The delimiter is empty. Give the text that marks a cut in the corpus.")
        ranges = {
            "vocab_size": (1, MAX_VOCAB_SIZE),
            "character_coverage": (0.98, 1),
            "min_frequency": (0, 2**31),
            "max_token_length": (2, 512),
            "sample_size": (1, 2**40),
            "held_out": (0, 0.5),
        }
        for name, (low, high) in ranges.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"--{name.replace('_', '-')} is {value}; it must be from {low:,} to {high:,}.")
        special = self.special_tokens or ()
        for place, text in enumerate(special):
            if len(text.strip()) < 2 or text in special[:place]:
                raise InputError(f"The special token {quoted(text)} is given twice, or is shorter than two characters.")


class TooSmallError(InputError):
    """The vocabulary size is under the model's minimum."""


def too_small(options: TrainOptions, minimum: int, why: str) -> TooSmallError:
    return TooSmallError(
        f"A vocabulary of {options.vocab_size:,} is too small: the minimum here is {minimum}, for {why}."
    )
