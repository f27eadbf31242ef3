"""A SentencePiece model as the stages of a tokenizer.json."""

import base64
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.engines.sentencepiece_engine import ModelProto, SentencePieceTokenizer
from tokenloupe.formats.byte_level import pairs_in_order

Step = dict[str, Any]
_PIECE = ModelProto.SentencePiece
# Code points that Unicode keeps for a program's inner use. A gate is a fence that is gone before NFC.
_FENCE, _GATE = "\ufdd0", "\ufdd1"
_JOINS_PREVIOUS = r"[\p{M}\x{200C}\x{200D}\x{E33}\x{EB3}\x{FF9E}\x{FF9F}\x{1F3FB}-\x{1F3FF}\x{E0020}-\x{E007F}]"
_ACCENTED = r"[\x{C0}-\x{24F}\x{1E00}-\x{1FFF}]"


def why_not(tokenizer: SentencePieceTokenizer) -> str | None:
    if tokenizer.algorithm not in ("BPE", "unigram"):
        return f"it is {tokenizer.algorithm}, and of SentencePiece's models only BPE and unigram have a counterpart"
    if tokenizer.model.trainer_spec.treat_whitespace_as_suffix:
        return "its word mark ends a word, where this format has it start one"
    return None


def stages_of(tokenizer: SentencePieceTokenizer, tokens: Mapping[str, AddedToken]) -> tuple[dict[str, Any], list[str]]:
    """The stages, and what they do not carry. `tokens` will be the file's added tokens."""
    model, spec = tokenizer.model, tokenizer.model.normalizer_spec
    normalizers, cutters = _word_marks(tokenizer)
    user_defined = [each.piece for each in model.pieces if each.type == _PIECE.USER_DEFINED]
    # Unlike added tokens, these are found in the normalized text, and no word mark is put after them.
    if found_whole := sorted((text for text in user_defined if text not in tokens), key=len, reverse=True):
        cutters.append(_split("|".join(map(_escaped, found_whole)), "Isolated"))
    decoders: list[Step] = [_replace({"String": WORD_MARK}, " "), {"type": "ByteFallback"}, {"type": "Fuse"}]
    if spec.add_dummy_prefix:
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    stages = {
        "normalizer": {"type": "Sequence", "normalizers": [*_character_rules(tokenizer), *normalizers]},
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": cutters} if cutters else None,
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": _unigram(tokenizer) if tokenizer.algorithm == "unigram" else _bpe(tokenizer, bool(found_whole)),
    }
    not_carried = []
    if spec.precompiled_charsmap:
        not_carried.append(
            "tokenizers applies SentencePiece's normalizer in its own way, so a letter with an unusual run of "
            "combining marks can get other ids."
        )
    if tokenizer.algorithm == "unigram":
        not_carried.append(
            "tokenizers adds up scores more precisely than SentencePiece, so it can choose the other of two cuts "
            "that are equally good, as in a run of one character."
        )
    if model.denormalizer_spec.precompiled_charsmap:
        not_carried.append("Its rules for changing text after decoding are left out.")
    return stages, not_carried


def _bpe(tokenizer: SentencePieceTokenizer, has_whole_pieces: bool) -> Step:
    pieces = tokenizer.model.pieces
    return {
        "type": "BPE",
        "unk_token": pieces[tokenizer.unknown_id].piece,
        "fuse_unk": True,
        "byte_fallback": tokenizer.model.trainer_spec.byte_fallback,
        "ignore_merges": has_whole_pieces,
        "vocab": {each.piece: token_id for token_id, each in enumerate(pieces)},
        "merges": pairs_in_order(tokenizer.piece_scores),
    }


def _unigram(tokenizer: SentencePieceTokenizer) -> Step:
    # tokenizers would take the text "<0x0A>" for that piece, unless spelling it out scores better.
    never = 10 * min(tokenizer.piece_scores.values(), default=0) - 100
    vocab = [(p.piece, never if p.type in (_PIECE.BYTE, _PIECE.UNUSED) else p.score) for p in tokenizer.model.pieces]
    byte_fallback = tokenizer.model.trainer_spec.byte_fallback
    return {"type": "Unigram", "unk_id": tokenizer.unknown_id, "byte_fallback": byte_fallback, "vocab": vocab}


def _word_marks(tokenizer: SentencePieceTokenizer) -> tuple[list[Step], list[Step]]:
    """The normalizers and pre-tokenizers that treat spaces as the model does."""
    spec = tokenizer.model.normalizer_spec
    mark = _replace({"String": " "}, WORD_MARK)
    if spec.remove_extra_whitespaces:
        keeps_first = spec.add_dummy_prefix  # a leading space then stands for the word mark
        ends = rf"[ {WORD_MARK}]+\z" if keeps_first else rf"\A +|[ {WORD_MARK}]+\z"
        steps = [_replace({"Regex": " {2,}"}, " "), _replace({"Regex": ends}, ""), mark]
        scheme = "always" if tokenizer.marks_each_stretch else "first"
        return steps, [_metaspace(WORD_MARK, scheme)] if keeps_first else []
    if not spec.add_dummy_prefix:
        return [mark], []
    # Metaspace alone adds no mark before a leading space, where SentencePiece does.
    steps = [{"type": "Prepend", "prepend": WORD_MARK}, mark]
    if tokenizer.marks_each_stretch:
        return steps, []
    # Every stretch loses its first character, and only the first stretch is given one to spare.
    return steps, [_metaspace(" ", "first"), _split(r"\A.", "Removed")]


def _character_rules(tokenizer: SentencePieceTokenizer) -> list[Step]:
    """tokenizers looks up a letter and its marks as one, and loses or fails to compose some.

    So the marks are fenced off while it does that, and those that the model composes are then left to NFC.
    """
    if not (rules := tokenizer.model.normalizer_spec.precompiled_charsmap):
        return []
    fence = _replace({"Regex": rf"(?<=[\s\S])(?={_JOINS_PREVIOUS}|\n)"}, _FENCE)
    lookup = {"type": "Precompiled", "precompiled_charsmap": base64.b64encode(rules).decode()}
    unfence = _replace({"String": _FENCE}, "")
    if "\u0301" in tokenizer.normalize("e\u0301"):
        return [fence, lookup, unfence]
    after = f"(?<!{_ACCENTED})" if "\u0301" in tokenizer.normalize("ê\u0301") else ""
    gate = _replace({"Regex": f"{after}{_FENCE}(?=[{_escaped(_composing_marks())}])"}, _GATE)
    return [fence, gate, lookup, _replace({"String": _GATE}, ""), {"type": "NFC"}, unfence]


def _composing_marks() -> list[str]:
    composed = (char for char in map(chr, range(0x3100)) if unicodedata.is_normalized("NFC", char))
    marks = {mark for char in composed for mark in unicodedata.normalize("NFD", char)[1:]}
    return sorted(marks | set("\u0340\u0341\u0343\uff9e\uff9f"))  # and other forms of those marks


def _escaped(characters: Iterable[str]) -> str:
    return "".join(char if char.isascii() and char.isalnum() else rf"\x{{{ord(char):X}}}" for char in characters)


def _replace(pattern: dict[str, str], content: str) -> Step:
    return {"type": "Replace", "pattern": pattern, "content": content}


def _split(pattern: str, behavior: str) -> Step:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}


def _metaspace(mark: str, scheme: str) -> Step:
    return {"type": "Metaspace", "replacement": mark, "prepend_scheme": scheme, "split": False}
