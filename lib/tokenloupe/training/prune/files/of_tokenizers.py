"""A tokenizer.json, which is also what vocab.json with merges.txt, and vocab.txt, become."""

from collections.abc import Iterator
from typing import Any

import msgspec

from tokenloupe.core.source import Stated
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.formats.configs.on_tokenizers import class_departure
from tokenloupe.formats.configs.writing import GENERIC_CLASS, whole_tokens
from tokenloupe.formats.tokenizer_json_writer import editable_layout
from tokenloupe.training.prune import models
from tokenloupe.training.prune.files.base import NewIds
from tokenloupe.training.prune.files.configs import model_class, renumbered_configs, stated_settings
from tokenloupe.training.prune.pieces import Pieces


class PrunableJson:
    def __init__(self, tokenizer: HuggingFaceTokenizer) -> None:
        self._tokenizer, self._layout = tokenizer, editable_layout(tokenizer)
        self._model = model = self._layout["model"]
        vocab = model["vocab"]
        self._ids = vocab if isinstance(vocab, dict) else {text: place for place, (text, _) in enumerate(vocab)}
        self._merges = [each.split(" ") if isinstance(each, str) else each for each in model.get("merges") or []]
        self._prefix = model.get("continuing_subword_prefix") or ""

    def pieces(self) -> Pieces:
        model, algorithm = self._model, self._tokenizer.algorithm
        names = {f"<0x{byte:02X}>": byte for byte in range(256)} if model.get("byte_fallback") else {}
        byte_ids = {byte: self._ids[name] for name, byte in names.items() if name in self._ids}
        ids = {text: token_id for text, token_id in self._ids.items() if text not in names}
        if algorithm.endswith("BPE"):
            suffix = model.get("end_of_word_suffix") or ""
            found = models.listed_merges(ids, self._merges, byte_ids, self._prefix, suffix)
        else:
            ids = {text: token_id for text, token_id in ids.items() if text not in self._tokenizer.special_tokens}
            if algorithm.endswith("WordPiece"):
                found = models.wordpiece(ids, self._prefix, whole_tokens(self._tokenizer))
            else:
                scores = {text: float(msgspec.json.encode(score)) for text, score in model["vocab"]}
                found = models.unigram(ids, scores, byte_ids)
        found.removable -= {holder[key] for holder, key in _places_of_ids(self._layout)}
        return found

    def files(self, new_ids: NewIds) -> dict[str, bytes]:
        tokenizer = self._tokenizer
        layout = msgspec.json.decode(msgspec.json.encode(self._layout | {"model": None}))  # a copy
        # The library numbers added tokens itself, whatever the file says.
        tokens = whole_tokens(tokenizer)
        for entry in layout.get("added_tokens") or []:
            entry["id"] = new_ids[tokens[entry["content"]].id]
        for holder, key in _places_of_ids(layout):
            holder[key] = new_ids[holder[key]]
        layout["model"] = self._smaller_model(new_ids)
        # The generic class takes the file as it is, where the model's own would give other ids.
        departs = class_departure(tokenizer.source, tokenizer.stages["normalizer"], tokenizer.stages["pre_tokenizer"])
        named = None if departs else model_class(tokenizer)
        settings: dict[str, Any] = {"tokenizer_class": named or GENERIC_CLASS}
        if tokenizer.source.stated != Stated():
            settings |= stated_settings(tokenizer, new_ids, tokenizer.source.stated)
        return {"tokenizer.json": msgspec.json.encode(layout), **renumbered_configs(tokenizer, new_ids, settings)}

    def _smaller_model(self, new_ids: NewIds) -> dict[str, Any]:
        model = dict(self._model)
        if isinstance(model["vocab"], list):
            model["vocab"] = [entry for token_id, entry in enumerate(model["vocab"]) if token_id in new_ids]
            if model.get("unk_id") is not None:
                model["unk_id"] = new_ids[model["unk_id"]]
            return model
        model["vocab"] = kept = {text: new_ids[token_id] for text, token_id in self._ids.items() if token_id in new_ids}
        if self._merges:
            model["merges"] = [
                written
                for written, (left, right) in zip(model["merges"], self._merges, strict=True)
                if left in kept and right in kept and left + right[len(self._prefix) :] in kept
            ]
        return model


def _places_of_ids(layout: dict[str, Any]) -> Iterator[tuple[Any, Any]]:
    """Where its padding and post-processor hold an id: each list or object, with the key in it."""
    if layout.get("padding"):
        yield layout["padding"], "pad_id"
    steps = [layout.get("post_processor") or {}]
    for step in steps:
        steps += step.get("processors", [])
        yield from ((step[role], 1) for role in ("cls", "sep") if role in step)
        for token in step.get("special_tokens", {}).values():
            yield from ((token["ids"], place) for place in range(len(token["ids"])))
