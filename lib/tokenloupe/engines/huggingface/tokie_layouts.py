"""The kinds of tokenizer.json that tokie runs exactly. It reads any other without complaint, and gives other ids."""

from typing import Any

import msgspec

from tokenloupe.core.spelling import WORD_MARK, from_byte_piece
from tokenloupe.engines.huggingface.layout import steps

_LONGEST_WORD = 100


def for_tokie(layout: dict[str, Any]) -> bytes:
    """Its definition, with no added tokens. A ValueError says why there can be none."""
    normalizer, pre_tokenizer = list(steps(layout.get("normalizer"))), list(steps(layout.get("pre_tokenizer")))
    model = layout["model"]
    kinds = [step["type"] for step in normalizer + pre_tokenizer]
    if kinds == ["BertNormalizer", "BertPreTokenizer"] and "max_input_chars_per_word" in model:
        _check_word_pieces(normalizer[0], model)
        model = model | {"type": "WordPiece"}
    elif kinds == ["Precompiled", "WhitespaceSplit", "Metaspace"] and isinstance(model["vocab"], list):
        _check_unigram(pre_tokenizer[1], model)
        model = model | {"type": "Unigram"}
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


def _check_unigram(metaspace: dict[str, Any], model: dict[str, Any]) -> None:
    marks_each_word = metaspace.get("prepend_scheme", "always") == "always" and metaspace.get("add_prefix_space", True)
    if not (marks_each_word and metaspace["replacement"] == WORD_MARK and metaspace.get("split", True)):
        raise ValueError("it marks words in another way than T5")
    pieces = [piece for piece, _ in model["vocab"]]
    has_bytes = any(piece.startswith("<0x") and from_byte_piece(piece) for piece in pieces)
    if model.get("byte_fallback") or has_bytes or model.get("unk_id") is None:
        raise ValueError("it has byte pieces, or no unknown token")
    known = set(pieces)
    if len(known) < len(pieces) or WORD_MARK not in known or any(WORD_MARK in piece[1:] for piece in pieces):
        raise ValueError("a piece is repeated, or holds a word mark after its start")
