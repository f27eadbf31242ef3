"""The kinds of tokenizer.json that tokie runs exactly. It reads any other without complaint, and gives other ids."""

from typing import Any

import msgspec
import tokenizers

from tokenloupe.core.spelling import WORD_MARK, from_byte_piece
from tokenloupe.engines.huggingface.layout import steps

_LONGEST_WORD = 100
_UNKNOWN_PENALTY = 10  # the reference scores an unknown character this far below the lowest piece
# Alphabets and symbols, Chinese, Korean, variation selectors, and emoji.
_COMMON_CODES = ((0x21, 0x3100), (0x4E00, 0xA000), (0xAC00, 0xD7A4), (0xFE00, 0xFE10), (0x1F300, 0x1FB00))


def for_tokie(layout: dict[str, Any]) -> bytes:
    """Its definition, with no added tokens. A ValueError says why there can be none."""
    normalizer, pre_tokenizer = list(steps(layout.get("normalizer"))), list(steps(layout.get("pre_tokenizer")))
    model = layout["model"]
    kinds = [step["type"] for step in normalizer + pre_tokenizer]
    if kinds == ["BertNormalizer", "BertPreTokenizer"] and "max_input_chars_per_word" in model:
        _check_word_pieces(normalizer[0], model)
        model = model | {"type": "WordPiece"}
    elif kinds == ["Precompiled", "WhitespaceSplit", "Metaspace"] and isinstance(model["vocab"], list):
        special = {token["content"] for token in layout.get("added_tokens") or [] if token["special"]}
        _check_unigram(pre_tokenizer[1], model, special)
        model = model | {"type": "Unigram", "vocab": model["vocab"] + _stand_ins(model["vocab"])}
    else:
        raise ValueError("its steps are neither BERT's nor T5's")
    stages = {name: layout.get(name) for name in ("normalizer", "pre_tokenizer", "decoder")}
    return msgspec.json.encode({**stages, "added_tokens": [], "model": model})


def _check_word_pieces(normalizer: dict[str, Any], model: dict[str, Any]) -> None:
    cleans = normalizer["clean_text"] and normalizer["handle_chinese_chars"]
    if not cleans or normalizer.get("strip_accents") not in (None, normalizer["lowercase"]):
        raise ValueError("its normalizer is neither that of cased nor that of uncased BERT")
    if model["continuing_subword_prefix"] != "##" or model["max_input_chars_per_word"] != _LONGEST_WORD:
        raise ValueError("it marks or limits words in another way than BERT")
    if model["unk_token"] not in model["vocab"] or sorted(model["vocab"].values()) != [*range(len(model["vocab"]))]:
        raise ValueError("its ids have gaps, or it lacks its unknown token")


def _check_unigram(metaspace: dict[str, Any], model: dict[str, Any], special: set[str]) -> None:
    marks_each_word = metaspace.get("prepend_scheme", "always") == "always" and metaspace.get("add_prefix_space", True)
    if not (marks_each_word and metaspace["replacement"] == WORD_MARK and metaspace.get("split", True)):
        raise ValueError("it marks words in another way than T5")
    pieces = [piece for piece, _ in model["vocab"]]
    joined = "".join(pieces)  # one search of this spares a look at each piece
    has_bytes = "<0x" in joined and any(map(from_byte_piece, pieces))
    if model.get("byte_fallback") or has_bytes or model.get("unk_id") is None:
        raise ValueError("it has byte pieces, or no unknown token")
    known = set(pieces)
    if len(known) < len(pieces) or WORD_MARK not in known or any(WORD_MARK in piece[1:] for piece in pieces):
        raise ValueError("a piece is repeated, or holds a word mark after its start")
    control = special | {pieces[model["unk_id"]]}
    if not known.issuperset("".join([piece for piece in pieces if piece not in control])):
        raise ValueError("a piece holds a character that is no piece by itself")


def _stand_ins(vocab: list[Any]) -> list[Any]:
    """A piece for each common unknown character, with the score that the reference gives it.

    tokie has another score for them. That changes how the sum is rounded, and so a tie later in the word.
    """
    scores = msgspec.json.decode(msgspec.json.encode([score for _, score in vocab]))
    wanted = _as_read(vocab[scores.index(min(scores))][1]) - _UNKNOWN_PENALTY
    spellings = (msgspec.Raw(f"{wanted:.{digits}f}") for digits in range(13, 19))
    if (score := next((each for each in spellings if _as_read(each) == wanted), None)) is None:
        raise ValueError("the score of its unknown characters cannot be written exactly")
    known = {piece for piece, _ in vocab if len(piece) == 1}
    return [(char, score) for codes in _COMMON_CODES for char in map(chr, range(*codes)) if char not in known]


def _as_read(score: Any) -> float:
    """Both libraries can read a number one bit off, in the same way."""
    definition = msgspec.json.encode({"model": {"type": "Unigram", "vocab": [("a", score)]}})
    return float(msgspec.json.decode(tokenizers.Tokenizer.from_buffer(definition).to_str())["model"]["vocab"][0][1])
