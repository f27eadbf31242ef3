"""From a base and texts to the extended tokenizer, checked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.formats import build
from tokenloupe.formats.configs.writing import whole_tokens
from tokenloupe.training.extend import checks
from tokenloupe.training.extend.files.bases import model_of
from tokenloupe.training.extend.learning import LearnedPiece, learn
from tokenloupe.training.extend.model import BaseModel, OwnToken
from tokenloupe.training.extend.own_tokens import OwnTokens
from tokenloupe.training.options import TrainOptions

_ATTEMPTS = 10


@dataclass(frozen=True)
class Grown:
    files: dict[str, bytes]
    tokenizer: Tokenizer
    pieces: list[LearnedPiece]  # those that the user's words need, and then the learned ones
    learned: int
    total_uses: int


def grow(model: BaseModel, texts: Sequence[str], own: OwnTokens, options: TrainOptions, name: str) -> Grown:
    """A piece that the finished tokenizer cannot reach is forbidden, and learning starts again without it."""
    taken = {*whole_tokens(model.tokenizer), *(token.text for token in own.whole)}
    counts = model.count_words(plain_stretches(texts, taken)) if options.add else Counter()
    words = [(model.symbols(word), count) for word, count in counts.items()]
    total_uses = sum(len(symbols) * count for symbols, count in words)
    needed = list(_merges_for(model, own.merged))
    if needed:
        with_words = model_of(built(model, needed, [], total_uses, name)[1])
        words = [(with_words.symbols(word), count) for word, count in counts.items()]
    forbidden = taken | {piece.spelling for piece in needed}
    known = {*model.ids, *(piece.spelling for piece in needed)}
    for _ in range(_ATTEMPTS):
        learned = list(islice(_learn(model, words, known, forbidden, options), options.add or 0))
        pieces = [*needed, *learned]
        files, tokenizer = built(model, pieces, own.whole, total_uses, name)
        extended = model_of(tokenizer)
        if not (unreached := [piece.spelling for piece in pieces if not extended.reaches(piece.spelling)]):
            checks.check_old_ids(model.tokenizer, tokenizer)
            checks.check_own_tokens(tokenizer, own)
            return Grown(files, tokenizer, pieces, len(learned), total_uses)
        forbidden.update(unreached)
    raise InputError(f"No text would give the new token {quoted(unreached[0])}, so nothing was saved. Lower --add.")


def built(
    model: BaseModel, pieces: Sequence[LearnedPiece], own: Sequence[OwnToken], total_uses: int, name: str
) -> tuple[dict[str, bytes], Tokenizer]:
    """The files, and the tokenizer that they load as."""
    files = model.files(pieces, own, total_uses)
    return files, build(Source(name, next(iter(files)), files))


def plain_stretches(texts: Sequence[str], tokens: set[str]) -> Iterator[str]:
    """What lies between the tokens that are matched whole."""
    finder = re.compile("|".join(map(re.escape, sorted(tokens, key=len, reverse=True))) or "(?!)")
    for text in texts:
        yield from filter(None, finder.split(text))


def _merges_for(model: BaseModel, words: Sequence[str]) -> Iterator[LearnedPiece]:
    """The merges that make one token of each word."""

    def join(left: str, right: str) -> str | None:
        return None if left + right in model.ids else left + right

    return learn([(model.symbols(word), 1) for word in model.count_words(words)], [], join, 1)


def _learn(
    model: BaseModel, words: list[tuple[list[str], int]], known: set[str], forbidden: set[str], options: TrainOptions
) -> Iterator[LearnedPiece]:
    least_uses, longest = options.min_frequency or 1, options.max_token_length
    missing: Counter[str] = Counter()
    for symbols, count in words:
        for symbol in symbols:
            if symbol not in known:
                missing[symbol] += count
    characters = [
        (worth, LearnedPiece(symbol, (), uses))
        for symbol, uses in missing.items()
        if (worth := model.character_worth(symbol, uses)) and uses >= least_uses
        if symbol not in forbidden and symbol.strip(" \t\r\n\0")
    ]
    if barred := set(missing) - {piece.spelling for _, piece in characters}:
        words = [
            (list(run), count)
            for symbols, count in words
            for is_barred, run in groupby(symbols, barred.__contains__)
            if not is_barred
        ]

    def join(left: str, right: str) -> str | None:
        joined = model.join(left, right)
        if joined is None or joined in known or joined in forbidden:
            return None
        return None if longest and len(joined.removeprefix(model.tokenizer.continuing_prefix)) > longest else joined

    return learn(words, characters, join, least_uses)
