"""The order in which tokens go: always the one whose loss is expected to lengthen new text the least."""

import heapq
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain

from tokenloupe.core.vocabulary import Vocabulary
from tokenloupe.training.prune.pieces import Pieces

_DISCOUNT = 0.7  # a token that a corpus has once is used less than once in as much new text
_NEGLIGIBLE = 0.01  # uses; most of a large vocabulary is below this, and is not worth spelling out


def expected_uses(vocabulary: Vocabulary, uses: Sequence[int]) -> list[float]:
    """How often each token would be used in as much text again.

    Most tokens of a large vocabulary are not in the corpus at all. As in Good-Turing smoothing, those are judged by
    how many tokens like them were seen just once: of the same script and shape, and about as early in the vocabulary.
    """
    shapes = [_shape(piece.decode(errors="ignore")) for piece in vocabulary.token_bytes]
    groups = [(shape, (token_id * token_id).bit_length()) for token_id, shape in enumerate(shapes)]

    def rates(keys: Sequence[object], priors: Sequence[float]) -> list[float]:
        """A small group leans on the wider one."""
        once = Counter(key for key, count in zip(keys, uses, strict=True) if count == 1)
        rare = Counter(key for key, count in zip(keys, uses, strict=True) if count <= 1)
        return [(once[key] + 20 * prior) / (rare[key] + 20) for key, prior in zip(keys, priors, strict=True)]

    by_script = rates([shape[0] for shape in shapes], [1e-4] * len(uses))
    return [max(count - _DISCOUNT, 0) + rate for count, rate in zip(uses, rates(groups, by_script), strict=True)]


def _shape(text: str) -> tuple[str, bool, bool]:
    word = text.lstrip(" ")
    return _script(word[-1:]), text != word, word[:1].isupper()


@cache
def _script(character: str) -> str:
    category = unicodedata.category(character)[0] if character else ""
    return unicodedata.name(character, "?").split()[0] if category in ("L", "M") else category


def removal_order(pieces: Pieces, expected: Sequence[float]) -> list[int]:
    """Every token that can go. A part goes only after all that are merged from it; of equals, the higher id first."""
    uses, gone, order = list(expected), set[int](), []
    dependents = Counter(chain.from_iterable(pieces.parts.values()))
    # A token waits at the least that it can cost, which is one more token for each use. Costs only rise.
    waiting = [(uses[each], -each) for each in pieces.removable if not dependents[each]]
    heapq.heapify(waiting)
    while waiting:
        known, negated = heapq.heappop(waiting)
        token_id = -negated
        stand_ins = pieces.stand_ins(token_id, gone) if known > _NEGLIGIBLE or pieces.parts else ()
        if (cost := uses[token_id] * (len(stand_ins) - 1)) > known:
            heapq.heappush(waiting, (cost, negated))
            continue
        gone.add(token_id)
        order.append(token_id)
        for each in stand_ins:
            uses[each] += uses[token_id]
        for part in pieces.parts.get(token_id, ()):
            dependents[part] -= 1
            if not dependents[part] and part in pieces.removable:
                heapq.heappush(waiting, (uses[part], -part))
    return order
