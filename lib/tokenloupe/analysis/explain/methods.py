"""Each algorithm's own account of a word: merge trees, rival segmentations, or longest matches."""

import heapq
from dataclasses import dataclass
from itertools import pairwise

from tokenloupe.core.pipeline import Merging
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes

RIVALS_SHOWN = 5
_LONGEST_PIECE = 64


@dataclass(frozen=True)
class Merge:
    """A node of a BPE merge tree: a piece, and the parts that it was joined from."""

    piece: str
    rank: int | None = None  # lower ranks merge first; None for a starting symbol, or a token that was taken whole
    parts: tuple["Merge", ...] = ()


@dataclass(frozen=True)
class Segmentation:
    """One way in which a unigram model could cut a word."""

    pieces: list[str]
    scores: list[float]  # log probabilities
    total: float
    chosen: bool


@dataclass(frozen=True)
class Match:
    """One step of WordPiece: the longest piece that starts the rest of a word."""

    rest: str  # of the word, at this step
    too_long: list[str]  # tried first, and not in the vocabulary
    piece: str
    shorter: list[str]  # in the vocabulary too


def merge_tree(tokenizer: Tokenizer, token_id: int) -> Merge:
    """Whatever stands around a token, its own symbols merge as they would alone."""
    return _merged(tokenizer.merging(token_id)) or Merge(show_bytes(tokenizer.vocabulary.token_bytes[token_id]))


def _merged(merging: Merging) -> Merge | None:
    """None if greedy merging does not end in one piece."""
    symbols, join, show = list(merging.symbols), merging.join, merging.show
    nodes = [Merge(show(symbol)) for symbol in symbols]
    while len(symbols) > 1:
        joined = [join(left, right) for left, right in pairwise(symbols)]
        if not (possible := [(rank, place) for place, (rank, _) in enumerate(joined) if rank is not None]):
            return None
        rank, place = min(possible)
        symbols[place : place + 2] = [joined[place][1]]
        nodes[place : place + 2] = [Merge(show(symbols[place]), rank, tuple(nodes[place : place + 2]))]
    return nodes[0] if nodes else None


def rival_segmentations(tokenizer: Tokenizer, chosen: list[str]) -> list[Segmentation]:
    """The best few ways to cut the word that these pieces spell, the chosen one among them."""
    scores, word = tokenizer.piece_scores, "".join(chosen)
    best: list[list[tuple[float, list[str]]]] = [[(0.0, [])]]
    for end in range(1, len(word) + 1):
        starts = [start for start in range(max(end - _LONGEST_PIECE, 0), end) if word[start:end] in scores]
        paths = [
            (total + scores[word[start:end]], [*pieces, word[start:end]])
            for start in starts
            for total, pieces in best[start]
        ]
        best.append(heapq.nlargest(RIVALS_SHOWN, paths))
    rivals = [chosen, *(pieces for _, pieces in best[-1] if pieces != chosen)][:RIVALS_SHOWN]
    scored = [[scores.get(piece, 0.0) for piece in pieces] for pieces in rivals]
    return [Segmentation(pieces, own, sum(own), pieces == chosen) for pieces, own in zip(rivals, scored, strict=True)]


def longest_matches(tokenizer: Tokenizer, chosen: list[str]) -> list[Match]:
    """WordPiece's steps through the word that these pieces spell."""
    prefix, known, steps = tokenizer.continuing_prefix, tokenizer.piece_scores, []
    rest = "".join(piece.removeprefix(prefix) if place else piece for place, piece in enumerate(chosen))
    for place, piece in enumerate(chosen):
        candidates = [(prefix if place else "") + rest[:length] for length in range(len(rest), 0, -1)]
        found = candidates.index(piece)
        shorter = [each for each in candidates[found + 1 :] if each in known]
        steps.append(Match(rest, candidates[:found], piece, shorter))
        rest = rest[len(rest) - found :]
    return steps
