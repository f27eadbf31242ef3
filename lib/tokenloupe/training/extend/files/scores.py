"""Scores for new pieces, in the models that choose by score."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tokenloupe.training.extend.learning import LearnedPiece

_MARGIN = 0.01  # well above the rounding of 32 bits


def bpe_scores(lowest: float, count: int) -> list[float]:
    """Each below the last, so that new merges follow all old ones. Near Llama 2's -1e9, a step of 1 is lost."""
    score, scores = np.float32(lowest), []
    for _ in range(count):
        score = min(score - np.float32(1), np.nextafter(score, np.float32(-np.inf)))
        scores.append(float(score))
    return scores


def unigram_scores(old: Mapping[str, float], pieces: Sequence[LearnedPiece], total_uses: int) -> list[float]:
    """The log of each one's share of the text, raised where smaller pieces would otherwise spell it better."""
    scores = dict(old)
    for piece in sorted(pieces, key=lambda piece: len(piece.spelling)):
        share = math.log(piece.uses / (total_uses + 1))
        scores[piece.spelling] = round(max(share, _best_score(piece.spelling, scores) + _MARGIN), 4)
    return [scores[piece.spelling] for piece in pieces]


def _best_score(text: str, scores: Mapping[str, float]) -> float:
    best = [0.0]
    for end in range(1, len(text) + 1):
        best.append(max(best[start] + scores.get(text[start:end], -math.inf) for start in range(end)))
    return best[-1]
