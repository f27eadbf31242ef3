"""What a user should know about a tokenizer that has just been trained."""

from collections.abc import Iterator

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.training import byte_level, words
from tokenloupe.training.boundaries import describe_encoding
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.pattern_cost import pattern_note
from tokenloupe.training.sample import TrainingSample
from tokenloupe.training.shortfall import Retrain, shortfall_note

# Those that --special replaces. SentencePiece always keeps its own, and each model keeps a token for unknown text.
_USUAL_SPECIAL_TOKENS = {
    "bpe": byte_level.USUAL_SPECIAL_TOKENS,
    "wordpiece": tuple(token for token in words.BERT_SPECIAL_TOKENS if token != "[UNK]"),
}


def notes_on(tokenizer: Tokenizer, sample: TrainingSample, options: TrainOptions, retrain: Retrain) -> Iterator[str]:
    size = len(tokenizer.vocabulary)
    about_pattern = pattern_note(sample.texts, options, tokenizer) if options.model == "bpe" else None
    if size < options.vocab_size:
        yield shortfall_note(size, sample, options, retrain, pattern_costs=bool(about_pattern))
    if about_pattern:
        yield about_pattern
    if replaced := _replaced_special_tokens(tokenizer, options):
        yield replaced
    if options.delimiter and not any(options.delimiter in text for text in sample.texts):
        yield f"The delimiter {quoted(options.delimiter)} is nowhere in the text used, so nothing was cut."
    elif cuts := describe_encoding(options):
        yield cuts
    if options.held_out and not sample.held_out:
        yield "The corpus is too small to hold any of it out."


def _replaced_special_tokens(tokenizer: Tokenizer, options: TrainOptions) -> str | None:
    gone = [token for token in _USUAL_SPECIAL_TOKENS.get(options.model, ()) if token not in tokenizer.special_tokens]
    if not gone:
        return None
    eos = next((text for text, token_id in tokenizer.special_tokens.items() if token_id == tokenizer.eos_id), None)
    effect = f"Its EOS is {eos}." if eos else "It has no EOS to end a document with."
    if "[CLS]" in gone or "[SEP]" in gone:
        effect += " It puts no [CLS] and [SEP] around a text."
    names, them = ", ".join(gone), "it" if len(gone) == 1 else "each"
    return (
        f"The special tokens that you gave replace the usual ones, so this tokenizer lacks {names}. {effect} "
        f"To keep {names}, give {them} with --special too."
    )
