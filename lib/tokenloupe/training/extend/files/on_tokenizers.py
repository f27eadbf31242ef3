"""Extending a tokenizer.json: BPE, unigram or WordPiece."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.pipeline import AddedToken
from tokenloupe.core.spelling import WORD_MARK, from_byte_level
from tokenloupe.engines.huggingface.tokenizer import HuggingFaceTokenizer
from tokenloupe.formats.configs.writing import entries_with_ids, whole_tokens
from tokenloupe.formats.tokenizer_json_writer import editable_layout
from tokenloupe.training.extend.files.byte_words import count_byte_words
from tokenloupe.training.extend.files.configs import kept_configs
from tokenloupe.training.extend.files.scores import unigram_scores
from tokenloupe.training.extend.learning import LearnedPiece
from tokenloupe.training.extend.model import BaseModel, OwnToken, marked_words


class JsonModel(BaseModel):
    tokenizer: HuggingFaceTokenizer

    def __init__(self, tokenizer: HuggingFaceTokenizer) -> None:
        super().__init__(tokenizer)
        self._library = tokenizer.library(parse_special=True)
        self._model = self._library.model
        self.ids = self._library.get_vocab(with_added_tokens=True)
        self.is_byte_level = tokenizer.byte_level
        self.marks_words = not self.is_byte_level and WORD_MARK in self.ids and not tokenizer.continuing_prefix
        has_bytes = all(f"<0x{byte:02X}>" in self.ids for byte in range(0x80, 0xF5))
        self.has_byte_fallback = has_bytes and bool(self._layout["model"].get("byte_fallback"))

    @cached_property
    def _layout(self) -> dict[str, Any]:
        return editable_layout(self.tokenizer)

    def count_words(self, texts: Iterable[str]) -> Counter[str]:
        if self.is_byte_level:
            with suppress(InputError):  # an unusual pipeline has no such steps, and takes the slower way
                steps = self.tokenizer.word_steps()
                with self.tokenizer._engine_errors():
                    return count_byte_words(steps, texts)
        counts: Counter[str] = Counter()
        cutter = self._library.pre_tokenizer
        for text in map(self.tokenizer.normalize, texts):
            with self.tokenizer._engine_errors():
                words = [word for word, _ in cutter.pre_tokenize_str(text)] if cutter else [text]
            for word in words:
                counts.update(marked_words(word) if self.marks_words else [word])
        return counts

    def tokenize(self, word: str) -> list[str]:
        return [token.value for token in self._model.tokenize(word)]

    def needs_merges(self, word: str) -> bool:
        # The ByteLevel decoder reads an added token as spelled bytes too, and makes "M\ufffdller" of "Müller".
        return self.is_byte_level and from_byte_level(word) != word.encode()

    def files(self, pieces: Sequence[LearnedPiece], own: Sequence[OwnToken], total_uses: int) -> dict[str, bytes]:
        first, model = len(self.tokenizer), dict(self._layout["model"])
        added = {
            text: AddedToken(token_id, normalized=not special, special=special)
            for token_id, (text, special) in enumerate(own, first + len(pieces))
        }
        # The library ignores the id that the file gives an added token, and counts on from the model's size.
        # So each one enters the model's vocabulary, where its id is fixed.
        whole = whole_tokens(self.tokenizer) | added
        entries = {text: token.id for text, token in whole.items() if self._model.token_to_id(text) is None}
        entries |= {piece.spelling: token_id for token_id, piece in enumerate(pieces, first)}
        in_order = sorted(entries, key=entries.__getitem__)
        if isinstance(model["vocab"], list):
            old = self.tokenizer.piece_scores
            scores = dict(zip([each.spelling for each in pieces], unigram_scores(old, pieces, total_uses), strict=True))
            lowest = min(old.values())
            model["vocab"] = [*model["vocab"], *([text, scores.get(text, lowest)] for text in in_order)]
        else:
            model["vocab"] = model["vocab"] | {text: entries[text] for text in in_order}
        if "merges" in model:
            as_text = bool(model["merges"]) and isinstance(model["merges"][0], str)
            old_merges, new = model["merges"], [piece.parts for piece in pieces if piece.parts]
            if as_text and any(" " in part for pair in new for part in pair):
                old_merges, as_text = [merge.split(" ") for merge in old_merges], False
            model["merges"] = [*old_merges, *(map(" ".join, new) if as_text else new)]
        layout = self._layout | {"added_tokens": entries_with_ids(whole), "model": model}
        return {"tokenizer.json": msgspec.json.encode(layout), **kept_configs(self.tokenizer, added)}


class WordPieceModel(JsonModel):
    """Takes the longest piece that fits, from the left. One character without a piece makes the whole word unknown."""

    def __init__(self, tokenizer: HuggingFaceTokenizer) -> None:
        super().__init__(tokenizer)
        self._prefix = tokenizer.continuing_prefix
        self._longest = max(map(len, self.ids))

    def symbols(self, word: str) -> list[str]:
        return self._greedy(word, "") if len(word) <= self._model.max_input_chars_per_word else []

    def _greedy(self, text: str, prefix: str) -> list[str]:
        found = []
        while text:
            sizes = range(min(len(text), self._longest), 1, -1)
            size = next((size for size in sizes if prefix + text[:size] in self.ids), 1)
            found.append(prefix + text[:size])
            text, prefix = text[size:], self._prefix
        return found

    def _continues(self, spelling: str) -> bool:
        return spelling.startswith(self._prefix) and spelling != self._prefix

    def reaches(self, spelling: str) -> bool:
        if not self._continues(spelling):
            return self.tokenize(spelling) == [spelling]
        rest = spelling.removeprefix(self._prefix)
        return any(self.tokenize(start + rest)[-1:] == [spelling] for start in self.ids if not self._continues(start))

    def base_ids(self, spelling: str) -> list[int]:
        prefix = self._prefix if self._continues(spelling) else ""
        symbols = self._greedy(spelling.removeprefix(prefix), prefix)
        if all(symbol in self.ids for symbol in symbols):
            return [self.ids[symbol] for symbol in symbols]
        return [self.ids[self._model.unk_token]]

    def join(self, left: str, right: str) -> str:
        return left + right.removeprefix(self._prefix)
