"""GGUF's `llama` and `t5` kinds, each written out as a SentencePiece model."""

from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.source import Source
from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.sentencepiece_engine import ModelProto, SentencePieceTokenizer
from tokenloupe.formats.gguf.entries import BYTE, CONTROL, NORMAL, UNKNOWN, Entries
from tokenloupe.formats.gguf.stripping import stripping


def build(source: Source, entries: Entries, *, unigram: bool) -> Tokenizer:
    """A unigram, or else a BPE that merges by score."""
    # Converters spell the word marks of user-defined tokens, such as Gemma's indents, as spaces.
    texts = [text.replace(" ", WORD_MARK) for text in entries.texts]
    entries.ids_by_text(texts)
    types = [CONTROL if kind == UNKNOWN else kind or NORMAL for kind in entries.types]
    strips = stripping(source, entries)
    # Phi-3 files leave `</s>` user-defined, and llama.cpp makes it a control token.
    if "</s>" in strips.right:
        types[texts.index("</s>")] = CONTROL
    types[entries.unknown_id] = UNKNOWN  # the engine wants exactly one
    model = ModelProto()
    for text, score, kind in zip(texts, entries.scores(), types, strict=True):
        model.pieces.add(piece=text, score=score, type=kind)
    trainer, normalizer = model.trainer_spec, model.normalizer_spec
    trainer.model_type = trainer.UNIGRAM if unigram else trainer.BPE
    trainer.vocab_size, trainer.byte_fallback = len(texts), BYTE in types
    for role in entries.roles.keys() & {"unk", "bos", "eos"}:
        setattr(trainer, f"{role}_piece", texts[entries.roles[role]])
        setattr(trainer, f"{role}_id", entries.roles[role])
    normalizer.name = "identity"
    normalizer.add_dummy_prefix = entries.flag("add_space_prefix", default=not unigram)
    normalizer.remove_extra_whitespaces = unigram and entries.flag("remove_extra_whitespaces", default=False)
    if unigram and (rules := entries.metadata.array("tokenizer.ggml.precompiled_charsmap", int)):
        normalizer.name = "precompiled"
        normalizer.precompiled_charsmap = bytes([byte & 0xFF for byte in rules])  # they may be signed
    _warn_of_settings(entries, unigram=unigram)
    built = SentencePieceTokenizer(source, model)
    stripping_tokens = {
        text: AddedToken(token_id, takes_space_before=text in strips.left, takes_space_after=text in strips.right)
        for token_id in entries.found_whole()
        if (text := texts[token_id]) in strips.left or text in strips.right
    }
    if stripping_tokens:
        built.add_tokens(stripping_tokens)
    return built


def _warn_of_settings(entries: Entries, *, unigram: bool) -> None:
    """Those that SentencePiece has no switch for."""
    if unigram and entries.flag("normalizer.nfc", default=False):
        entries.warnings.append(
            "It sets tokenizer.ggml.normalizer.nfc, which is not applied here, so text with decomposed accents "
            "may get other ids than the model's. Normalize the text to NFC, or use the original model's tokenizer.json."
        )
    if entries.metadata.get("tokenizer.ggml.metaspace.prepend_scheme", str) == "first":
        entries.warnings.append(
            "It wants a word mark only at the start of a text (tokenizer.ggml.metaspace.prepend_scheme), which "
            "is not applied here, so ids after a special token may differ. Use the original model's tokenizer.json."
        )
