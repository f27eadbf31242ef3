"""A tokenizer.json as the fast engine can run it."""

from typing import TYPE_CHECKING, Any

import msgspec
from tokenizers.pre_tokenizers import ByteLevel

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.engines.fast.backends import Gigatoken, Tokie
from tokenloupe.engines.huggingface.layout import DISGUISE, disguise, read_layout, steps
from tokenloupe.engines.huggingface.tokie_layouts import for_tokie

if TYPE_CHECKING:
    from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer

_MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": WORD_MARK}
_CUT_AT_SPACES = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
_METASPACE = {"type": "Metaspace", "replacement": WORD_MARK, "prepend_scheme": "first", "split": False}
_SENTENCEPIECE_STEPS = [  # a normalizer and a pre-tokenizer
    ([_MARK_SPACES], []),  # Gemma 2
    ([_MARK_SPACES], [_CUT_AT_SPACES]),  # Gemma 3
    ([{"type": "Prepend", "prepend": WORD_MARK}, _MARK_SPACES], []),  # Llama 2
    ([], [_METASPACE]),  # Mistral
]


def on_gigatoken(tokenizer: "HuggingFaceTokenizer") -> Gigatoken:
    """For a BPE. A ValueError says why it cannot be."""
    library, stages = tokenizer.library(parse_special=False), tokenizer.stages
    added = [token for token in library.get_added_tokens_decoder().values() if not token.special]
    if any(token.lstrip or token.rstrip or token.single_word for token in added):
        raise ValueError("an added token depends on what stands beside it")
    if tokenizer.byte_level:
        if any(step["type"] != "NFC" for step in stages["normalizer"]):
            raise ValueError("it has a normalizer")
    elif (stages["normalizer"], stages["pre_tokenizer"]) not in _SENTENCEPIECE_STEPS:
        raise ValueError("its steps are not those of a SentencePiece model")
    elif not library.model.byte_fallback or library.model.ignore_merges or tokenizer.marks_word_parts:
        raise ValueError("it does not merge as a SentencePiece model with byte fallback does")
    elif any(library.token_to_id(f"<0x{byte:02X}>") is None and not _is_piece(library, byte) for byte in range(256)):
        raise ValueError("a byte has no token")
    import gigatoken

    definition = tokenizer.plain_definition()
    if tokenizer._cuts_off_digits:
        definition = without_digits_step(definition, len(tokenizer))
    return Gigatoken(gigatoken.Tokenizer.from_json(definition))


def _is_piece(library: Any, byte: int) -> bool:
    """Gemma 2 has a tab in the place of that byte's token."""
    return byte < 128 and library.model.token_to_id(chr(byte)) is not None


def on_tokie(tokenizer: "HuggingFaceTokenizer", parse_special: bool) -> Tokie:
    """For a WordPiece or a unigram. A ValueError says why it cannot be."""
    library = tokenizer.library(parse_special)
    if any(token.normalized and DISGUISE not in token.content for token in library.get_added_tokens_decoder().values()):
        raise ValueError("an added token is sought in the normalized text")
    if tokenizer.algorithm == "unigram" and tokenizer.source.stated.exact_scores:
        raise ValueError("its scores are exact to the last bit, which no reader of JSON keeps")

    def definition() -> bytes:
        layout = read_layout(tokenizer.definition)  # the same digits as the reference read, for the same ties
        if not parse_special:
            disguise(layout, set(tokenizer.special_tokens))
        return for_tokie(layout)

    if tokenizer.algorithm != "unigram":
        return Tokie(definition(), library)
    return Tokie(definition(), library, tokenizer.unknown_id, library.get_vocab_size(with_added_tokens=False))


def without_digits_step(definition: str, spare_id: int) -> str:
    """Bytes that have no token get spare ids, as the engine wants one for each. It is given no text that holds them."""
    layout = msgspec.json.decode(definition)
    layout["pre_tokenizer"] = list(steps(layout["pre_tokenizer"]))[-1]
    vocab = layout["model"]["vocab"]
    vocab |= {byte: token_id for token_id, byte in enumerate(sorted({*ByteLevel.alphabet()} - {*vocab}), spare_id)}
    return msgspec.json.encode(layout).decode()


def added_token_finder(library: Any) -> TokenFinder | None:
    """Finds what the library does. None if that would take its normalizer, or if the finds could affect each other."""
    added = library.get_added_tokens_decoder()
    if any(token.single_word or (token.normalized and library.normalizer) for token in added.values()):
        return None
    return TokenFinder(
        {
            token.content: AddedToken(
                token_id, takes_space_before=token.lstrip, takes_space_after=token.rstrip, normalized=token.normalized
            )
            for token_id, token in added.items()
        }
    )
