"""The tokenizer in a GGUF model's metadata, rebuilt on the engine that the model was trained with."""

from dataclasses import replace

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import STRIPS_KEY, Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.formats.gguf import metadata
from tokenloupe.formats.gguf.entries import Entries
from tokenloupe.formats.gguf.stripping import stripping

KINDS = ("gpt2", "gemma4", "whitespace", "llama", "t5", "bert")


def recognises(data: bytes) -> bool:
    return data.startswith(metadata.MAGIC)


def build(source: Source) -> Tokenizer:
    found = metadata.parse(source.name, source.data)
    model = found.get("tokenizer.ggml.model", str)
    if model in (None, "none", "no_vocab"):
        raise InputError(f"{source.name} holds no tokenizer. Name the main model, or its first part if it is split.")
    if model not in KINDS:
        raise InputError(
            f"{source.name} has a tokenizer of the kind {quoted(model)}; only {', '.join(KINDS)} can be read from "
            "GGUF. Use the original model's tokenizer files."
        )
    entries = Entries(found, model)
    config = entries.config()
    if any(stripping(source, entries)):
        config[STRIPS_KEY] = True
    built = _on_its_engine(model, replace(source, embedded_config=config), entries)
    # The file says these outright, so the engines' guesses from usual names do not apply.
    built.bos_id, built.eos_id = entries.roles.get("bos"), entries.roles.get("eos")
    built.added_before, built.added_after = entries.added("bos"), entries.added("eos")
    built.warnings += entries.warnings
    return built


def _on_its_engine(kind: str, source: Source, entries: Entries) -> Tokenizer:
    if kind in ("llama", "t5"):
        from tokenloupe.formats.gguf import on_sentencepiece

        return on_sentencepiece.build(source, entries, unigram=kind == "t5")
    from tokenloupe.formats.gguf import on_tokenizers

    return on_tokenizers.wordpiece(source, entries) if kind == "bert" else on_tokenizers.bpe(source, entries)
