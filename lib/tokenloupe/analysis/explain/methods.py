"""Each algorithm's own account of a word: merge trees, rival segmentations, or longest matches."""

import heapq
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

from tokenloupe.core.spelling import from_byte_level
from tokenloupe.core.vocabulary import show_bytes

RIVALS_SHOWN = 5
_LONGEST_PIECE = 64


@dataclass(frozen=True)
class Merge:
    piece: str
    rank: int | None = None  # lower ranks merge first; None for a starting symbol, or a token that was taken whole
    parts: tuple["Merge", ...] = ()


@dataclass(frozen=True)
class Segmentation:
    pieces: list[str]
    scores: list[float]  # log probabilities
    total: float
    chosen: bool


@dataclass(frozen=True)
class Match:
    rest: str  # of the word, at this step
    too_long: list[str]  # tried first, and not in the vocabulary
    piece: str
    shorter: list[str]  # in the vocabulary too


@lru_cache(maxsize=4)
def _model(tokenizer: Any) -> dict[str, Any]:
    """SentencePiece's and tokenizers' models in one form: scores by piece, and ranks by pair or by joined piece."""
    if tokenizer.engine == "sentencepiece":
        scores = {each.piece: each.score for each in tokenizer.model.pieces if each.type == each.NORMAL}
        order = {score: rank for rank, score in enumerate(sorted(set(scores.values()), reverse=True))}
        return {"scores": scores, "ranks": {piece: order[score] for piece, score in scores.items()}}
    model: dict[str, Any] = json.loads(tokenizer.plain_definition())["model"]
    model["scores"] = dict(model["vocab"])
    model["ranks"] = {tuple(pair): rank for rank, pair in enumerate(model.pop("merges", []))}
    return model


def merge_tree(tokenizer: Any, token_id: int) -> Merge:
    """Whatever stands around a token, its own symbols merge as they would alone."""
    piece, spelling = tokenizer.vocabulary.token_bytes[token_id], tokenizer.vocabulary.spelling(token_id)
    tree: Merge | None
    if tokenizer.engine == "tiktoken":
        symbols = [bytes([byte]) for byte in piece]
        tree = _merged(symbols, lambda left, right: (tokenizer.ranks.get(left + right), left + right), show_bytes)
    elif tokenizer.engine == "sentencepiece":
        ranks = _model(tokenizer)["ranks"]
        tree = _merged(list(spelling), lambda left, right: (ranks.get(left + right), left + right), str)
    else:
        model = _model(tokenizer)
        prefix, suffix = model["continuing_subword_prefix"] or "", model["end_of_word_suffix"] or ""
        core = spelling.removeprefix(prefix).removesuffix(suffix) or spelling
        letters = [prefix * (place > 0 or spelling.startswith(prefix)) + char for place, char in enumerate(core)]
        letters[-1] += suffix * spelling.endswith(suffix)
        show = (lambda text: show_bytes(from_byte_level(text))) if tokenizer.byte_level else str
        tree = _merged(
            letters, lambda left, right: (model["ranks"].get((left, right)), left + right.removeprefix(prefix)), show
        )
    return tree or Merge(show_bytes(piece))


def _merged(
    symbols: list[Any], join: Callable[[Any, Any], tuple[int | None, Any]], show: Callable[[Any], str]
) -> Merge | None:
    """None if greedy merging does not end in one piece."""
    nodes = [Merge(show(symbol)) for symbol in symbols]
    while len(symbols) > 1:
        joined = [join(left, right) for left, right in pairwise(symbols)]
        if not (possible := [(rank, place) for place, (rank, _) in enumerate(joined) if rank is not None]):
            return None
        rank, place = min(possible)
        symbols[place : place + 2] = [joined[place][1]]
        nodes[place : place + 2] = [Merge(show(symbols[place]), rank, tuple(nodes[place : place + 2]))]
    return nodes[0] if nodes else None


def rival_segmentations(tokenizer: Any, chosen: list[str]) -> list[Segmentation]:
    """The best few ways to cut the word that these pieces spell, the chosen one among them."""
    scores, word = _model(tokenizer)["scores"], "".join(chosen)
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


def longest_matches(tokenizer: Any, chosen: list[str]) -> list[Match]:
    model = _model(tokenizer)
    prefix, steps = model["continuing_subword_prefix"], []
    rest = "".join(piece.removeprefix(prefix) if place else piece for place, piece in enumerate(chosen))
    for place, piece in enumerate(chosen):
        candidates = [prefix * bool(place) + rest[:length] for length in range(len(rest), 0, -1)]
        found = candidates.index(piece)
        shorter = [each for each in candidates[found + 1 :] if each in model["scores"]]
        steps.append(Match(rest, candidates[:found], piece, shorter))
        rest = rest[len(rest) - found :]
    return steps
