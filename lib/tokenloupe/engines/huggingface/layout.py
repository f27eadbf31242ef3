"""Reading and rewriting the JSON of a tokenizer.json, before the library sees it."""

import secrets
from collections.abc import Iterator
from typing import Any

import msgspec
import tokenizers

# Put before a control token's name in the private copy that encodes plain text. Turning the library's
# `encode_special_tokens` on is not enough: a unigram model still finds `</s>` in its own vocabulary.
DISGUISE = secrets.token_hex(12)
# Scores keep their digits as written, so that the copy breaks ties exactly as the original does.
_EXACT_JSON = msgspec.json.Decoder(float_hook=msgspec.Raw)
_MEMBERS = msgspec.json.Decoder(dict[str, msgspec.Raw])


def steps(stage: dict[str, Any] | None) -> Iterator[dict[str, Any]]:
    """The steps of a normalizer, pre-tokenizer or decoder, with sequences flattened."""
    if stage and stage.get("type") == "Sequence":
        for inner in stage.get("normalizers") or stage.get("pretokenizers") or stage.get("decoders") or []:
            yield from steps(inner)
    elif stage:
        yield stage


def restore_scores(library: Any, definition: bytes) -> None:
    """The library can read a unigram score one bit off, which breaks a tie unlike the object that wrote the file."""
    if isinstance(library.model, tokenizers.models.Unigram):
        model = msgspec.json.decode(_MEMBERS.decode(definition)["model"])
        entries = [(piece, score) for piece, score in model["vocab"]]
        library.model = tokenizers.models.Unigram(entries, model.get("unk_id"), bool(model.get("byte_fallback")))


def read_layout(definition: bytes) -> dict[str, Any]:
    """The merges are left unparsed: they are most of the file, and only the library needs them."""
    stages = _MEMBERS.decode(definition)
    model = _MEMBERS.decode(stages.pop("model"))
    layout = {name: _EXACT_JSON.decode(value) for name, value in stages.items()}
    layout["model"] = {name: value if name == "merges" else _EXACT_JSON.decode(value) for name, value in model.items()}
    return layout


def disguise(layout: dict[str, Any], special: set[str]) -> set[str]:
    """Rename the control tokens, in place, so that no text can spell them. Gives those that merges could name."""

    def renamed(text: str) -> str:
        return DISGUISE + text if text in special else text

    for token in layout.get("added_tokens") or []:
        if token["content"] in special:
            token.update(content=renamed(token["content"]), normalized=False)
    model = layout["model"]
    if model.get("unk_token"):
        model["unk_token"] = renamed(model["unk_token"])
    if isinstance(model["vocab"], list):
        for entry in model["vocab"]:
            if entry[0] in special:
                entry[0] = renamed(entry[0])
        return set()
    in_model = {text for text in special if text in model["vocab"]}
    for text in in_model:
        model["vocab"][renamed(text)] = model["vocab"].pop(text)
    return in_model


def drop_merges(model: dict[str, Any], texts: set[str]) -> None:
    """Those that take or make one of these."""
    prefix = model.get("continuing_subword_prefix") or ""
    merges = msgspec.json.decode(model.get("merges", b"[]"))
    pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in merges)
    model["merges"] = [
        (left, right) for left, right in pairs if texts.isdisjoint((left, right, left + right.removeprefix(prefix)))
    ]
