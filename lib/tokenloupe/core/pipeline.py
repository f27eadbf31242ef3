"""The forms in which a tokenizer tells how it works, whatever its engine."""

import hashlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

import msgspec


class PipelineSummary(NamedTuple):
    """Each stage in a line, or empty if there is no such stage."""

    normalizer: str
    splitting: str
    ranking: str


def digest(value: object) -> str:
    """Stands in a summary for a table that is too long to show."""
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:8]


class MergeRules(NamedTuple):
    """A BPE's merges as one table of ids."""

    merges: dict[tuple[int, int], tuple[int, int]]  # (left, right) to (rank, merged id); the lowest rank goes first
    takes_words_whole: bool  # a word that is in the vocabulary is one token, whatever the merges would do


class Merging(NamedTuple):
    """What it takes to replay the merges that form one token."""

    symbols: list[str]  # where merging starts
    join: Callable[[str, str], tuple[int | None, str]]  # two neighbours' rank, None if they do not merge, and result
    show: Callable[[str], str]


class AddedToken(NamedTuple):
    """A token that is matched whole, and whether it takes in the whitespace beside it."""

    id: int
    takes_space_before: bool = False
    takes_space_after: bool = False
    is_whole_word: bool = False  # it is not matched beside a letter or a digit
    normalized: bool = False  # it is matched in the normalized text, after the others
    special: bool = False  # a control token, which is matched only with `parse_special`


class FindTokens(NamedTuple):
    """A step that takes these tokens out of the text. Later steps do not touch them."""

    tokens: Mapping[str, AddedToken]


class MatchPattern(NamedTuple):
    """A step that makes a word of each match of a regex."""

    pattern: str
    keeps_gaps: bool = False  # what lies between matches is a word too, instead of being dropped
    adds_space: bool = False  # before a text that does not start with one


# Any other step is a function from a text to its parts.
WordStep = FindTokens | MatchPattern | Callable[[str], list[str]]
