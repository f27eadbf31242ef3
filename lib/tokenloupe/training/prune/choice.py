"""The order in which tokens go: always the one whose loss is expected to lengthen new text the least.

Most tokens of a large vocabulary are in the corpus once or not at all, so their counts say little. Two guesses help,
both from the tokens of the same script and shape.
"""

import heapq
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

from tokenloupe.core.vocabulary import Vocabulary
from tokenloupe.training.prune.pieces import Pieces

_NEGLIGIBLE = 0.01  # uses; most of a large vocabulary is below this, and is not worth spelling out
_SMALL_GROUP = 20  # tokens
_FIRST_RANK = 300  # the first ids are mostly an alphabet, and no more common than those after it
_MOST_COUNTED = 3  # so that a few very common tokens do not speak for all their kind


class _Shape(NamedTuple):
    script: str
    starts_word: bool
    is_capitalized: bool


def best_order(pieces: Pieces, vocabulary: Vocabulary, uses: Sequence[int]) -> list[int]:
    """`uses` counts each id in the corpus."""
    shapes = [_shape(piece.decode(errors="ignore")) for piece in vocabulary.token_bytes]
    expected = [count + rate for count, rate in zip(uses, _unseen_rates(shapes, uses), strict=True)]
    return removal_order(pieces, expected, _rates_by_rank(shapes, uses))


def _unseen_rates(shapes: Sequence[_Shape], uses: Sequence[int]) -> list[float]:
    """As in Good-Turing smoothing: of the rare tokens with its shape and about its id, the share that were seen."""

    def rates(groups: Sequence[Hashable], wider: Sequence[float]) -> list[float]:
        once = Counter(group for group, count in zip(groups, uses, strict=True) if count == 1)
        rare = Counter(group for group, count in zip(groups, uses, strict=True) if count <= 1)
        return [
            (once[group] + _SMALL_GROUP * rate) / (rare[group] + _SMALL_GROUP)
            for group, rate in zip(groups, wider, strict=True)
        ]

    by_script = rates([shape.script for shape in shapes], [0] * len(uses))
    return rates([(shape, (token_id**2).bit_length()) for token_id, shape in enumerate(shapes)], by_script)


def _rates_by_rank(shapes: Sequence[_Shape], uses: Sequence[int]) -> list[float]:
    """A script's uses, shared out by Zipf's law: a low id was common in the text that the tokenizer was trained on."""
    groups = [(shape.script, shape.starts_word) for shape in shapes]
    seen, weights = defaultdict[Hashable, int](int), defaultdict[Hashable, float](float)
    for rank, (group, count) in enumerate(zip(groups, uses, strict=True), _FIRST_RANK):
        seen[group] += min(count, _MOST_COUNTED)
        weights[group] += 1 / rank
    return [seen[group] / weights[group] / rank for rank, group in enumerate(groups, _FIRST_RANK)]


def _shape(text: str) -> _Shape:
    word = text.lstrip(" ")
    return _Shape(_script(word[-1:]), text != word, word[:1].isupper())


@cache
def _script(character: str) -> str:
    category = unicodedata.category(character)[0] if character else ""
    return unicodedata.name(character, "?").split()[0] if category in ("L", "M") else category


def removal_order(pieces: Pieces, expected: Sequence[float], bonus: Sequence[float]) -> list[int]:
    """Every token that can go. A part goes only after all that are merged from it; of equals, the higher id first.

    A token's `expected` uses pass to those that stand in for it, and its `bonus` does not.
    """
    uses, gone, order = list(expected), set[int](), []
    dependents = Counter(chain.from_iterable(pieces.parts.values()))
    # A token waits at the least that it can cost, which is one more token for each use, until it is spelled out.
    waiting = [(uses[each] + bonus[each], -each) for each in pieces.removable if not dependents[each]]
    heapq.heapify(waiting)
    spelled: dict[int, Sequence[int]] = {}  # the best spelling stays the best until a token in it goes
    while waiting:
        known, negated = heapq.heappop(waiting)
        token_id = -negated
        stand_ins = spelled.pop(token_id, None)
        if stand_ins is None or not gone.isdisjoint(stand_ins):
            stand_ins = pieces.stand_ins(token_id, gone) if known > _NEGLIGIBLE or pieces.parts else ()
        if (cost := (uses[token_id] + bonus[token_id]) * (len(stand_ins) - 1)) > known:
            spelled[token_id] = stand_ins
            heapq.heappush(waiting, (cost, negated))
            continue
        gone.add(token_id)
        order.append(token_id)
        for each in stand_ins:
            uses[each] += uses[token_id]
        for part in pieces.parts.get(token_id, ()):
            dependents[part] -= 1
            if not dependents[part] and part in pieces.removable:
                heapq.heappush(waiting, (uses[part] + bonus[part], -part))
    return order
