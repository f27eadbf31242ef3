"""What is taken from a live tokenizer object."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import STATED_KEY, Source, Stated


@dataclass(frozen=True)
class Snapshot:
    """A live tokenizer as files, with its own `encode` to check the copy against."""

    source: Source
    encode: Callable[[str], Sequence[int]]  # the object's own ids, with what it adds, and neither cut nor padded
    parses_special: bool = True  # whether `encode` finds special tokens in a text
    added_tokens: Sequence[str] = ()


def config_file(stated: Stated, usual: Mapping[str, object] | None = None) -> dict[str, bytes]:
    """A tokenizer_config.json with transformers' `usual` keys, and ours."""
    config = {**(usual or {}), STATED_KEY: stated}
    return {"tokenizer_config.json": msgspec.json.format(msgspec.json.encode(config))}


def refusal(name: str, why: str, advice: str = "") -> InputError:
    """The error for an object whose ids we cannot reproduce."""
    advice = advice or "Give a tokenizer file instead, or compare with it as a function, in `agree`"
    return InputError(f"{name} cannot be loaded with exactly its own ids: {why}. {advice}.")
