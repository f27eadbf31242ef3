"""The tokenizer in a GGUF model's metadata, rebuilt on the engine that the model was trained with."""

from dataclasses import replace

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.formats.gguf import metadata
from tokenloupe.formats.gguf.entries import Entries


def recognises(data: bytes) -> bool:
    return data.startswith(metadata.MAGIC)


def build(source: Source) -> Tokenizer:
    from tokenloupe.formats.gguf.models import MODELS

    found = metadata.parse(source.name, source.data)
    model = found.get("tokenizer.ggml.model", str)
    if model in (None, "none", "no_vocab"):
        raise InputError(f"{source.name} holds no tokenizer. Name the main model, or its first part if it is split.")
    if model not in MODELS:
        raise InputError(
            f"{source.name} has a tokenizer of the kind {quoted(model)}; only {', '.join(MODELS)} can be read from "
            "GGUF. Use the original model's tokenizer files."
        )
    entries = Entries(found, model)
    built = MODELS[model](replace(source, embedded_config=entries.config()), entries)
    # The file says these outright, so the engines' guesses from usual names do not apply.
    built.bos_id, built.eos_id = entries.roles.get("bos"), entries.roles.get("eos")
    built.added_before, built.added_after = entries.added("bos"), entries.added("eos")
    return built
