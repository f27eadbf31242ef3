"""Continued BPE: start from the base's own tokens, and go on joining the commonest pair of neighbours.

No library's trainer starts from words that are already in pieces, so this one is ours.
"""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

Pair = tuple[str, str]
_NOWHERE = -1


class LearnedPiece(NamedTuple):
    """A new entry of the model's vocabulary, in the spelling of its file."""

    spelling: str
    parts: tuple[str, ...]  # the two that it joins; none for a character that the base lacks
    uses: int  # in the text, when it was learned


class Pairs:
    """Counted words as linked lists of symbols. A merge visits only the places of its own pair."""

    def __init__(self, words: Iterable[tuple[Sequence[str], int]]) -> None:
        self._symbols: list[str] = []
        self._weights: list[int] = []
        self._before: list[int] = []
        self._after: list[int] = []
        self._counts: defaultdict[Pair, int] = defaultdict(int)
        self._places: defaultdict[Pair, list[int]] = defaultdict(list)  # of the left symbol; some are outdated
        self._seen: defaultdict[str, int] = defaultdict(int)  # each symbol's count when it first appeared
        for symbols, count in words:
            for symbol in symbols:
                self._seen[symbol] += count
            if len(symbols) > 1:
                self._add_word(symbols, count)
        self._queue = [self._entry(pair) for pair in self._counts]
        heapq.heapify(self._queue)

    def _add_word(self, symbols: Sequence[str], count: int) -> None:
        first, last = len(self._symbols), len(self._symbols) + len(symbols) - 1
        self._symbols += symbols
        self._weights += [count] * len(symbols)
        self._before += [_NOWHERE, *range(first, last)]
        self._after += [*range(first + 1, last + 1), _NOWHERE]
        for place in range(first, last):
            pair = self._symbols[place], self._symbols[place + 1]
            self._counts[pair] += count
            self._places[pair].append(place)

    def _uses(self, pair: Pair) -> int:
        """The tokens that merging it saves. In `a a a` the pair stands twice, but can be merged once."""
        if pair[0] != pair[1] or self._counts[pair] <= 0:
            return self._counts[pair]
        uses, taken = 0, _NOWHERE
        for place in sorted(self._places[pair]):
            second = self._after[place]
            if place != taken and second != _NOWHERE and (self._symbols[place], self._symbols[second]) == pair:
                uses, taken = uses + self._weights[place], second
        return uses

    def _entry(self, pair: Pair) -> tuple[int, int, int, Pair]:
        """Of two pairs with one count, the one in more words, and then that of commoner parts, is likelier to recur."""
        return -self._uses(pair), -len(self._places[pair]), -self._seen[pair[0]] * self._seen[pair[1]], pair

    def commonest(self) -> tuple[Pair, int] | None:
        """Takes the commonest pair off the queue, and gives it with its count."""
        while self._queue:
            queued, _, _, pair = heapq.heappop(self._queue)
            if (count := self._uses(pair)) == -queued:
                return pair, count
            if count > 0:
                heapq.heappush(self._queue, self._entry(pair))
        return None

    def merge(self, pair: Pair, joined: str) -> None:
        symbols, before, after, counts = self._symbols, self._before, self._after, self._counts
        left, right = pair
        self._seen[joined] = counts[pair]
        made: set[Pair] = set()

        def replace(old: Pair, new: Pair, place: int) -> None:
            counts[old] -= self._weights[place]
            counts[new] += self._weights[place]
            self._places[new].append(place)
            made.add(new)

        for place in sorted(self._places.pop(pair, ())):
            second = after[place]
            if symbols[place] != left or second == _NOWHERE or symbols[second] != right:
                continue
            if (earlier := before[place]) != _NOWHERE:
                replace((symbols[earlier], left), (symbols[earlier], joined), earlier)
            if (later := after[second]) != _NOWHERE:
                replace((right, symbols[later]), (joined, symbols[later]), place)
                before[later] = place
            symbols[place], symbols[second], after[place] = joined, "", later
        counts[pair] = 0
        for new in made:
            if counts[new] > 0:
                heapq.heappush(self._queue, self._entry(new))


def learn(
    words: Iterable[tuple[Sequence[str], int]],
    characters: Sequence[tuple[float, LearnedPiece]],
    join: Callable[[str, str], str | None],
    least_uses: int,
) -> Iterator[LearnedPiece]:
    """New pieces, best first, until the pairs run out. `join` spells a pair as one token, or forbids it with None.

    `characters` are those that the base lacks, each with its worth, which is no less than its uses.
    So a character comes before any piece that holds it.
    """
    pairs, learned = Pairs(words), set()
    waiting = sorted(characters, key=lambda each: (each[0], each[1].uses, each[1].spelling))
    while (found := pairs.commonest()) and found[1] >= least_uses:
        pair, uses = found
        while waiting and waiting[-1][0] >= uses:
            yield waiting.pop()[1]
        if (joined := join(*pair)) is not None:
            pairs.merge(pair, joined)
            if joined not in learned:
                learned.add(joined)
                yield LearnedPiece(joined, pair, uses)
    yield from (piece for _, piece in reversed(waiting))
