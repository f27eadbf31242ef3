"""SmolLM's pipeline, which cuts off each digit before GPT-2's split, on an engine that knows only that split.

Where no token joins a digit to anything, the two differ only beside the few digits at which `around_digits` cuts.
"""

import re
from collections.abc import Iterable
from typing import Any

import regex

_AFTER_SPACES = re.compile(r"([0-9](?<=\s\s.))")  # the split would give the last space to the digit
_AFTER_SPACES_OR_UNUSUAL = regex.compile(r"(\p{N}(?<=\s\s.|[^0-9]))")
_DIGIT = re.compile(rb"[0-9]")


def only_cuts_digits(steps: list[dict[str, Any]], tokens: Iterable[bytes]) -> bool:
    """Whether a pre-tokenizer's steps, and the tokens that merges make, are of that kind."""
    if [step["type"] for step in steps] != ["Digits", "ByteLevel"]:
        return False
    digits, split = steps
    is_plain = digits.get("individual_digits") and split.get("use_regex", True) and not split.get("add_prefix_space")
    return bool(is_plain) and not any(len(token) > 1 and _DIGIT.search(token) for token in tokens)


def around_digits(text: str) -> list[str]:
    """Pieces that GPT-2's split alone encodes as the whole pipeline does."""
    return (_AFTER_SPACES if text.isascii() else _AFTER_SPACES_OR_UNUSUAL).split(text)
