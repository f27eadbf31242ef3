"""Texts in which two tokens compete for the same bytes, where two tokenizers rank those tokens differently.

All pairs would be too many, so the two tables are compared first. They only say where to look: merges that never
meet can stand in any order.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import islice

import numpy as np

from tokenloupe.analysis.agreement.probes import completions, word_start
from tokenloupe.core.tokenizer import Tokenizer

_MOST_PROBES = 40_000
_MOST_FOR_ONE = 2_000
_MOST_MOVED = 2_000  # tokens whose rivals are sought
_MOST_RIVALS_SEEN = 1_000_000
_SCORE_TOLERANCE = 1e-5  # of a score: a file may hold it in 32 bits, or in decimals

Ranks = Mapping[bytes, float]


def rival_probes(a: Tokenizer, b: Tokenizer) -> list[str]:
    """Empty where both rank their tokens alike."""
    if a.algorithm.endswith("BPE") and b.algorithm.endswith("BPE"):
        ours, theirs = a._merge_ranks(), b._merge_ranks()
        moved = _moved(ours, theirs)
    else:
        ours = theirs = {}
        moved = list(changed_scores(a, b))
    if not moved:
        return []
    moved = moved[:_MOST_MOVED]
    rivals = _Rivals([piece for piece in ours if piece in theirs] or list(a.vocabulary.id_by_bytes))

    def may_differ(one: bytes, other: bytes) -> bool:
        return not ours or _order(ours, one, other) != _order(theirs, one, other)

    probes: dict[str, None] = {}
    for piece in moved:
        met = islice(rivals.of(piece), _MOST_RIVALS_SEEN // len(moved))
        contests = sorted({both for rival, both in met if may_differ(piece, rival)}, key=lambda both: (len(both), both))
        for text in islice(rivals.widened([*contests, piece]), min(_MOST_PROBES // len(moved), _MOST_FOR_ONE)):
            for whole in islice(completions(text), 3):
                probes |= dict.fromkeys([whole, word_start(a) + whole])
    return list(probes)


def changed_scores(a: Tokenizer, b: Tokenizer) -> dict[bytes, tuple[float, float]]:
    """The pieces to which two unigram models give different scores. One scale on all of them changes nothing."""
    if not (a.algorithm.endswith("unigram") and b.algorithm.endswith("unigram")):
        return {}
    ours, theirs = _scores(a), _scores(b)
    shared = [piece for piece in ours if piece in theirs]
    one, other = (np.array([scores[piece] for piece in shared]) for scores in (ours, theirs))
    ratios = one[other != 0] / other[other != 0]
    scale = float(np.median(ratios)) if len(ratios) else 1
    close = np.isclose(one, other * (scale if scale > 0 else 1), rtol=_SCORE_TOLERANCE, atol=_SCORE_TOLERANCE)
    return {shared[place]: (one[place], other[place]) for place in np.flatnonzero(~close).tolist()}


def _scores(tokenizer: Tokenizer) -> dict[bytes, float]:
    vocabulary, scores = tokenizer.vocabulary, tokenizer.piece_scores
    spelled = ((vocabulary.token_bytes[i], vocabulary.spelling(i)) for i in vocabulary.ordinary_ids.tolist())
    return {piece: scores[spelling] for piece, spelling in spelled if spelling in scores}


def _order(ranks: Ranks, one: bytes, other: bytes) -> int:
    return (ranks[one] > ranks[other]) - (ranks[one] < ranks[other])


def _moved(ours: Ranks, theirs: Ranks) -> list[bytes]:
    """The fewest tokens without which both orders would be the same, and those that only one side ties."""
    shared = sorted((piece for piece in ours if piece in theirs), key=lambda piece: (ours[piece], theirs[piece]))
    ranks = [theirs[piece] for piece in shared]
    one, other = np.diff([ours[piece] for piece in shared]), np.diff(ranks)
    tied = [shared[place] for place in np.flatnonzero((one == 0) != (other == 0)).tolist()]
    if not (other < 0).any():
        return tied
    # The longest rising subsequence stays.
    lowest_ends: list[tuple[float, int]] = []
    before = []
    for place, rank in enumerate(ranks):
        length = bisect_left(lowest_ends, (rank, place))
        before.append(lowest_ends[length - 1][1] if length else -1)
        lowest_ends[length : length + 1] = [(rank, place)]
    stays, place = set(), lowest_ends[-1][1]
    while place >= 0:
        stays.add(place)
        place = before[place]
    return [piece for place, piece in enumerate(shared) if place not in stays] + tied


class _Rivals:
    """Finds the tokens that start with a token's end, or end with its start."""

    def __init__(self, pieces: list[bytes]) -> None:
        self._forwards, self._backwards = sorted(pieces), sorted(piece[::-1] for piece in pieces)

    def of(self, piece: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Each rival, and the two laid over one another. Long overlaps come first."""
        for size in range(len(piece), 0, -1):
            for rival in _starting_with(self._forwards, piece[-size:]):
                yield rival, piece + rival[size:]
            for mirrored in _starting_with(self._backwards, piece[:size][::-1]):
                yield mirrored[::-1], mirrored[size:][::-1] + piece

    def widened(self, texts: list[bytes]) -> Iterator[bytes]:
        """These, then each under one more token, and so on: two orders may end alike until others come between."""
        queue, seen = list(texts), set(texts)
        yield from texts
        for text in queue:
            for _, longer in self.of(text):
                if longer not in seen:
                    seen.add(longer)
                    queue.append(longer)
                    yield longer


def _starting_with(ordered: list[bytes], start: bytes) -> Iterator[bytes]:
    for place in range(bisect_left(ordered, start), len(ordered)):
        if not ordered[place].startswith(start):
            return
        yield ordered[place]
