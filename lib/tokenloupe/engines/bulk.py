"""Much text at once, to arrays: on the fast engine where that is exact, else on the tokenizer's own."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import listed_ids
from tokenloupe.core.errors import InputError
from tokenloupe.core.process import cores
from tokenloupe.core.spans import Ids, character_offsets
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.tokenizer import LONG_CHARACTERS, Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.documents.document import Document
from tokenloupe.engines import long_texts
from tokenloupe.engines.fast import FastEngine
from tokenloupe.engines.fast.bert_words import WordCache
from tokenloupe.engines.fast.token_ends import TokenEnds

if TYPE_CHECKING:
    from tokenloupe.engines.base import EngineTokenizer

IdArray = NDArray[np.uint32]

# The fast engine takes up to a second to start, which less text than this does not repay.
_FAST_FROM_CHARACTERS = {"tiktoken": 2_500_000, "tokenizers": 1_000_000, "sentencepiece": 1_000_000}
_THREADS_FROM_CHARACTERS = 50_000  # less text is encoded before threads have started
_SLOW_TO_START_TOKENS = 100_000  # the fast engine's start grows with the vocabulary, and stalls other threads
_CROSS_CHECKED_SHARE = 1 / 1000
_CROSS_CHECKED_LENGTH = 20_000


class Encoded(NamedTuple):
    """The ids of many texts, in one array."""

    ids: IdArray  # of all the texts, one after another
    lengths: NDArray[np.int64]  # for each text

    @classmethod
    def from_rows(cls, rows: Sequence[IdArray]) -> "Encoded":
        ids = rows[0] if len(rows) == 1 else np.concatenate([np.empty(0, np.uint32), *rows])
        return cls(ids, np.fromiter(map(len, rows), np.int64, len(rows)))

    def rows(self) -> list[IdArray]:
        ends = np.cumsum(self.lengths).tolist()
        return [self.ids[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def framed(self, before: Sequence[int], after: Sequence[int]) -> "Encoded":
        """With the same ids put before and after each text."""
        if not (margin := len(before) + len(after)):
            return self
        lengths = self.lengths + margin
        ends = np.cumsum(lengths)
        ids, own = np.empty(int(lengths.sum()), np.uint32), np.ones(int(lengths.sum()), bool)
        for first, added in ((ends - lengths, before), (ends - len(after), after)):
            for place, token_id in enumerate(added):
                ids[first + place], own[first + place] = token_id, False
        ids[own] = self.ids
        return Encoded(ids, lengths)


class BulkEncoder:
    """Gives the ids of `Tokenizer.encode`. For one thread at a time."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        *,
        parse_special: bool = False,
        add_special: bool = False,
        fast: bool = True,
        threads: int | None = None,
    ) -> None:
        self.tokenizer, self._parse_special = tokenizer, parse_special
        self._margins = (tokenizer.added_before, tokenizer.added_after) if add_special else ((), ())
        self._threads = threads or cores()
        self._fast: FastEngine | None = None
        fast = fast and os.environ.get("TOKENLOUPE_FAST") != "0"
        self._characters_until_fast = _FAST_FROM_CHARACTERS[tokenizer.engine] if fast else float("inf")
        self._takes_shortcuts = fast
        self._check_budget = 0.0
        self._has_run_fast = self._has_run_reference = False
        self._words = WordCache(tokenizer) if fast and not parse_special and tokenizer.sees_words_alone else None

    def start_fast_engine(self) -> bool:
        """Start it now, rather than once there has been enough text. Says whether it can run this tokenizer."""
        if self._characters_until_fast != float("inf"):
            self._characters_until_fast = float("inf")
            with suppress(InputError):
                self._fast = FastEngine(self.tokenizer, parse_special=self._parse_special)
        return self._fast is not None

    def name_engine(self) -> str:
        """The engine that has run since the last call: the fast one, unless it left every text to the reference."""
        is_fast = self._has_run_fast or not self._has_run_reference
        self._has_run_fast = self._has_run_reference = False
        return self._fast.name if self._fast and is_fast else self.tokenizer.engine

    def expect(self, characters: int) -> None:
        """This much text is on its way, so the fast engine need not wait to see whether it pays."""
        if characters >= self._characters_until_fast:
            self.start_fast_engine()

    def encode_documents(self, documents: Sequence[Document]) -> Encoded:
        return self.encode([document.text for document in documents], lambda index: place_of(documents[index]))

    def encode(self, texts: Sequence[str], place: Callable[[int], str] | None = None) -> Encoded:
        """`place(index)` says where a text is from, for errors."""
        self.expect(3 * (characters := sum(map(len, texts))))  # a large batch is seldom the only one
        return self._encode(texts, place, self._fast_engine(characters)).framed(*self._margins)

    def _encode(self, texts: Sequence[str], place: Callable[[int], str] | None, fast: FastEngine | None) -> Encoded:
        usable = fast.takes_each(texts) if fast else [False] * len(texts)
        others = [index for index, is_safe in enumerate(usable) if not is_safe]
        rows = [np.empty(0, np.uint32)] * len(texts)
        if fast and any(usable):
            safe = [text if is_safe else "" for text, is_safe in zip(texts, usable, strict=True)]
            encoded = Encoded(*fast.encode_batch(safe, parallel=self._threads > 1))
            self._cross_check(fast, safe, encoded)
            self._has_run_fast |= any(safe)
            if not others:
                return encoded
            rows = encoded.rows()
        if fast:
            for index in others:
                if len(texts[index]) > fast.longest_text:
                    try:
                        rows[index] = self._encode_in_pieces(texts[index], fast)
                    except InputError as error:
                        raise _placed(error, texts, index, place) from None
            others = [index for index in others if len(texts[index]) <= fast.longest_text]
        for index, row in zip(others, self._on_reference(texts, others, place), strict=True):
            rows[index] = row
        return Encoded.from_rows(rows)

    def _encode_in_pieces(self, text: str, fast: FastEngine) -> IdArray:
        def piece_ids(piece: str) -> Ids:
            if fast.takes(piece):
                return self._encode([piece], None, fast).ids.view(np.int32)
            self._has_run_reference = True
            return np.array(self.tokenizer._encode(piece, self._parse_special), np.int32)

        with self.tokenizer._engine_errors():
            tokenizer = cast("EngineTokenizer", self.tokenizer)
            ids = long_texts.encode(tokenizer, replace_surrogates(text)[0], self._parse_special, piece_ids)
        return ids.view(np.uint32)

    def _on_reference(
        self, texts: Sequence[str], indexes: Sequence[int], place: Callable[[int], str] | None
    ) -> list[IdArray]:
        def rows_of(share: Sequence[int]) -> list[IdArray]:
            return [np.asarray(self._reference_ids(texts, index, place), np.uint32) for index in share]

        self._has_run_reference |= bool(indexes)
        if self._threads == 1 or len(indexes) < 2:
            return rows_of(indexes)
        step = len(indexes) // (8 * self._threads) + 1
        shares = [indexes[start : start + step] for start in range(0, len(indexes), step)]
        with ThreadPoolExecutor(self._threads) as pool:
            return [row for rows in pool.map(rows_of, shares) for row in rows]

    def encode_to_lists(self, texts: Sequence[str], place: Callable[[int], str]) -> list[list[int]]:
        """As `encode`, but a small batch is spared the arrays and the threads."""
        characters = sum(map(len, texts))
        if len(texts) == 1 and characters >= _THREADS_FROM_CHARACTERS:
            is_large = False
            if len(self.tokenizer) > _SLOW_TO_START_TOKENS:
                characters //= 4  # one text alone must be that much longer to repay the start
        else:
            is_large = characters >= _THREADS_FROM_CHARACTERS
        if self._fast or is_large or characters >= self._characters_until_fast:
            return list(map(listed_ids, self.encode(texts, place).rows()))
        self._characters_until_fast -= characters
        before, after = self._margins
        return [[*before, *self._reference_ids(texts, index, place), *after] for index in range(len(texts))]

    def encode_one(self, text: str) -> list[int]:
        """The ids of a text that has no lone surrogate, with none added."""
        if self._words and len(text) < LONG_CHARACTERS:
            return self._words.encode(text)
        fast = self._fast_engine(len(text))
        if fast and fast.takes(text):
            ids: list[int] = fast.encode(text).tolist()
            return ids
        return self.tokenizer.encode(text, parse_special=self._parse_special)

    def encode_with_ends(self, text: str) -> tuple[list[int], NDArray[np.int64]]:
        """As `encode_one`, and about the character at which each token ends."""
        if self._words and len(text) < LONG_CHARACTERS:
            return self._words.encode_with_ends(text)
        data, ends = text.encode(), None
        if self.tokenizer.algorithm == "byte-level BPE":
            ids = self.encode_one(text)
            reached = self.tokenizer.vocabulary.lengths[np.fromiter(ids, np.intp, len(ids))].cumsum()
            ends = reached if ids and reached[-1] == len(data) else None
        elif self.tokenizer.algorithm in ("BPE", "unigram"):
            fast = self._fast_engine(len(text))
            if fast and fast.takes(text):
                ids = fast.encode(text).tolist()
                ends = self._token_ends.find(data, ids)
        if ends is None:
            split = self.tokenizer.split(text, parse_special=self._parse_special)
            ids, ends = split.ids.tolist(), split.ends
        return ids, ends if len(data) == len(text) else character_offsets(data).searchsorted(ends, "right") - 1

    @cached_property
    def _token_ends(self) -> TokenEnds:
        return TokenEnds(self.tokenizer)

    def _reference_ids(
        self, texts: Sequence[str], index: int, place: Callable[[int], str] | None
    ) -> list[int] | IdArray:
        """An array for a long text."""
        try:
            if len(texts[index]) >= _THREADS_FROM_CHARACTERS:
                with self.tokenizer._engine_errors():
                    text = replace_surrogates(texts[index])[0]
                    ids = self.tokenizer._encode_long(text, self._parse_special, takes_shortcuts=self._takes_shortcuts)
                return ids.view(np.uint32)
            return self.tokenizer.encode(texts[index], parse_special=self._parse_special)
        except InputError as error:
            raise _placed(error, texts, index, place) from None

    def _fast_engine(self, characters: int) -> FastEngine | None:
        self._characters_until_fast -= characters
        if self._characters_until_fast <= 0:
            self.start_fast_engine()
        return self._fast

    def _cross_check(self, fast: FastEngine, texts: list[str], encoded: Encoded) -> None:
        """Encode a small random share again on the reference."""
        self._check_budget += sum(map(len, texts)) * _CROSS_CHECKED_SHARE
        ends = np.cumsum(encoded.lengths)
        for index in np.random.default_rng(len(encoded.ids)).permutation(len(texts)):
            if self._check_budget <= 0:
                return
            text = texts[index][:_CROSS_CHECKED_LENGTH]
            self._check_budget -= len(text) + 1
            if text != texts[index]:
                text = text.rstrip()
            whole = text == texts[index]
            ids = encoded.ids[ends[index] - encoded.lengths[index] : ends[index]] if whole else fast.encode(text)
            if ids.tolist() != self.tokenizer.encode(text, parse_special=self._parse_special):
                raise InputError(
                    f"{fast.name} and {self.tokenizer.engine} disagree on {quoted(text)}, so the run was stopped. "
                    "Set TOKENLOUPE_FAST=0 to use the slower one alone, and please report this."
                )


def _placed(error: InputError, texts: Sequence[str], index: int, place: Callable[[int], str] | None) -> InputError:
    return InputError(f"{place(index) if place else quoted(texts[index])}: {error}")


def place_of(document: Document) -> str:
    """Where a document came from, for a message."""
    place = document.place
    return place if document.id == f"{document.source}:{document.line}" else f"{place} (id {quoted(document.id)})"
