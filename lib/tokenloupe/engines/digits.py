"""SmolLM's pipeline, which cuts off each digit before GPT-2's split, on an engine that knows only that split.

Where no token joins a digit to anything, the two differ only beside the few digits at which `around_digits` cuts.
"""

import re
from collections.abc import Iterable
from typing import Any

import regex

_CUT = regex.compile(r"(\p{N}(?<=\s\s.|[^0-9]))")  # after spaces, the split would give the last one to the digit
_SPACE_OR_NUMBER = regex.compile(r"[\s\p{N}]")
_ASCII = bytes(range(128))
_CLASSES = bytes(ord("0" if chr(byte) in "0123456789" else " " if chr(byte).isspace() else "x") for byte in _ASCII)
_CLASSES += b"x" * 128
_DIGIT_AFTER_SPACES = re.compile(b"0(?<=  0)")  # in classes. Digits are rarer than spaces, so it seeks those
_DIGIT = re.compile(rb"[0-9]")


def only_cuts_digits(steps: list[dict[str, Any]], tokens: Iterable[bytes]) -> bool:
    """Whether a pre-tokenizer's steps, and the tokens that merges make, are of that kind."""
    if [step["type"] for step in steps] != ["Digits", "ByteLevel"]:
        return False
    digits, split = steps
    is_plain = digits.get("individual_digits") and split.get("use_regex", True) and not split.get("add_prefix_space")
    return bool(is_plain) and not any(len(token) > 1 and _DIGIT.search(token) for token in tokens)


def may_differ(text: str) -> bool:
    """False if no digit follows two spaces, and all are ASCII. This takes a fraction of a pattern's time."""
    data = text.encode(errors="replace")
    if _DIGIT_AFTER_SPACES.search(data.translate(_CLASSES)):
        return True
    if len(data) == len(text):
        return False
    # Unless told not to, `regex` gives up the GIL for each search, and then waits far longer to get it back.
    return bool(_SPACE_OR_NUMBER.search(data.translate(None, _ASCII).decode(), concurrent=False))


def around_digits(text: str) -> list[str]:
    """Pieces that GPT-2's split alone encodes as the whole pipeline does."""
    return _CUT.split(text, concurrent=False) if may_differ(text) else [text]
