"""Writes a GGUF file that holds a vocabulary and no tensors."""

from typing import Any

import numpy as np
from tokenizers.models import BPE

from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.engines.patterns import PATTERNS, for_tokenizers
from tokenloupe.formats import sentencepiece_writer
from tokenloupe.formats.byte_level import ByteLevelBpe, cutting_patterns, why_not_byte_level
from tokenloupe.formats.configs.chat_templates import named_templates
from tokenloupe.formats.configs.writing import role_tokens, whole_tokens
from tokenloupe.formats.gguf import metadata, patterns
from tokenloupe.formats.gguf.entries import CONTROL, NORMAL, ROLE_KEYS, TEMPLATE_KEY, UNUSED, USER_DEFINED
from tokenloupe.formats.gguf.pre_tokenizers import BY_NAME, Alphabet
from tokenloupe.formats.written import TokenizerFiles, lost_flags

MAIN = "tokenizer.gguf"
Values = dict[str, Any]  # by key, without "tokenizer.ggml."
# They part only at whitespace that follows the last newline of a text, where cl100k_base has no token to merge.
_NEAREST: dict[tuple[str, ...], tuple[str, ...]] = {(for_tokenizers(PATTERNS["cl100k"]),): (patterns.LLAMA3,)}


def why_not(tokenizer: Tokenizer) -> str | None:
    if tokenizer.source.data.startswith(metadata.MAGIC):
        return None
    if tokenizer.algorithm in ("BPE", "unigram"):
        return sentencepiece_writer.why_not(tokenizer)
    if tokenizer.algorithm == "WordPiece":
        splits_as_bert = isinstance(tokenizer, HuggingFaceTokenizer) and [
            step["type"] for step in tokenizer.stages["pre_tokenizer"]
        ] == ["BertPreTokenizer"]
        return None if splits_as_bert else "llama.cpp's WordPiece splits text as BERT does, and this one does not"
    if tokenizer.algorithm != "byte-level BPE":
        return f"it is {tokenizer.algorithm}, which llama.cpp does not have"
    if reason := why_not_byte_level(tokenizer):
        return reason
    if not _pre_tokenizer_names(tokenizer):
        return "GGUF gives a split pattern only by name, and llama.cpp has no name for this one"
    return None


def write(tokenizer: Tokenizer) -> TokenizerFiles:
    if tokenizer.source.data.startswith(metadata.MAGIC):
        return TokenizerFiles({MAIN: metadata.padded(tokenizer.source.data)}, [])
    if tokenizer.algorithm == "byte-level BPE":
        own, not_carried = _byte_level(tokenizer)
    elif isinstance(tokenizer, HuggingFaceTokenizer) and tokenizer.algorithm == "WordPiece":
        own, not_carried = _wordpiece(tokenizer)
    else:
        own, not_carried = _pieces(tokenizer)
    tokens, before, after = whole_tokens(tokenizer), tokenizer.added_before, tokenizer.added_after
    roles = {role: tokens[text].id for role, text in role_tokens(tokenizer).items() if role in ROLE_KEYS}
    roles |= {role: ids[0] for role, ids in (("bos", before), ("eos", after)) if ids}
    if own["model"] == "bert" and after:
        roles["sep"] = after[0]
    own |= {f"{ROLE_KEYS[role]}_token_id": token_id for role, token_id in roles.items()}
    own |= {"add_bos_token": bool(before), "add_eos_token": bool(after)}
    own["token_type"] = np.array(own["token_type"], "<i4")
    if len(before) > 1 or len(after) > 1:
        not_carried.append("GGUF adds at most one token before a text and one after it.")

    # llama.cpp opens no file without an architecture that it knows, though it reads nothing more of it here.
    values: Values = {"general.architecture": "llama"} | {f"tokenizer.ggml.{key}": each for key, each in own.items()}
    if type(length := tokenizer.source.config.get("model_max_length")) is int and 0 < length < 2**31:
        values["llama.context_length"] = length
    templates = named_templates(tokenizer.source)
    values |= {TEMPLATE_KEY if name == "default" else f"{TEMPLATE_KEY}.{name}": t for name, t in templates.items()}
    if others := [name for name in templates if name != "default"]:
        values[f"{TEMPLATE_KEY}s"] = others
    return TokenizerFiles({MAIN: metadata.to_bytes(values)}, not_carried + lost_flags(tokenizer, "GGUF"))


def _pre_tokenizer_names(tokenizer: Tokenizer) -> list[str]:
    """Those that split text as it does, the oldest first."""
    own = cutting_patterns(tokenizer)
    return [
        name
        for name, family in BY_NAME.items()
        if family.patterns == _NEAREST.get(own, own) and family.alphabet is Alphabet.BYTES and not family.replacements
    ]


def _byte_level(tokenizer: Tokenizer) -> tuple[Values, list[str]]:
    bpe, names = ByteLevelBpe(tokenizer), _pre_tokenizer_names(tokenizer)
    fitting = [name for name in names if BY_NAME[name].takes_words_whole == bpe.takes_words_whole]
    # The names that take words whole under its pattern are too new for many builds of llama.cpp.
    name = "gpt-4o" if "gpt-4o" in names and not _needs_whole_words(bpe) else (fitting or names)[0]
    values, not_carried = _token_columns(tokenizer, {token_id: text for text, token_id in bpe.ids.items()})
    if not fitting and _needs_whole_words(bpe):
        not_carried.append(f"Under the pattern {name}, llama.cpp never gives a token that merges do not reach.")
    merges = [f"{left} {right}" for left, right in bpe.merges]
    return {"model": "gpt2", "pre": name, **values, "merges": merges}, bpe.not_carried + not_carried


def _needs_whole_words(bpe: ByteLevelBpe) -> bool:
    """Whether words are taken whole, and some token is out of the reach of merges."""
    if not bpe.takes_words_whole:
        return False
    merging = BPE(bpe.ids, bpe.merges)
    return any(len(merging.tokenize(text)) > 1 for text in bpe.ids)


def _wordpiece(tokenizer: HuggingFaceTokenizer) -> tuple[Values, list[str]]:
    """GGUF marks the tokens that start a word, and BERT those that continue one."""
    vocabulary, prefix = tokenizer.vocabulary, tokenizer.continuing_prefix
    spellings = {token_id: vocabulary.spelling(token_id) for token_id in vocabulary.ordinary_ids.tolist()}
    values, not_carried = _token_columns(
        tokenizer,
        {
            i: s.removeprefix(prefix) if s.startswith(prefix) and s != prefix else WORD_MARK + s
            for i, s in spellings.items()
        },
    )
    values["normalizer.lowercase"] = tokenizer.normalize("A") == "a"
    values["normalizer.strip_accents"] = tokenizer.normalize("é") == "e"
    if others := [step["type"] for step in tokenizer.stages["normalizer"] if step["type"] != "BertNormalizer"]:
        not_carried.append(f"GGUF has BERT's normalizer in place of this one ({', '.join(others)}).")
    if not values["normalizer.lowercase"]:
        not_carried.append("Older builds of llama.cpp lower-case all text for a WordPiece, whatever the file says.")
    return {"model": "bert", **values}, not_carried


def _pieces(tokenizer: Tokenizer) -> tuple[Values, list[str]]:
    model, not_carried = sentencepiece_writer.model_of(tokenizer)
    spec, is_unigram = model.normalizer_spec, tokenizer.algorithm == "unigram"
    values = {
        "model": "t5" if is_unigram else "llama",
        "tokens": [each.piece for each in model.pieces],
        "scores": np.array([each.score for each in model.pieces], "<f4"),
        "token_type": [each.type for each in model.pieces],
        "add_space_prefix": spec.add_dummy_prefix,
    }
    if is_unigram:
        values["remove_extra_whitespaces"] = spec.remove_extra_whitespaces
        if spec.precompiled_charsmap:
            values["precompiled_charsmap"] = np.frombuffer(spec.precompiled_charsmap, np.uint8)
    elif spec.precompiled_charsmap or spec.remove_extra_whitespaces:
        not_carried.append("GGUF has no normalizer for a BPE. Text has to be normalized before it is encoded.")
    if not sentencepiece_writer.marks_each_stretch(tokenizer):
        not_carried.append("llama.cpp puts a word mark after each special token, and this tokenizer does not.")
    return values, not_carried


def _token_columns(tokenizer: Tokenizer, ordinary: dict[int, str]) -> tuple[Values, list[str]]:
    rows = {token_id: (text, NORMAL) for token_id, text in ordinary.items()}
    rows |= {t.id: (text, CONTROL if t.special else USER_DEFINED) for text, t in whole_tokens(tokenizer).items()}
    listed = [rows.get(token_id, (f"[PAD{token_id}]", UNUSED)) for token_id in range(len(tokenizer))]
    values = {"tokens": [text for text, _ in listed], "token_type": [kind for _, kind in listed]}
    gaps = len(listed) - len(rows)
    return values, [f"GGUF has no gaps in its ids, so {counted(gaps, 'unused token')} fill them."] if gaps else []
