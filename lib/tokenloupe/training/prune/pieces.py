"""A vocabulary as pruning sees it: which tokens may go, and what a text gets in their place."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import AnyStr

from tokenloupe.core.spelling import WORD_MARK


@dataclass
class Pieces:
    removable: set[int]
    # The tokens that spell a token without it, given those that are gone.
    stand_ins: Callable[[int, Collection[int]], Sequence[int]]
    # In a BPE, the tokens that each is merged from. They must stay for as long as it does.
    parts: Mapping[int, Sequence[int]] = field(default_factory=dict)
    # For each token that a text may no longer reach once others go, its characters that have no token of their own.
    stranded: dict[int, set[str]] = field(default_factory=dict)


def last_parts(symbols: list[AnyStr], rank_of: Callable[[AnyStr, AnyStr], float], prefix: AnyStr) -> list[AnyStr]:
    """Merges a token's symbols, and stops before the merge that would make it whole.

    Wherever a text gives the token, it forms by these same merges, since none of them reaches outside it.
    `rank_of` is infinite for a pair that does not merge; a right half loses its `prefix`.
    """
    ranks = list(map(rank_of, symbols, symbols[1:]))
    while len(ranks) > 1 and (best := min(ranks)) < inf:
        place = ranks.index(best)
        del ranks[place]
        symbols[place] = joined = symbols[place] + symbols.pop(place + 1).removeprefix(prefix)
        if place:
            ranks[place - 1] = rank_of(symbols[place - 1], joined)
        if place < len(ranks):
            ranks[place] = rank_of(joined, symbols[place + 1])
    return symbols


class Characters:
    """The tokens that spell a single character: its own, or with byte fallback those of its bytes."""

    def __init__(self, ids: Mapping[str, int], byte_ids: Mapping[int, int]) -> None:
        self._ids, self._byte_ids = ids, byte_ids

    def as_bytes(self, character: str) -> list[int]:
        """Empty if a byte has no token."""
        data = character.encode()
        return [self._byte_ids[byte] for byte in data] if all(byte in self._byte_ids for byte in data) else []

    def can_go(self, character: str) -> bool:
        """A word mark spelled in bytes would not decode as a space, and ASCII is too common to give up."""
        return not character.isascii() and character != WORD_MARK and bool(self.as_bytes(character))

    def stranded(self) -> dict[int, set[str]]:
        """The tokens without which some characters in them would be unknown, with those characters."""
        lacking = {each for each in set("".join(self._ids)) if each not in self._ids and not self.as_bytes(each)}
        return {each: lacking & set(text) for text, each in self._ids.items() if not lacking.isdisjoint(text)}
