"""gigatoken and tokie behind one face. Neither finds control tokens here: `FastEngine` takes those out first."""

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.process import release_freed_memory
from tokenloupe.core.spelling import WORD_MARK
from tokenloupe.engines.fast.batches import BatchCaller
from tokenloupe.engines.fast.characters import RiskyCharacters

Flat = tuple[NDArray[np.uint32], NDArray[np.int64]]  # the ids of all the texts, and each text's number of them

_TOKIE_CUTS_FROM_BYTES = 64 * 1024


class Backend(ABC):
    """A fast library, set up for one tokenizer."""

    name: str
    characters: RiskyCharacters
    longest_text: float = float("inf")  # in characters; a longer one is given in pieces
    has_growing_cache = False

    @abstractmethod
    def encode_batch(self, texts: list[str], parallel: bool) -> Flat:
        """For one text or more."""

    def encode(self, text: str) -> NDArray[np.uint32]:
        return self.encode_batch([text], False)[0]

    @staticmethod
    def is_odd(text: str) -> bool:
        """Whether it may be wrong on this text, for another reason than a single character."""
        return False


class Gigatoken(Backend):
    """For BPE. `normalize` does what the library would get wrong, and has been left out of its definition."""

    name = "gigatoken"
    has_growing_cache = True

    def __init__(self, library: Any, normalize: Callable[[str], str] | None = None) -> None:
        self._library, self._normalize = library, normalize
        self.characters, self._batches = RiskyCharacters(), BatchCaller()

    def encode_batch(self, texts: list[str], parallel: bool) -> Flat:
        given = list(map(self._normalize, texts)) if self._normalize else texts
        return self._batches.encode(self._library, given, parallel=parallel)

    def encode(self, text: str) -> NDArray[np.uint32]:
        ids: NDArray[np.uint32] = self._library.encode(self._normalize(text) if self._normalize else text)
        return ids

    @staticmethod
    def is_odd(text: str) -> bool:
        """cl100k's and Llama 3's patterns differ on a last line of spaces, and gigatoken has one scheme for both."""
        if not text[-1:].isspace() or text[-1] in "\r\n":
            return False
        return any(end in text[len(text.rstrip()) :] for end in "\r\n")


class Tokie(Backend):
    """For WordPiece and unigram. `reference` is the tokenizers library's object with the same vocabulary.

    In a unigram's `definition`, the pieces after the reference's own stand in for `unknown_id`.
    """

    name = "tokie"
    longest_text = 200_000

    def __init__(self, definition: bytes, reference: Any, unknown_id: int | None = None, pieces: int = 0) -> None:
        import tokie

        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "tokenizer.json")).write_bytes(definition)
            release_freed_memory()  # of our JSON tree, and then of its own: 100 MB for XLM-R
            self._library: Any = tokie.Tokenizer.from_json(str(path))
        release_freed_memory()
        self._reference, self._unknown_id, self._pieces = reference, unknown_id, pieces
        self.characters = RiskyCharacters(self._differs_on)
        if unknown_id is None and len(self.encode("a" * 2 * _TOKIE_CUTS_FROM_BYTES)) != 1:  # one unknown word
            raise InputError("This version of tokie cuts a long text inside a word.")

    def encode_batch(self, texts: list[str], parallel: bool) -> Flat:
        batches = [texts] if parallel else [[text] for text in texts]  # it has no setting for its threads
        results = [self._encode_uncut(batch) for batch in batches]
        ids = np.concatenate([ids for ids, _ in results])
        lengths = np.concatenate([lengths for _, lengths in results]).astype(np.int64)
        return (ids, lengths) if self._unknown_id is None else self._corrected(texts, ids, lengths, self._unknown_id)

    def _encode_uncut(self, texts: list[str]) -> Flat:
        """With no more texts than cores, tokie shares out a long one, and cuts it anywhere if it finds no space."""
        may_be_cut = any(4 * len(text) >= _TOKIE_CUTS_FROM_BYTES for text in texts)
        fillers = [""] * (os.cpu_count() or 1) if may_be_cut else []
        ids, lengths = self._library.encode_batch_flat(texts + fillers, add_special_tokens=False)
        return ids[: int(lengths[: len(texts)].sum())], lengths[: len(texts)]

    def _corrected(
        self, texts: list[str], ids: NDArray[np.uint32], lengths: NDArray[np.int64], unknown_id: int
    ) -> Flat:
        """The reference redoes a text with an unknown character that has no stand-in, and one with a lone word mark.

        tokie gives that mark for a text that normalizes to whitespace, where there should be nothing.
        """
        ends = np.cumsum(lengths)
        doubtful = set(ends.searchsorted(np.flatnonzero(ids == unknown_id), "right").tolist())
        single = np.flatnonzero(lengths == 1)
        doubtful.update(single[ids[ends[single] - 1] == self._reference.token_to_id(WORD_MARK)].tolist())
        if len(stand_ins := np.flatnonzero(ids >= self._pieces)):
            ids[stand_ins] = unknown_id
            repeats = stand_ins[1:][np.diff(stand_ins) == 1]  # a run is one token; a text starts with a word mark
            ids, ends = np.delete(ids, repeats), ends - repeats.searchsorted(ends)
        if not doubtful:
            return ids, np.diff(ends, prepend=0)
        rows = np.split(ids, ends[:-1])
        for index in doubtful:
            rows[index] = np.array(self._reference.encode_batch_fast([texts[index]])[0].ids, np.uint32)
        return np.concatenate(rows), np.fromiter(map(len, rows), np.int64, len(rows))

    def _differs_on(self, characters: list[str]) -> list[bool]:
        """Each alone, and in each place in a word. Its tables of marks and punctuation are not the reference's."""
        probes = [f"{char} a{char}b {char}c d{char} {char}{char}" for char in characters]
        ids, lengths = self.encode_batch(probes, parallel=False)
        rows = np.split(ids, np.cumsum(lengths)[:-1])
        return [row.tolist() != self._reference.encode(probe).ids for probe, row in zip(probes, rows, strict=True)]
