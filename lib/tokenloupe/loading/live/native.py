"""The objects of the three engines' own libraries."""

import hashlib
from typing import Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source, Stated
from tokenloupe.core.tokenizer import engine_errors
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.formats import rank_file
from tokenloupe.loading.live.snapshot import Snapshot, config_file, refusal


def of_tiktoken(live: Any) -> Snapshot:
    # tiktoken's own guide to extending an encoding reads these three attributes.
    ranks, pattern, special = rank_file.to_bytes(live._mergeable_ranks), live._pat_str, dict(live._special_tokens)
    files = {"ranks.tiktoken": ranks} | config_file(Stated(pattern=pattern, special_tokens=special))
    own = (hashlib.sha256(ranks).hexdigest(), pattern, special)
    published = [
        name for name, each in ENCODINGS.items() if (each.sha256, PATTERNS[each.pattern], each.special_tokens) == own
    ]
    source = Source(live.name, "ranks.tiktoken", files, {"encoding": published[0]} if published else {})
    return Snapshot(source, lambda text: live.encode(text, allowed_special="all"))


def of_sentencepiece(live: Any) -> Snapshot:
    name = type(live).__name__
    model = sentencepiece_model(name, live)
    with engine_errors(f"{name} cannot encode"):
        added = live.encode("", out_type=int)
    switches = {"add_bos_token": live.bos_id() in added, "add_eos_token": live.eos_id() in added}
    source = Source(name, "tokenizer.model", {"tokenizer.model": model} | config_file(Stated(), switches))
    return Snapshot(source, lambda text: live.encode(text, out_type=int), parses_special=False)


def sentencepiece_model(name: str, processor: Any) -> bytes:
    if processor._enable_sampling:
        raise refusal(name, "it samples its ids at random", "Make it with enable_sampling=False")
    model: bytes = processor.serialized_model_proto()
    if not model:
        raise InputError(f"This {name} has no model yet. Make it with model_file=PATH.")
    return model


def of_tokenizers(live: Any, name: str = "") -> Snapshot:
    name = name or f"tokenizers.{type(live.model).__name__}"
    definition, twin = copy_of_tokenizers(name, live)
    source = Source(name, "tokenizer.json", {"tokenizer.json": definition} | config_file(Stated(exact_scores=True)))
    return Snapshot(source, lambda text: twin.encode(text).ids, added_tokens=added_texts(twin))


def of_tokenizers_wrapper(live: Any) -> Snapshot:
    name = type(live).__name__
    if not type(live).encode.__module__.startswith("tokenizers."):
        raise refusal(name, "it has an `encode` of its own, in Python")
    return of_tokenizers(live._tokenizer, name)


def copy_of_tokenizers(name: str, live: Any) -> tuple[bytes, Any]:
    """Its tokenizer.json without padding or truncation, and the library's object for that."""
    import tokenizers

    from tokenloupe.engines.huggingface.layout import restore_scores

    if getattr(live.model, "dropout", None):
        raise refusal(name, "its BPE dropout makes them random", "Set the model's dropout to None")
    if getattr(live.model, "alpha", None):
        raise refusal(name, "it samples its ids at random", "Set the model's alpha to None")
    try:
        written = live.to_str()
    except Exception as error:  # the library raises nothing narrower
        raise refusal(name, f"a part of it is Python code, which no file can hold ({error})") from None
    layout = msgspec.json.decode(written) | {"padding": None, "truncation": None}
    definition = msgspec.json.encode(layout)
    with engine_errors(f"{name} cannot be read back by its own library"):
        twin = tokenizers.Tokenizer.from_buffer(definition)
        restore_scores(twin, definition)
    # Reading numbers the added tokens anew, which moves them if the model was changed after they were added.
    again = msgspec.json.decode(twin.to_str())
    for part, own, copied in [
        ("added tokens", layout["added_tokens"], again["added_tokens"]),
        ("vocabulary", layout["model"]["vocab"], again["model"]["vocab"]),
    ]:
        if own != copied:
            raise refusal(name, f"its own library changes its {part} when it is saved and read back")
    return definition, twin


def added_texts(library: Any) -> list[str]:
    return [token.content for _, token in sorted(library.get_added_tokens_decoder().items())]
