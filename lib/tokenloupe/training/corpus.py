"""The sample as trainers take it, and what they give back."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tokenloupe.core.errors import InputError
from tokenloupe.training.boundaries import Cutter


@dataclass
class Trained:
    """The files that a trainer made, and its notes for the user."""

    files: dict[str, bytes]  # the main one first
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TrainingText:
    """The texts to learn from, and how to cut them into pieces."""

    texts: Sequence[str]
    cut: Cutter

    def pieces(self, special_tokens: Sequence[str]) -> Iterator[list[str]]:
        """Each stretch of text as its pieces. Special tokens' spellings are left out: they are not text to learn."""
        special = re.compile("|".join(map(re.escape, sorted(special_tokens, key=len, reverse=True))))
        blank = True
        for text in self.texts:
            spelled = any(token in text for token in special_tokens)
            for pieces in map(self.cut, filter(None, special.split(text) if spelled else [text])):
                blank = blank and not any(map(str.strip, pieces))
                yield pieces
        if blank:
            raise InputError("There is no text to train on: the documents hold only delimiters and special tokens.")

    def unused_character(self, codes: Iterable[int]) -> str:
        """One that the sample lacks, to mark cuts with."""
        for candidate in map(chr, codes):
            if not any(candidate in text for text in self.texts):
                return candidate
        raise InputError("The corpus uses every character that could mark a boundary for the trainer.")
