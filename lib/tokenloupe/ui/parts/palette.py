"""A tokenizer keeps one colour everywhere."""

from typing import NamedTuple

from tokenloupe.core.chart_style import COLOURS as COLOURS
from tokenloupe.core.tokenizer import Tokenizer

MOST = len(COLOURS)


class Chosen(NamedTuple):
    """A tokenizer that the user has chosen, with its colour."""

    spec: str
    tokenizer: Tokenizer
    colour: str
