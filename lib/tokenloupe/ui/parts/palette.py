"""A tokenizer keeps one colour everywhere."""

from typing import NamedTuple

from tokenloupe.core.tokenizer import Tokenizer

# Each reads well on both themes.
COLOURS = ("#4c86f0", "#ec8a1e", "#1fae7f", "#e0559a", "#9570f0", "#17a9c9", "#b0a017", "#b9765a")

MOST = len(COLOURS)


class Chosen(NamedTuple):
    """A tokenizer that the user has chosen, with its colour."""

    spec: str
    tokenizer: Tokenizer
    colour: str
