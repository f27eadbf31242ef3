"""GGUF's three kinds of tokenizer, each written out in its engine's own format."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.gguf.entries import BYTE, CONTROL, NORMAL, UNKNOWN, USER_DEFINED, Entries
from tokenloupe.formats.gguf.pre_tokenizers import GPT2, pre_tokenizer


def byte_level_bpe(source: Source, entries: Entries) -> Tokenizer:
    family = pre_tokenizer(entries.metadata)
    if "tokenizer.ggml.merges" not in entries.metadata.values:
        raise entries.metadata.damaged("tokenizer.ggml.merges is missing")
    ends_as_gpt2 = family.patterns[-1] == GPT2  # the byte-level step has that pattern built in
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": ends_as_gpt2}
    splits = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
        for pattern in (family.patterns[:-1] if ends_as_gpt2 else family.patterns)
    ]
    vocab = entries.ids_by_text(entries.texts)
    model = {
        "type": "BPE",
        "ignore_merges": family.takes_words_whole,
        "vocab": vocab,
        "merges": entries.metadata.array("tokenizer.ggml.merges", str),
    }
    cutter = {"type": "Sequence", "pretokenizers": [*splits, byte_level]} if splits else byte_level
    stages = {"pre_tokenizer": cutter, "decoder": byte_level}
    # Added tokens at the end keep their ids outside the model too, which spares the engine a pass over the merges.
    size = len(entries.texts)
    while size > 1 and entries.types[size - 1] in (CONTROL, USER_DEFINED):
        size -= 1
    if size < len(entries.texts):
        with suppress(InputError):  # a merge needs one of them
            shorter = vocab.copy()
            for text in entries.texts[size:]:
                del shorter[text]
            return _on_tokenizers(source, entries, entries.texts, model=model | {"vocab": shorter}, **stages)
    return _on_tokenizers(source, entries, entries.texts, model=model, **stages)


def wordpiece(source: Source, entries: Entries) -> Tokenizer:
    if "unk" not in entries.roles:
        raise entries.metadata.damaged("it names no unknown token")
    texts = [_as_in_vocab_txt(text, kind) for text, kind in zip(entries.texts, entries.types, strict=True)]
    model = {
        "type": "WordPiece",
        "vocab": entries.ids_by_text(texts),
        "unk_token": texts[entries.roles["unk"]],
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    lowercase = entries.flag("normalizer.lowercase", default=True)
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": True,
        "lowercase": lowercase,
        "strip_accents": entries.flag("normalizer.strip_accents", default=lowercase),
    }
    cutter, decoder = {"type": "BertPreTokenizer"}, {"type": "WordPiece", "prefix": "##", "cleanup": True}
    return _on_tokenizers(
        source, entries, texts, model=model, normalizer=normalizer, pre_tokenizer=cutter, decoder=decoder
    )


def sentencepiece_bpe(source: Source, entries: Entries) -> Tokenizer:
    from tokenloupe.engines.sentencepiece_engine import ModelProto, SentencePieceTokenizer

    # Converters spell the word marks of user-defined tokens, such as Gemma's indents, as spaces.
    texts = [text.replace(" ", WORD_MARK) for text in entries.texts]
    entries.ids_by_text(texts)
    types = [CONTROL if kind == UNKNOWN else kind or NORMAL for kind in entries.types]
    types[entries.roles["unk"]] = UNKNOWN  # the engine wants exactly one
    model = ModelProto()
    for text, score, kind in zip(texts, entries.column("scores", 0.0), types, strict=True):
        model.pieces.add(piece=text, score=score, type=kind)
    trainer, normalizer = model.trainer_spec, model.normalizer_spec
    trainer.model_type, trainer.vocab_size, trainer.byte_fallback = trainer.BPE, len(texts), BYTE in types
    for role in entries.roles.keys() & {"unk", "bos", "eos"}:
        setattr(trainer, f"{role}_piece", texts[entries.roles[role]])
        setattr(trainer, f"{role}_id", entries.roles[role])
    normalizer.name, normalizer.remove_extra_whitespaces = "identity", False
    normalizer.add_dummy_prefix = entries.flag("add_space_prefix", default=True)
    built = SentencePieceTokenizer(replace(source, files={source.main: model.SerializeToString()}))
    built.source = source
    return built


def _as_in_vocab_txt(text: str, kind: int) -> str:
    """GGUF marks the tokens that start a word, and BERT those that continue one."""
    if text.startswith(WORD_MARK):
        return text[1:]
    return text if kind in (CONTROL, UNKNOWN, USER_DEFINED) or (text[:1], text[-1:]) == ("[", "]") else f"##{text}"


def _on_tokenizers(source: Source, entries: Entries, texts: list[str], **stages: Any) -> Tokenizer:
    from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer

    as_written = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    added = [
        {"id": token_id, "content": texts[token_id], "special": kind != USER_DEFINED, **as_written}
        for token_id, kind in enumerate(entries.types)
        if kind in (CONTROL, UNKNOWN, USER_DEFINED)
    ]
    return HuggingFaceTokenizer(source, msgspec.json.encode({"version": "1.0", "added_tokens": added, **stages}))


MODELS: dict[str, Callable[[Source, Entries], Tokenizer]] = {
    "gpt2": byte_level_bpe,
    "llama": sentencepiece_bpe,
    "bert": wordpiece,
}
