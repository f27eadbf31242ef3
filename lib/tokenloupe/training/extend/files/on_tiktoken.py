"""Extending a rank file. It lists no merges: the neighbours whose joined bytes have the lowest rank go first."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import STATED_KEY, Source, Stated
from tokenloupe.core.spelling import from_byte_level, to_byte_level
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats import build, rank_file, tokenizer_json_writer
from tokenloupe.formats.configs.switches import CONFIG
from tokenloupe.formats.configs.writing import as_json, config_files
from tokenloupe.training.extend.files.byte_words import count_byte_words
from tokenloupe.training.extend.learning import LearnedPiece
from tokenloupe.training.extend.model import BaseModel, OwnToken

RANK_FILE = "ranks.tiktoken"


class RankModel(BaseModel):
    tokenizer: TiktokenTokenizer
    is_byte_level = True

    def __init__(self, tokenizer: TiktokenTokenizer) -> None:
        super().__init__(tokenizer)
        self._spellings = {rank: to_byte_level(piece) for piece, rank in tokenizer.ranks.items()}
        self.ids = {spelling: rank for rank, spelling in self._spellings.items()}
        if any(token.takes_space_before or token.takes_space_after for token in tokenizer.added_tokens.values()):
            raise InputError(
                f"{tokenizer.name} has added tokens that take the spaces beside them. Extend its tokenizer.json, "
                "which `tokenloupe convert` can write."
            )

    def count_words(self, texts: Iterable[str]) -> Counter[str]:
        return count_byte_words(self.tokenizer.word_steps(), texts)

    def symbols(self, word: str) -> list[str]:
        return self.tokenize(word)  # it has every byte

    def tokenize(self, word: str) -> list[str]:
        return [self._spellings[rank] for rank in self.tokenizer.encode_word(from_byte_level(word))]

    def reaches(self, spelling: str) -> bool:
        """By merging alone. tiktoken also takes a word whole, but most tokens are only parts of words."""
        symbols = list(spelling)
        while found := [(self.ids[a + b], at) for at, (a, b) in enumerate(pairwise(symbols)) if a + b in self.ids]:
            _, place = min(found)
            symbols[place : place + 2] = [symbols[place] + symbols[place + 1]]
        return symbols == [spelling]

    def needs_merges(self, word: str) -> bool:
        return True  # tiktoken's only added tokens are special ones

    def files(self, pieces: Sequence[LearnedPiece], own: Sequence[OwnToken], total_uses: int) -> dict[str, bytes]:
        base, first = self.tokenizer, len(self.tokenizer)
        ranks = base.ranks | {from_byte_level(piece.spelling): rank for rank, piece in enumerate(pieces, first)}
        stated = Stated(
            pattern=base.split_pattern,
            special_tokens={**base.special_tokens, **{text: i for i, (text, _) in enumerate(own, first + len(pieces))}},
            added_tokens=dict(base.ordinary_added) or None,
            bos_id=base.bos_id,
            eos_id=base.eos_id,
            added_around=(base.added_before, base.added_after),
        )
        return {RANK_FILE: rank_file.to_bytes(ranks), **config_files(base, {STATED_KEY: msgspec.to_builtins(stated)})}


def with_tokenizer_json(extended: Tokenizer, texts: Sequence[str]) -> dict[str, bytes] | None:
    """The files of an extended rank file, and a tokenizer.json for AutoTokenizer. None if that is another tokenizer."""
    files = {**extended.source.files, **tokenizer_json_writer.write(extended).files}
    files[CONFIG] = as_json(json.loads(files[CONFIG]) | {STATED_KEY: extended.source.config[STATED_KEY]})
    try:
        twin = build(Source(extended.name, tokenizer_json_writer.MAIN, files))
        cases = [*HARD_CASES.values(), *(text[:2000] for text in texts[:100])]
        agrees = all(twin.encode(case) == extended.encode(case) for case in cases)
    except InputError:
        return None
    return (
        {twin.source.main: twin.source.data} | files
        if agrees and twin.special_tokens == extended.special_tokens
        else None
    )
