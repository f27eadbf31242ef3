"""What a training run is asked to do."""

from typing import Annotated, Literal, get_args

from tokenloupe.core.errors import InputError
from tokenloupe.core.options import SIZE, Option, Options, fields_of
from tokenloupe.core.wording import quoted

Model = Literal["bpe", "wordpiece", "wordlevel", "sp-unigram", "sp-bpe", "sp-word", "sp-char"]
Normalization = Literal["none", "nfc", "nfkc"]
MODELS: tuple[Model, ...] = get_args(Model)
SUBWORD_MODELS = ("bpe", "wordpiece", "sp-unigram", "sp-bpe")

_USUAL = "the model's usual"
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
# The options that are only for extending, and the others that go with them. The base decides the rest.
EXTENDING = ("base", "add", "words")
_WITH_A_BASE = (*EXTENDING, "special_tokens", "min_frequency", "max_token_length", "sample_size", "held_out", "seed")


def normalizations(model: Model) -> tuple[str, ...]:
    return ("none", "nfkc") if model in _SENTENCEPIECE else ("none", "nfc", "nfkc")


class TrainOptions(Options, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """With the documents, these decide every byte of the result."""

    model: Annotated[Model, Option("Model", "bpe is byte-level; sp- models are SentencePiece's.")] = "bpe"
    vocab_size: Annotated[int, Option("Vocabulary size", "Special tokens included.", least=1, most=2_000_000)] = 8000
    special_tokens: Annotated[
        tuple[str, ...] | None,
        Option("Special tokens", "A special token.", flag="--special", metavar="TEXT", unset=_USUAL),
    ] = None
    pattern: Annotated[
        str | None,
        Option(
            "Split pattern",
            "What cuts text into words before bpe merges: gpt2, cl100k, o200k, or a regex.",
            unset="gpt2",
        ),
    ] = None
    normalization: Annotated[
        Normalization | None, Option("Normalization", "The Unicode form that text is put in.", unset=_USUAL)
    ] = None
    lowercase: Annotated[bool, Option("Lower-case", "Lower-case the text.")] = False
    byte_fallback: Annotated[bool, Option("Byte fallback", "Spell unknown characters as bytes.")] = False
    character_coverage: Annotated[
        float | None,
        Option(
            "Character coverage",
            "Of the text; rarer characters are left out.",
            metavar="SHARE",
            unset=_USUAL,
            least=0.98,
            most=1,
        ),
    ] = None
    split_digits: Annotated[bool, Option("One token for each digit", "Never join digits.")] = False
    min_frequency: Annotated[
        int | None, Option("Minimum frequency", "Learn nothing rarer than this.", unset=_USUAL, least=0, most=2**31)
    ] = None
    max_token_length: Annotated[
        int | None, Option("Longest token", "In characters; in bytes for bpe.", unset=_USUAL, least=2, most=512)
    ] = None
    delimiter: Annotated[
        str | None, Option("Delimiter", "Marks the cuts in the corpus that no token may cross.", metavar="TEXT")
    ] = None
    rules: Annotated[
        tuple[str, ...], Option("Cut at", "Cut at digits, scripts, camelcase or punctuation.", flag="--rule")
    ] = ()
    regex: Annotated[str | None, Option("Regex", "Cut before and after each match.", metavar="REGEX")] = None
    # Only its name, for the record.
    pretokenizer: Annotated[str | None, Option("Pretokenizer", "Gives a text's pieces.", metavar="MODULE:FUNCTION")] = (
        None
    )
    sample_size: Annotated[
        int,
        Option(
            "Train on at most",
            "Train on a seeded sample of at most this.",
            metavar="SIZE",
            least=1,
            most=2**40,
            notation=SIZE,
        ),
    ] = 50_000_000
    held_out: Annotated[
        float,
        Option(
            "Held-out share",
            "Keep this much text aside, and score the result on it.",
            metavar="SHARE",
            least=0,
            most=0.5,
        ),
    ] = 0.0
    seed: Annotated[int, Option("Seed", "For the sample.")] = 0
    base: Annotated[
        str | None, Option("Base tokenizer", "Extend this tokenizer, and keep all of its ids.", metavar="SPEC")
    ] = None
    add: Annotated[
        int | None,
        Option("Tokens to add", "With --base: learn this many new tokens.", metavar="N", least=1, most=1_000_000),
    ] = None
    words: Annotated[
        tuple[str, ...],
        Option("Your own words", "With --base: make one token of this word.", flag="--word", metavar="TEXT"),
    ] = ()

    def check(self) -> None:
        """Refuses options that do not go together."""
        self._check_extending()
        for name, models in APPLIES_TO.items():
            if getattr(self, name) not in (None, False, ()) and self.model not in models:
                flag = fields_of(TrainOptions)[name].flags[0]
                raise InputError(f"{self.model} has no use for {flag}; it is for {', '.join(models)}.")
        if self.normalization and self.normalization not in normalizations(self.model):
            raise InputError(f"SentencePiece has no {self.normalization} normalization. Choose nfkc or none.")
        if self.lowercase and self.normalization == "none" and self.model in _SENTENCEPIECE:
            raise InputError("SentencePiece lower-cases only as part of NFKC. Choose that normalization.")
        if self.delimiter is not None and (self.pretokenizer or self.rules or self.regex):
            raise InputError("--delimiter marks the cuts, so it cannot go with --pretokenizer, --rule or --regex.")
        if self.delimiter == "":
            raise InputError("--delimiter is empty. Give the text that marks a cut in the corpus.")
        special = self.special_tokens or ()
        for place, text in enumerate(special):
            if len(text.strip()) < 2 or text in special[:place]:
                raise InputError(f"The special token {quoted(text)} is given twice, or is shorter than two characters.")

    def _check_extending(self) -> None:
        if self.base is None:
            if self.add or self.words:
                raise InputError(f"{'--add' if self.add else '--word'} extends a tokenizer. Name it with --base.")
            return
        for name, field in fields_of(TrainOptions).items():
            if name not in _WITH_A_BASE and getattr(self, name) != field.default:
                advice = "Give --add the number of new tokens instead." if name == "vocab_size" else "Leave it out."
                raise InputError(f"{field.flags[0]} cannot go with --base, which decides that itself. {advice}")
        if not (self.add or self.words or self.special_tokens):
            raise InputError("--base needs something to add. Give --add, --word or --special.")
        seen = set(self.special_tokens or ())
        for word in self.words:
            if not word.strip() or word in seen:
                raise InputError(f"--word {quoted(word)} is blank, or is given twice.")
            seen.add(word)

    @property
    def needs_text(self) -> bool:
        """The user's own words and special tokens can be added without any."""
        return self.base is None or self.add is not None


class TrainRunOptions(Options, frozen=True, kw_only=True):
    """Where a result goes, and what else is done with it."""

    out: Annotated[str | None, Option("Output folder", "A new or empty folder for the result.", metavar="DIR")] = None
    name: Annotated[str | None, Option("Name", "Instead of --out: keep it in the workspace, under this name.")] = None
    sweep: Annotated[tuple[int, ...], Option("Sweep", "Also score this smaller size.")] = ()
    repeat: Annotated[
        str | None, Option("Repeat", "Take the inputs and options from this earlier result.", metavar="DIR")
    ] = None


class TooSmallError(InputError):
    """The vocabulary size is under the model's minimum."""


def too_small(options: TrainOptions, minimum: int, why: str) -> TooSmallError:
    return TooSmallError(
        f"A vocabulary of {options.vocab_size:,} is too small: the minimum here is {minimum}, for {why}."
    )
