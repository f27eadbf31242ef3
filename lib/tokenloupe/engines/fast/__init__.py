"""A fast library, for the tokenizers and texts on which it gives exactly the reference's ids."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.core.tokenizer import Tokenizer, engine_errors
from tokenloupe.engines.digits import around_digits, may_differ
from tokenloupe.engines.fast.backends import Backend, Flat
from tokenloupe.engines.hard_cases import HARD_CASES

# gigatoken's cache of words has no bound, so it is built anew after this much text.
_REBUILD_AFTER_CHARACTERS = 128_000_000
_DROPPED_AFTER_TOKENS = 4_000_000  # in one text, whose ids then need the room
_PARALLEL_WEIGHT = 2  # text encoded on several threads fills a cache in each
# A run can be cut in several ways with one score, and the last bit of a sum decides between them.
_TIES = " ".join(char * count for char in "-=.0" for count in range(2, 20))


class FastEngine:
    """For one thread at a time."""

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool) -> None:
        """Raises InputError if no fast library can stand in for this tokenizer."""
        self._tokenizer, self._parse_special = tokenizer, parse_special
        self._backend: Backend | None = None
        self._characters = 0
        backend = self._fresh(0)
        self.name, self.longest_text = backend.name, backend.longest_text
        self._risky, self._is_odd = backend.characters, backend.is_odd
        self._finder = tokenizer._special_finder() if parse_special else None
        avoided = {} if self._finder else tokenizer._tokens_off_the_fast_path(parse_special)
        self._avoided, self._special_starts = TokenFinder.of_ids(avoided), {text[:2] for text in avoided}
        self._cuts_digits = tokenizer._cuts_off_digits
        known = tokenizer.vocabulary.id_by_bytes if self._cuts_digits else None
        self._tokenless = bytes(byte for byte in range(256) if known and bytes([byte]) not in known)
        for text in [*HARD_CASES.values(), _TIES]:
            if self.takes(text) and self.encode(text).tolist() != tokenizer.encode(text, parse_special=parse_special):
                raise InputError(f"{self.name} differs from {tokenizer.engine} on {text!r}.")

    def takes(self, text: str) -> bool:
        """Whether it is known to be exact on this text."""
        return self.takes_each([text])[0]

    def takes_each(self, texts: Sequence[str]) -> list[bool]:
        taken = list(map(self._has_plain_shape, texts))
        for index in self._risky.held_by(texts):
            taken[index] = False
        return taken

    def _has_plain_shape(self, text: str) -> bool:
        if len(text) > self.longest_text:
            return False
        if self._tokenless and (data := text.encode(errors="replace")).translate(None, self._tokenless) != data:
            return False
        return not (self._is_odd(text) or (self._special_starts and self._spells_special(text)))

    def encode(self, text: str) -> NDArray[np.uint32]:
        if self._finder or self._cuts_digits:
            return self.encode_batch([text], parallel=False)[0]
        return self._fresh(len(text)).encode(text)

    def encode_batch(self, texts: list[str], *, parallel: bool) -> Flat:
        """The flat ids, and each text's number of them."""
        if not (self._finder or self._cuts_digits):
            return self._encode_plain(texts, parallel)
        pieces, piece_ends = list[str](), [0]
        known_ids, known_before = list[int](), list[int]()  # with the piece that each goes before
        known_ends = [0]
        for text in texts:
            stretches, between = self._finder.split(text) if self._finder else ([text], [])
            has_cuts = self._cuts_digits and may_differ(text)
            if has_cuts or any(self._is_odd(each) for each in stretches if each[-1:] != "\n"):
                for place, stretch in enumerate(stretches):
                    own = between[place : place + 1]
                    if self._is_odd(stretch):
                        own = self._tokenizer.encode(stretch) + own
                    else:
                        pieces += around_digits(stretch) if has_cuts else [stretch]
                    known_ids += own
                    known_before += [len(pieces)] * len(own)
            else:
                known_ids += between
                known_before += range(len(pieces) + 1, len(pieces) + len(stretches))
                pieces += stretches
            piece_ends.append(len(pieces))
            known_ends.append(len(known_ids))
        ids, lengths = self._encode_plain([*pieces, ""], parallel)  # never no texts at all
        starts = np.concatenate([[0], np.cumsum(lengths)])
        return np.insert(ids, starts[known_before], known_ids), np.diff(starts[piece_ends] + known_ends)

    def _encode_plain(self, texts: list[str], parallel: bool) -> Flat:
        weight = _PARALLEL_WEIGHT if parallel else 1
        backend = self._fresh(weight * sum(map(len, texts)))
        ids, lengths = backend.encode_batch(texts, parallel)
        if backend.has_growing_cache and len(ids) > _DROPPED_AFTER_TOKENS * len(texts):
            self._backend = None
        return ids, lengths

    def _spells_special(self, text: str) -> bool:
        likely = any(start[0] in text and start in text for start in self._special_starts)
        return likely and self._avoided.finds_any(text)

    def _fresh(self, characters: int) -> Backend:
        if self._backend is None or (self._backend.has_growing_cache and self._characters > _REBUILD_AFTER_CHARACTERS):
            self._backend = None  # freed before the next is built
            with engine_errors("The fast engine cannot run this tokenizer"):
                self._backend = self._tokenizer._fast_backend(self._parse_special)
            self._characters = 0
        self._characters += characters
        return self._backend
