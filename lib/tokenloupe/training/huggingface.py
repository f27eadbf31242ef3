"""What the models that tokenizers trains have in common: normalizers, and the files that transformers reads."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from tokenizers import normalizers

from tokenloupe.core.source import OTHER_ROLES
from tokenloupe.training.options import TrainOptions


def normalizer(options: TrainOptions, *first: Any) -> Any:
    """The Unicode form, then the steps in `first`, then lower-casing; None if there is no step."""
    forms: dict[str | None, list[Any]] = {"nfc": [normalizers.NFC()], "nfkc": [normalizers.NFKC()]}
    steps = [*forms.get(options.normalization, []), *first, *([normalizers.Lowercase()] if options.lowercase else [])]
    return normalizers.Sequence(steps) if len(steps) > 1 else next(iter(steps), None)


def with_unknown(special_tokens: Sequence[str]) -> tuple[list[str], str]:
    """The special tokens with one for unknown text among them, and that one."""
    unknown = next((text for text in special_tokens if text in OTHER_ROLES["unk"]), None)
    return (list(special_tokens), unknown) if unknown else (["[UNK]", *special_tokens], "[UNK]")


def train_on(library: Any, texts: Iterable[str], trainer: Any) -> dict[str, Any]:
    """The trained model, as it stands in a tokenizer.json."""
    # Listed first, because the library would swallow the type of an error from the user's callback.
    library.train_from_iterator(list(texts), trainer)
    model: dict[str, Any] = json.loads(library.to_str())["model"]
    return model
