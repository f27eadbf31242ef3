"""SentencePiece's unigram, BPE, word and char models."""

import io
import re
from typing import Any

import sentencepiece

from tokenloupe.core.errors import InputError
from tokenloupe.training.corpus import Trained, TrainingText
from tokenloupe.training.options import TrainOptions, too_small
from tokenloupe.training.sample import passages

_OWN_SPECIAL_TOKENS = ("<unk>", "<s>", "</s>")
_THREADS = 16  # unigram scores depend on the number of threads, though not on the number of cores
_LONGEST_LINE = 1_000  # characters, so within the 4,192 bytes past which the trainer skips a line silently
_MARKERS = range(0xF0000, 0xF1000)
_RULES = {None: "nmt_nfkc", "nfkc": "nfkc", "none": "identity"}


def train(text: TrainingText, options: TrainOptions) -> Trained:
    special = [token for token in options.special_tokens or () if token not in _OWN_SPECIAL_TOKENS]
    marker = text.unused_character(_MARKERS)
    # SentencePiece's own callback would show it normalized text with ▁ for spaces, so cuts go in as a delimiter.
    marked = [marker.join(pieces) for pieces in text.pieces([*_OWN_SPECIAL_TOKENS, *special])]
    if options.split_digits and options.model != "sp-char":  # the trainer's own option knows only 0 to 9
        marked = [re.sub(r"[^\D0-9]", rf"{marker}\g<0>{marker}", each) for each in marked]
    # A word's end is a boundary anyway, and a marker there hides the word's last piece from the unigram trainer.
    marked = [re.sub(rf"{marker}(?<=\S{marker})(?=[ \n])", "", each) for each in marked]
    lines = [part for each in marked for line in each.split("\n") for part in passages(line, _LONGEST_LINE)]

    keeps_whitespace = options.normalization is not None and options.model != "sp-word"
    settings: dict[str, Any] = {
        "model_type": options.model.removeprefix("sp-"),
        "vocab_size": options.vocab_size,
        "hard_vocab_limit": False,
        "normalization_rule_name": _RULES[options.normalization] + ("_cf" if options.lowercase else ""),
        "remove_extra_whitespaces": not keeps_whitespace,
        "allow_whitespace_only_pieces": keeps_whitespace,
        # It never learns these, and without bytes to fall back on they would be unknown.
        "user_defined_symbols": ["\n", "\r", "\t"] if keeps_whitespace and not options.byte_fallback else None,
        "control_symbols": special or None,
        "byte_fallback": options.byte_fallback,
        "character_coverage": options.character_coverage,
        "split_digits": options.split_digits,
        "max_sentencepiece_length": options.max_token_length,
        "pretokenization_delimiter": marker if any(marker in each for each in marked) else None,
        "num_threads": _THREADS,
        "minloglevel": 3,
    }
    model = io.BytesIO()
    fixed_part = "the special tokens, the 256 bytes" if options.byte_fallback else "the special tokens"
    try:
        given = {name: _flag(value) for name, value in settings.items() if value is not None}
        sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=model, **given)
    except (RuntimeError, ValueError, OSError) as error:
        if needed := re.search(r"smaller than required_chars\. \d+ vs (\d+)", str(error)):
            raise too_small(options, int(needed[1]), f"{fixed_part} and the corpus's characters") from None
        fixed = len(_OWN_SPECIAL_TOKENS) + len(special) + (256 if options.byte_fallback else 0)
        if options.vocab_size <= fixed:
            raise too_small(options, fixed + 1, f"{fixed_part} and one piece, with more for each character") from None
        raise InputError(f"SentencePiece could not train on this: {error}") from None
    return Trained({"tokenizer.model": model.getvalue()})


def _flag(value: Any) -> Any:
    """Lists go to the trainer as one CSV row, and the library's own quoting misses line ends."""
    return ",".join('"' + item.replace('"', '""') + '"' for item in value) if isinstance(value, list) else value
