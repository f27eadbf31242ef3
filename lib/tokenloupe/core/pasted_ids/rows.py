"""What is found in a paste, and how a list's name tells whether it holds ids."""

import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from tokenloupe.core.id_lists import MASKED

_NOT_IDS = re.compile(
    r"""(?:^|[_.])(?:masks?|shapes?|sizes?|dims|steps?|iter|iteration|epochs?|loss|losses|lens?|lengths?|offsets?
        |mapping|logits|scores|logprobs|probs|time|timestamp|rank|pid|count|positions?|lr|seed|elapsed)$
      | (?:type|position|word|segment|sequence|device|gpu|request|sample|doc|document|row)_ids?$
      | ^(?:n|num|max|total|stop|eos|bos|pad|bad_words|suppress)_""",
    re.VERBOSE,
)


class Likelihood(IntEnum):
    """How surely a name stands for token ids. Only the likeliest lists of a paste are read."""

    NEVER = 0
    UNKNOWN = 1
    LABELS = 2
    IDS = 3


def likelihood(name: str) -> Likelihood:
    """Of a name such as `input_ids` or `attention_mask`."""
    name = name.lower()
    if _NOT_IDS.search(name):
        return Likelihood.NEVER
    if re.search(r"(?:^|[_.])(?:ids|tokens|token_?ids?)$", name):
        return Likelihood.IDS
    return Likelihood.LABELS if re.search(r"(?:^|[_.])labels?$", name) else Likelihood.UNKNOWN


class IdRow(NamedTuple):
    """One sequence, in which MASKED may stand for an id."""

    ids: list[int]
    name: str = ""  # what the paste calls it

    @property
    def masked(self) -> int:
        return self.ids.count(MASKED)


@dataclass
class PastedIds:
    """The rows of a paste, and what a reader should know of how they were found."""

    rows: list[IdRow] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def pass_over(self, text: str) -> None:
        """Records a piece that was not read, unless it is only punctuation."""
        if re.search(r"\w", text):
            self.passed_over.append(" ".join(text.split()).strip(" ,;'\"{}"))
