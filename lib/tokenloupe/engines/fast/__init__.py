"""gigatoken, for the tokenizers and texts on which it gives exactly the reference's ids."""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.core.tokenizer import Tokenizer, engine_errors
from tokenloupe.engines.fast.batches import BatchCaller
from tokenloupe.engines.fast.digits import around_digits, may_differ
from tokenloupe.engines.hard_cases import HARD_CASES

# Its cache of words has no bound, so it is built anew after this much text.
_REBUILD_AFTER_CHARACTERS = 128_000_000
_DROPPED_AFTER_TOKENS = 4_000_000  # in one text, whose ids then need the room
_PARALLEL_WEIGHT = 2  # text encoded on several threads fills a cache in each
_BLOCK_CHARACTERS = 2_000_000
_FIRST_NEW_CODE = 0x221
_OLD, _NEW, _UNSEEN = 0, 1, 2
_character_age = np.full(0x110000, _UNSEEN, np.uint8)


class FastEngine:
    """For one thread at a time."""

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool) -> None:
        """Raises InputError if gigatoken cannot stand in for this tokenizer."""
        self._tokenizer = tokenizer
        self._backend = self._build()
        self._characters, self._batches = 0, BatchCaller()
        # It never parses special tokens, except that on SentencePiece models it always does.
        avoided = tokenizer.special_tokens if parse_special or tokenizer.engine == "sentencepiece" else {}
        avoided = {**avoided, **tokenizer.ordinary_added}  # nor does it know of these
        self._finder = tokenizer._special_finder() if parse_special else None
        if self._finder:  # we take them out first
            avoided = {}
        self._cuts_digits = tokenizer._cuts_off_digits
        known = tokenizer.vocabulary.id_by_bytes if self._cuts_digits else None
        self._tokenless = bytes(byte for byte in range(256) if known and bytes([byte]) not in known)
        self._avoided, self._special_starts = TokenFinder.of_ids(avoided), {text[:2] for text in avoided}
        for text in HARD_CASES.values():
            if self.takes(text) and self.encode(text).tolist() != tokenizer.encode(text, parse_special=parse_special):
                raise InputError(f"gigatoken differs from {tokenizer.engine} on {text!r}.")

    def takes(self, text: str) -> bool:
        """Whether it is known to be exact on this text."""
        return self._has_plain_shape(text) and (text.isascii() or not len(_new_characters(text)))

    def takes_each(self, texts: Sequence[str]) -> list[bool]:
        """`takes` in a few array operations, since each one waits for the GIL while another thread reads."""
        taken = list(map(self._has_plain_shape, texts))
        others = [index for index, text in enumerate(texts) if not text.isascii()]
        ends = np.cumsum([len(texts[index]) for index in others])
        places = _new_characters("".join([texts[index] for index in others]))
        for other in np.unique(ends.searchsorted(places, "right")).tolist():
            taken[others[other]] = False
        return taken

    def _has_plain_shape(self, text: str) -> bool:
        if self._tokenless and (data := text.encode(errors="replace")).translate(None, self._tokenless) != data:
            return False
        return not (_ends_oddly(text) or (self._special_starts and self._spells_special(text)))

    def encode(self, text: str) -> NDArray[np.uint32]:
        if self._finder or self._cuts_digits:
            ids: NDArray[np.uint32] = self.encode_batch([text], parallel=False)[0]
        else:
            ids = self._fresh(len(text)).encode(text)
        return ids

    def encode_batch(self, texts: list[str], *, parallel: bool) -> tuple[Any, Any]:
        """The flat ids, and each text's number of them."""
        if not (self._finder or self._cuts_digits):
            return self._encode_plain(texts, parallel)
        pieces, piece_ends = list[str](), [0]
        known_ids, known_before = list[int](), list[int]()  # with the piece that each goes before
        known_ends = [0]
        for text in texts:
            stretches, between = self._finder.split(text) if self._finder else ([text], [])
            has_cuts = self._cuts_digits and may_differ(text)
            if has_cuts or any(_ends_oddly(each) for each in stretches if each[-1:] != "\n"):
                for place, stretch in enumerate(stretches):
                    own = between[place : place + 1]
                    if _ends_oddly(stretch):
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

    def _encode_plain(self, texts: list[str], parallel: bool) -> tuple[Any, Any]:
        weight = _PARALLEL_WEIGHT if parallel else 1
        ids, lengths = self._batches.encode(self._fresh(weight * sum(map(len, texts))), texts, parallel=parallel)
        if len(ids) > _DROPPED_AFTER_TOKENS * len(texts):
            self._backend = None
        return ids, lengths

    def _spells_special(self, text: str) -> bool:
        likely = any(start[0] in text and start in text for start in self._special_starts)
        return likely and self._avoided.finds_any(text)

    def _fresh(self, characters: int) -> Any:
        if self._backend is None or self._characters > _REBUILD_AFTER_CHARACTERS:
            self._backend = None  # freed before the next is built
            self._backend, self._characters = self._build(), 0
        self._characters += characters
        return self._backend

    def _build(self) -> Any:
        with engine_errors("gigatoken cannot run this tokenizer"):
            return self._tokenizer._fast_backend()


def _ends_oddly(text: str) -> bool:
    """cl100k's and Llama 3's patterns differ on a last line of spaces, and gigatoken has one scheme for both."""
    return text[-1:].isspace() and text[-1] not in "\r\n" and any(end in text[len(text.rstrip()) :] for end in "\r\n")


def _new_characters(text: str) -> NDArray[np.intp]:
    """Their places. The engines carry different versions of Unicode, so they class and reorder recent ones differently.

    Unicode 3.2 is the one fixed version that Python has. Later symbols (emoji) and punctuation split alike anyway.
    """
    starts = range(0, len(text) + 1, _BLOCK_CHARACTERS)
    return np.concatenate([start + _new_in_block(text[start : start + _BLOCK_CHARACTERS]) for start in starts])


def _new_in_block(text: str) -> NDArray[np.intp]:
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    places = np.flatnonzero(codes >= _FIRST_NEW_CODE)
    codes = codes[places]
    ages = _character_age.take(codes)
    if ages.max(initial=_OLD) == _UNSEEN:
        for code in np.unique(codes[ages == _UNSEEN]).tolist():
            then, now = unicodedata.ucd_3_2_0.category(chr(code)), unicodedata.category(chr(code))
            _character_age[code] = _NEW if (then == "Cn" and now[0] not in "SP") or now == "Cs" else _OLD
        ages = _character_age.take(codes)
    return np.compress(ages == _NEW, places)
