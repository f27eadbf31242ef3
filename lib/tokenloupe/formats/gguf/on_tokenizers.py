"""GGUF's BPEs with merges and its WordPiece, each written out as a tokenizer.json."""

from contextlib import suppress
from typing import Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.formats.gguf.entries import CONTROL, NORMAL, UNKNOWN, USER_DEFINED, Entries
from tokenloupe.formats.gguf.patterns import GPT2
from tokenloupe.formats.gguf.pre_tokenizers import Alphabet, pre_tokenizer_name
from tokenloupe.formats.gguf.stripping import stripping

Step = dict[str, Any]
_TRAINED_WITH_NFC = ("qwen2", "qwen35", "deepseek-r1-qwen")


def bpe(source: Source, entries: Entries) -> Tokenizer:
    """Of bytes as GPT-2's, or of characters as Gemma 4's."""
    family = entries.pre_tokenizer
    if "tokenizer.ggml.merges" not in entries.metadata.values:
        raise entries.metadata.damaged("tokenizer.ggml.merges is missing")
    if family.is_doubtful:
        entries.warnings.append(
            f"It is split by llama.cpp's rules for {quoted(pre_tokenizer_name(entries.metadata))}, which "
            "may differ from the model's own. For exact ids, use the original model's tokenizer.json."
        )
    if pre_tokenizer_name(entries.metadata) in _TRAINED_WITH_NFC:
        entries.warnings.append(
            "Qwen's models compose accents (NFC), which GGUF does not record, so text with decomposed accents gets "
            "llama.cpp's ids and not the model's. Normalize the text to NFC, or use the model's tokenizer.json."
        )
    vocab = entries.ids_by_text(entries.texts)
    model = {
        "type": "BPE",
        "ignore_merges": family.takes_words_whole,
        "vocab": vocab,
        "merges": entries.metadata.array("tokenizer.ggml.merges", str),
    }
    if family.alphabet is not Alphabet.BYTES:
        model["byte_fallback"] = family.alphabet is not Alphabet.CHARACTERS
        model["unk_token"] = entries.texts[entries.roles["unk"]] if "unk" in entries.roles else None
        return _built(source, entries, entries.texts, model=model, **_character_stages(entries))

    stages = _byte_stages(entries)
    # Added tokens at the end keep their ids outside the model too, which spares the engine a pass over the merges.
    size = len(entries.texts)
    while size > 1 and entries.types[size - 1] in (CONTROL, USER_DEFINED):
        size -= 1
    if size < len(entries.texts):
        with suppress(InputError):  # a merge needs one of them
            shorter = vocab.copy()
            for text in entries.texts[size:]:
                del shorter[text]
            return _built(source, entries, entries.texts, model=model | {"vocab": shorter}, **stages)
    return _built(source, entries, entries.texts, model=model, **stages)


def wordpiece(source: Source, entries: Entries) -> Tokenizer:
    texts = [_as_in_vocab_txt(text, kind) for text, kind in zip(entries.texts, entries.types, strict=True)]
    model = {
        "type": "WordPiece",
        "vocab": entries.ids_by_text(texts),
        "unk_token": texts[entries.unknown_id],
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
    return _built(source, entries, texts, model=model, normalizer=normalizer, pre_tokenizer=cutter, decoder=decoder)


def _byte_stages(entries: Entries) -> dict[str, Step | None]:
    patterns = entries.pre_tokenizer.patterns
    ends_as_gpt2 = patterns[-1] == GPT2  # the byte-level step has that pattern built in
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": ends_as_gpt2}
    cutters = [*_splits(patterns[:-1] if ends_as_gpt2 else patterns), byte_level]
    return {
        "normalizer": _in_turn("normalizers", _replacements(entries)),
        "pre_tokenizer": _in_turn("pretokenizers", cutters),
        "decoder": byte_level,
    }


def _character_stages(entries: Entries) -> dict[str, Step | None]:
    family = entries.pre_tokenizer
    normalizers, cutters = _replacements(entries), _splits(family.patterns)
    if family.alphabet is Alphabet.CHARACTERS:
        if family.lowercases or entries.flag("normalizer.lowercase", default=False):
            normalizers.append({"type": "Lowercase"})
        decoders: list[Step] = [{"type": "Fuse"}] if cutters else []
        cutters = cutters or [{"type": "WhitespaceSplit"}]
    else:
        normalizers.append({"type": "Replace", "pattern": {"String": " "}, "content": WORD_MARK})
        unmark = {"type": "Replace", "pattern": {"String": WORD_MARK}, "content": " "}
        decoders = [unmark, {"type": "ByteFallback"}, {"type": "Fuse"}]
        by_word = family.alphabet is Alphabet.MARKED_WORDS
        scheme = "always" if by_word else entries.metadata.get("tokenizer.ggml.metaspace.prepend_scheme", str)
        if scheme not in (None, "never", "first", "always"):
            raise entries.metadata.damaged(f"there is no metaspace.prepend_scheme {quoted(scheme)}")
        if scheme in ("first", "always"):
            cutters.append({"type": "Metaspace", "replacement": WORD_MARK, "prepend_scheme": scheme, "split": by_word})
            decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
        if by_word:
            _take_newlines_whole(entries)
    return {
        "normalizer": _in_turn("normalizers", normalizers),
        "pre_tokenizer": _in_turn("pretokenizers", cutters),
        "decoder": _in_turn("decoders", decoders),
    }


def _take_newlines_whole(entries: Entries) -> None:
    """So that no word mark goes before a run of newlines, and one goes after it."""
    for token_id, text in enumerate(entries.texts):
        if entries.types[token_id] == NORMAL and not text.strip("\n"):
            entries.types[token_id] = USER_DEFINED


def _splits(patterns: tuple[str, ...]) -> list[Step]:
    return [{"type": "Split", "pattern": {"Regex": each}, "behavior": "Isolated", "invert": False} for each in patterns]


def _replacements(entries: Entries) -> list[Step]:
    pairs = entries.pre_tokenizer.replacements
    return [{"type": "Replace", "pattern": {"Regex": pattern}, "content": content} for pattern, content in pairs]


def _in_turn(key: str, steps: list[Step]) -> Step | None:
    if len(steps) > 1:
        return {"type": "Sequence", key: steps}
    return steps[0] if steps else None


def _as_in_vocab_txt(text: str, kind: int) -> str:
    """GGUF marks the tokens that start a word, and BERT those that continue one."""
    if text.startswith(WORD_MARK):
        return text[1:]
    return text if kind in (CONTROL, UNKNOWN, USER_DEFINED) or (text[:1], text[-1:]) == ("[", "]") else f"##{text}"


def _built(source: Source, entries: Entries, texts: list[str], **stages: Step | None) -> Tokenizer:
    strips = stripping(source, entries)
    added = [
        {
            "id": token_id,
            "content": texts[token_id],
            "special": kind != USER_DEFINED,
            "single_word": False,
            "lstrip": texts[token_id] in strips.left,
            "rstrip": texts[token_id] in strips.right,
            "normalized": False,
        }
        for token_id, kind in entries.found_whole().items()
    ]
    return HuggingFaceTokenizer(source, msgspec.json.encode({"version": "1.0", "added_tokens": added, **stages}))
