"""Byte-level BPE on tiktoken: rank files, tekken.json and merge lists."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
import tiktoken

from tokenloupe.core import regexes
from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import (
    AddedToken,
    FindTokens,
    MatchPattern,
    MergeRules,
    Merging,
    PipelineSummary,
    WordStep,
)
from tokenloupe.core.source import Source
from tokenloupe.core.spans import Alignment, Ids, character_offsets, tile
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.core.tokenizer import engine_errors
from tokenloupe.core.vocabulary import MAX_ID, Vocabulary, show_bytes
from tokenloupe.engines.base import EngineTokenizer
from tokenloupe.engines.cuts import CutRules, rules_of_pattern
from tokenloupe.engines.fast.backends import Gigatoken
from tokenloupe.engines.fast.ranks import from_ranks, pairs_that_spell_a_token
from tokenloupe.engines.patterns import PATTERNS


class TiktokenTokenizer(EngineTokenizer):
    engine = "tiktoken"
    algorithm = "byte-level BPE"
    split_pattern: str
    bytes_before_text: int | None = 0

    def __init__(
        self,
        source: Source,
        ranks: dict[bytes, int],
        pattern: str,
        special_tokens: Mapping[str, int],
        *,
        adds_by_default: bool = False,
        unreachable: Mapping[int, bytes] | None = None,
        merges: Sequence[tuple[int, int]] | None = None,
    ) -> None:
        """`unreachable` entries are in the vocabulary, but encoding never gives them.

        `merges` make the ids from 256 up, where the file lists them.
        """
        super().__init__(source)
        self.ranks, self.split_pattern, self.special_tokens = ranks, pattern, special_tokens
        self._unreachable = unreachable or {}
        self._merges = merges
        self._check_ids()
        self.bos_id, self.eos_id = source.role_id("bos", special_tokens), source.role_id("eos", special_tokens)
        self.added_before = source.added_ids("bos", self.bos_id, default=adds_by_default)
        self.added_after = source.added_ids("eos", self.eos_id, default=adds_by_default)
        with engine_errors(f"{self.name}: the split pattern cannot be used"):
            self._encoding = tiktoken.Encoding(self.name, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
        if pattern not in PATTERNS.values() and regexes.matches_empty_text(pattern):
            raise InputError(f"{self.name}: the split pattern matches empty text, which tiktoken cannot encode.")

    def ordinary_pieces(self) -> dict[int, bytes]:
        """The file's tokens, by id."""
        return {**dict(zip(self.ranks.values(), self.ranks, strict=True)), **self._unreachable}

    def add_tokens(self, tokens: Mapping[str, AddedToken]) -> None:
        """Before first use. These replace its special tokens."""
        # A token that merges can give is no control token, whatever it is called.
        self.added_tokens = {
            text: token._replace(special=False) if self.ranks.get(text.encode()) == token.id else token
            for text, token in tokens.items()
        }
        self.special_tokens = {text: token.id for text, token in self.added_tokens.items() if token.special}
        self.ordinary_added = {text: token.id for text, token in self.added_tokens.items() if not token.special}
        if any(token.takes_space_before or token.takes_space_after for token in tokens.values()):
            self.bytes_before_text = None

    def _check_ids(self) -> None:
        """tiktoken panics on these faults, some of them only when a text happens to hit one."""
        if missing := [byte for byte in range(256) if bytes([byte]) not in self.ranks]:
            raise InputError(
                f"{self.name} has no token for byte 0x{missing[0]:02X} ({len(missing)} missing in all). "
                "A byte-level vocabulary needs all 256; the file may be cut short."
            )
        ids = [*self.ranks.values(), *self._unreachable, *set(self.special_tokens.values())]
        if min(ids) < 0 or max(ids) > MAX_ID:
            raise InputError(f"{self.name} has ids from {min(ids)} to {max(ids)}; they must be from 0 to {MAX_ID}.")
        counts = np.bincount(np.fromiter(ids, np.intp, len(ids)))
        if counts.max() > 1:
            raise InputError(f"{self.name} gives rank {counts.argmax()} to more than one token. Each needs its own.")
        if "" in self.special_tokens:
            raise InputError(f"{self.name} has a special token with no text.")

    def encode_word(self, word: bytes) -> list[int]:
        """The ids of bytes that the split pattern has left together."""
        return self._encoding._encode_single_piece(word)

    def word_ends(self, text: str) -> list[int]:
        ends, position = [], 0
        for stretch, token_id in self.stretches(text, False):
            spans = regexes.spans(self.split_pattern, stretch) if token_id is None else [(0, len(stretch))]
            ends += [position + end for _, end in spans]
            position += len(stretch)
        return ends

    def _word_numbers(self, text: str, parse_special: bool) -> list[int]:
        sizes: list[int] = []  # of the words, in bytes
        for stretch, special_id in self.stretches(text, parse_special):
            if special_id is None:
                sizes += [len(stretch[start:end].encode()) for start, end in regexes.spans(self.split_pattern, stretch)]
            else:
                sizes.append(int(self.vocabulary.lengths[special_id]))
        ends = self.vocabulary.lengths[self.encode(text, parse_special=parse_special)].cumsum()
        numbers: list[int] = np.cumsum(sizes).searchsorted(ends).tolist()
        return numbers

    def summary(self) -> PipelineSummary:
        name = next((name for name, pattern in PATTERNS.items() if pattern == self.split_pattern), None)
        splitting = f"{name}: {self.split_pattern}" if name else self.split_pattern
        return PipelineSummary("", "" if name == "none" else splitting, "merges in order of id")

    def merging(self, token_id: int) -> Merging:
        # Latin-1 gives each byte a character of its own.
        return Merging(
            list(self.vocabulary.token_bytes[token_id].decode("latin-1")),
            lambda left, right: (self.ranks.get((left + right).encode("latin-1")), left + right),
            lambda symbol: show_bytes(symbol.encode("latin-1")),
        )

    def merge_rules(self) -> MergeRules:
        if self._merges is not None:
            listed = list(enumerate(self._merges, 256))
            return MergeRules({pair: (token_id, token_id) for token_id, pair in reversed(listed)}, False)
        pairs = pairs_that_spell_a_token(self.ranks)
        return MergeRules({(left, right): (rank, rank) for left, right, rank in pairs}, True)

    def _merge_ranks(self) -> Mapping[bytes, float]:
        return {piece: rank for piece, rank in self.ranks.items() if len(piece) > 1}

    def word_steps(self, *, parse_special: bool = False) -> list[WordStep]:
        tokens = self._tokens_to_find(parse_special)
        if any(token.is_whole_word for token in tokens.values()):
            raise InputError(f"{self.name} has single-word added tokens, which the vectorized encoder lacks.")
        as_written = {text: token for text, token in tokens.items() if not token.normalized}
        normalized = {text: token for text, token in tokens.items() if token.normalized}
        return [FindTokens(as_written), FindTokens(normalized), MatchPattern(self.split_pattern)]

    def _fast_backend(self, parse_special: bool) -> Gigatoken:
        return Gigatoken(from_ranks(self.ranks, self.split_pattern, self.source))

    def _special_finder(self) -> TokenFinder | None:
        return self._new_finder(parse_special=True)

    def _read_vocabulary(self) -> Vocabulary:
        ids = [*self.ranks.values(), *self._unreachable, *self.ordinary_added.values()]
        pieces = chain(self.ranks, self._unreachable.values(), map(str.encode, self.ordinary_added))
        vocabulary = Vocabulary(ids, pieces, self.special_tokens)
        if not (self._unreachable or self.ordinary_added):
            vocabulary.id_by_bytes = self.ranks  # the same table, so it need not be built
        return vocabulary

    def _encode(self, text: str, parse_special: bool) -> list[int]:
        ids: list[int] = []
        for stretch, special_id in self.stretches(text, parse_special):
            # Where the pattern overflows its stack, `encode` raises and `encode_ordinary` panics.
            ids += self._encoding.encode(stretch, disallowed_special=()) if special_id is None else [special_id]
        return ids

    def _cut_rules(self) -> CutRules:
        return rules_of_pattern(self.split_pattern)

    def _encode_to_array(self, text: str, parse_special: bool) -> Ids:
        rows = [
            self._encoding.encode_to_numpy(stretch, disallowed_special=()) if special_id is None else [special_id]
            for stretch, special_id in self.stretches(text, parse_special)
        ]
        return np.concatenate([np.empty(0, np.int32), *rows], dtype=np.int32)

    def _locate(self, text: str, data: bytes, parse_special: bool) -> tuple[Ids, Alignment]:
        ids = self._encode_to_array(text, parse_special)
        lengths = self.vocabulary.lengths[ids]
        if lengths.sum() == len(data):
            return ids, tile(lengths)

        # tiktoken skips whatever a split pattern does not match, and no token spells the whitespace that it takes.
        matched, position = np.zeros(len(text), bool), 0
        for stretch, special_id in self.stretches(text, parse_special):
            if special_id is None:
                spans = list(regexes.spans(self.split_pattern, stretch))
            else:
                spelled = self.vocabulary.token_bytes[special_id].decode()
                first = max(stretch.find(spelled), 0)
                spans = [(first, first + len(spelled))]
            for start, end in spans:
                matched[position + start : position + end] = True
            position += len(stretch)
        kept = np.repeat(matched, np.diff(character_offsets(data)))
        if kept.sum() != lengths.sum():
            raise InputError(f"The split pattern of {self.name} skips text that cannot be located. Make it match all.")
        return ids, tile(lengths, kept)

    def _decode(self, ids: list[int]) -> str:
        return self.vocabulary.bytes_of(ids).decode(errors="replace")
