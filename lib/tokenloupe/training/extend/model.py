"""What extending needs of a base: its words, their pieces, and its files with more tokens in them."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import regex

from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.training.extend.learning import LearnedPiece

_LONGEST_MARKED_PIECE = 16  # characters, as in SentencePiece's own trainer
_MARKED_WORD = regex.compile(f"{WORD_MARK}*[^{WORD_MARK}]+|{WORD_MARK}+")
_ONE_KIND = regex.compile(rf"{WORD_MARK}?(?:[\p{{L}}\p{{M}}\u200c\u200d]+|(\p{{N}}+)|[^\p{{L}}\p{{N}}\s{WORD_MARK}]+)")


class OwnToken(NamedTuple):
    """A word or special token that the user gave, and that is matched whole."""

    text: str
    special: bool


class BaseModel(ABC):
    """The step of a tokenizer that turns one word into tokens. Words and pieces are spelled as in its file."""

    ids: Mapping[str, int]  # of every spelling that is taken
    is_byte_level = False
    marks_words = False  # with SentencePiece's word mark
    has_byte_fallback = False

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    @abstractmethod
    def count_words(self, texts: Iterable[str]) -> Counter[str]:
        """The texts normalized and cut, so that no token crosses from one word to the next."""

    @abstractmethod
    def tokenize(self, word: str) -> list[str]:
        """The pieces of a word whose every character is known."""

    @abstractmethod
    def files(self, pieces: Sequence[LearnedPiece], own: Sequence[OwnToken], total_uses: int) -> dict[str, bytes]:
        """The tokenizer with these after its highest id, the main file first. `total_uses` counts the text's tokens."""

    def needs_merges(self, word: str) -> bool:
        """Whether a word of the user's has to be built by merges, since it cannot be matched whole."""
        return False

    def symbols(self, word: str) -> list[str]:
        """Its pieces, where a character that the base lacks stands for itself."""
        if all(map(self.ids.__contains__, word)):
            return self.tokenize(word)
        found: list[str] = []
        for is_known, run in groupby(word, self.ids.__contains__):
            text = "".join(run)
            found += self.tokenize(text) if is_known else text
        return found

    def reaches(self, spelling: str) -> bool:
        return self.symbols(spelling) == [spelling] and spelling in self.ids

    def base_ids(self, spelling: str) -> list[int]:
        """The ids that stand for this piece today."""
        found: list[int] = []
        for symbol in self.symbols(spelling):
            if symbol in self.ids:
                found.append(self.ids[symbol])
            elif self.has_byte_fallback:
                found += [self.ids[f"<0x{byte:02X}>"] for byte in symbol.encode()]
            elif (unknown := self.tokenizer.unknown_id) is not None and found[-1:] != [unknown]:
                found.append(unknown)
        return found

    def character_worth(self, character: str, uses: int) -> float:
        """The tokens that it saves as a piece. One that would be lost otherwise comes before all else."""
        if self.is_byte_level:
            return 0  # a missing byte has no ids to start an embedding from
        return uses * (len(character.encode()) - 1) if self.has_byte_fallback else float("inf")

    def join(self, left: str, right: str) -> str | None:
        """Their spelling as one token, or None if the base's kind of vocabulary has no such tokens."""
        joined = left + right
        if not self.marks_words:
            return joined
        # Here no pattern cuts the text first, so the rules of SentencePiece's trainer keep letters from punctuation.
        match = _ONE_KIND.fullmatch(joined) if len(joined) <= _LONGEST_MARKED_PIECE else None
        return joined if match and (not match[1] or self._joins_digits()) else None

    def _joins_digits(self) -> bool:
        return "10" in self.ids or f"{WORD_MARK}10" in self.ids


def marked_words(text: str) -> list[str]:
    """A normalized text, cut before each run of word marks."""
    return _MARKED_WORD.findall(text)
