"""Writes a SentencePiece model, from another or from a tokenizer.json that marks words as it does."""

import base64
from typing import Any

import msgspec
import sentencepiece

from tokenloupe.core.spelling import WORD_MARK, from_byte_piece
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.sentencepiece_engine import ModelProto, SentencePieceTokenizer
from tokenloupe.formats.configs.chat_templates import named_templates
from tokenloupe.formats.configs.writing import config_files, listed_settings, role_tokens, whole_tokens
from tokenloupe.formats.written import TokenizerFiles, left_to_the_caller, lost_flags

MAIN = "tokenizer.model"
_PIECE = ModelProto.SentencePiece
_RULE_NAMES = {"NFKC": "nfkc", "NFC": "nfc", "NFD": "nfd", "NFKD": "nfkd"}
_SPACE_STEPS = ("Metaspace", "Prepend", "Strip", "WhitespaceSplit")


def why_not(tokenizer: Tokenizer) -> str | None:
    if isinstance(tokenizer, SentencePieceTokenizer):
        return None
    if not isinstance(tokenizer, HuggingFaceTokenizer) or tokenizer.algorithm not in ("BPE", "unigram"):
        return f"it is {tokenizer.algorithm}, and SentencePiece has only a BPE or a unigram of whole characters"
    if tokenizer.word_mark != WORD_MARK or tokenizer.marks_word_parts:
        return f"it does not mark the start of a word with {WORD_MARK}"
    if tokenizer.unknown_id is None:
        return "it has no unknown token, which SentencePiece needs"
    if len(tokenizer) != len(tokenizer.vocabulary):
        return "its ids have gaps, and SentencePiece numbers its pieces one after another"
    return None


def write(tokenizer: Tokenizer) -> TokenizerFiles:
    model, not_carried = model_of(tokenizer)
    not_carried += [*lost_flags(tokenizer, "SentencePiece"), *left_to_the_caller(tokenizer, "SentencePiece")]
    if named_templates(tokenizer.source):
        not_carried.append("SentencePiece has no chat templates. The template is saved beside the model.")
    settings = listed_settings(tokenizer) | {"legacy": marks_each_stretch(tokenizer)}
    return TokenizerFiles({MAIN: model.SerializeToString()} | config_files(tokenizer, settings), not_carried)


def marks_each_stretch(tokenizer: Tokenizer) -> bool:
    """Whether the text after a special token is treated as the start of a text is."""
    if isinstance(tokenizer, HuggingFaceTokenizer):
        return all(step.get("prepend_scheme") != "first" for step in tokenizer.stages["pre_tokenizer"])
    return isinstance(tokenizer, SentencePieceTokenizer) and tokenizer.marks_each_stretch


def model_of(tokenizer: Tokenizer) -> tuple[Any, list[str]]:
    """The protocol buffer with a piece for every id, and what it does not carry."""
    model, not_carried = ModelProto(), []
    if isinstance(tokenizer, SentencePieceTokenizer):
        model.CopyFrom(tokenizer.model)
    elif isinstance(tokenizer, HuggingFaceTokenizer):
        _add_pieces(model, tokenizer)
        not_carried = _set_normalizer(model.normalizer_spec, tokenizer)
    for text, token in whole_tokens(tokenizer).items():
        if token.id == len(model.pieces):
            model.pieces.add(piece=text, score=0, type=_PIECE.CONTROL if token.special else _PIECE.USER_DEFINED)
    trainer, ids = model.trainer_spec, {each.piece: token_id for token_id, each in enumerate(model.pieces)}
    trainer.vocab_size = len(model.pieces)
    for role, text in role_tokens(tokenizer).items():
        if role in ("unk", "bos", "eos", "pad") and text in ids:
            setattr(trainer, f"{role}_piece", text)
            setattr(trainer, f"{role}_id", ids[text])
    return model, not_carried


def _add_pieces(model: Any, tokenizer: HuggingFaceTokenizer) -> None:
    own, trainer = msgspec.json.decode(tokenizer.definition)["model"], model.trainer_spec
    if tokenizer.algorithm == "unigram":
        trainer.model_type, entries = trainer.UNIGRAM, own["vocab"]
    else:
        # SentencePiece makes the piece with the highest score first, so a piece scores by its earliest merge.
        made = ["".join(merge.split(" ") if isinstance(merge, str) else merge) for merge in own["merges"]]
        ranks = {text: rank for rank, text in enumerate(dict.fromkeys(made))}
        texts = sorted(own["vocab"], key=own["vocab"].get)
        trainer.model_type, entries = trainer.BPE, [(text, -ranks.get(text, len(ranks))) for text in texts]
    byte_ids = {i for i, (text, _) in enumerate(entries) if from_byte_piece(text)}
    trainer.byte_fallback = bool(own.get("byte_fallback")) and len(byte_ids) == 256
    kinds = dict.fromkeys(byte_ids if trainer.byte_fallback else (), _PIECE.BYTE)
    kinds |= {t.id: _PIECE.CONTROL if t.special else _PIECE.USER_DEFINED for t in whole_tokens(tokenizer).values()}
    kinds[tokenizer.unknown_id or 0] = _PIECE.UNKNOWN
    for token_id, (text, score) in enumerate(entries):
        model.pieces.add(piece=text, score=score, type=kinds.get(token_id, _PIECE.NORMAL))


def _set_normalizer(spec: Any, tokenizer: HuggingFaceTokenizer) -> list[str]:
    """Gives what is not carried. What happens to spaces is seen by trying it."""
    steps = [*tokenizer.stages["normalizer"], *tokenizer.stages["pre_tokenizer"]]
    kinds = [step["type"] for step in steps]
    spec.name, carried = "identity", set(_SPACE_STEPS)
    if rules := next((step["precompiled_charsmap"] for step in steps if step["type"] == "Precompiled"), None):
        spec.name, spec.precompiled_charsmap = "precompiled", base64.b64decode(rules)
        carried |= {"Precompiled", "NFC"}
    elif form := next((kind for kind in kinds if kind in _RULE_NAMES), None):
        built: Any = sentencepiece.SentencePieceNormalizer(rule_name=_RULE_NAMES[form])
        spec.MergeFromString(built.serialized_normalizer_spec())
        carried.add(form)
    library = tokenizer.library(parse_special=False)

    def marked(text: str) -> str:
        text = tokenizer.normalize(text)
        words = library.pre_tokenizer.pre_tokenize_str(text) if library.pre_tokenizer else [(text, None)]
        return "".join(word for word, _ in words)

    spec.add_dummy_prefix = marked("a").startswith(WORD_MARK)
    spec.remove_extra_whitespaces = marked("a  a") == marked("a a")
    not_carried = []
    if spec.add_dummy_prefix and not spec.remove_extra_whitespaces and marked(" a") == marked("a"):
        not_carried.append("SentencePiece also puts a word mark before a leading space, which this tokenizer does not.")
    if others := [step["type"] for step in steps if step["type"] not in carried and not _is_for_spaces(step)]:
        not_carried.append(f"SentencePiece has no place for these steps: {', '.join(dict.fromkeys(others))}.")
    return not_carried


def _is_for_spaces(step: dict[str, Any]) -> bool:
    return step["type"] == "Replace" and step["content"] in (" ", WORD_MARK)
