"""The interface that every engine fills in."""

import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.source import Source
from tokenloupe.core.spans import Alignment, tile
from tokenloupe.core.split import Split
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.token_finder import TokenFinder
from tokenloupe.core.vocabulary import Kind, Vocabulary, stray_bytes

_ESCAPED_BYTE = re.compile("[\udc80-\udcff]")


@contextmanager
def engine_errors(context: str) -> Iterator[None]:
    """Around a call into an engine's native code: its complaints are about the input, so say whose they are."""
    try:
        yield
    except BaseException as error:
        # tokenizers raises bare Exception, and a Rust panic is not even that.
        native = type(error) is Exception or type(error).__name__ == "PanicException"
        if isinstance(error, InputError) or not (native or isinstance(error, ValueError | RuntimeError)):
            raise
        raise InputError(f"{context}: {error}") from None


def _clean(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"The text must be one str, not {type(text).__name__}.")
    return replace_surrogates(text)[0]


class Tokenizer(ABC):
    """A loaded tokenizer, from `tokenloupe.load`. It can be pickled, and shared between threads.

    Two switches mean the same on every engine. `parse_special` turns text such as `<|endoftext|>` into its
    control id; without it no control id ever comes from text. `add_special` adds the model's own BOS, EOS,
    `[CLS]` or `[SEP]`.
    """

    engine: str
    algorithm: str
    special_tokens: Mapping[str, int]
    bos_id: int | None
    eos_id: int | None
    unknown_id: int | None = None
    added_before: tuple[int, ...]
    added_after: tuple[int, ...]
    rebuild: Callable[[Source], "Tokenizer"]  # the function that built it, which a pickle calls again

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.algorithm} on {self.engine}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.rebuild, (self.source,)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self._read_vocabulary()

    def encode(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> list[int]:
        """The ids of a whole text."""
        with engine_errors(f"{self.name} cannot encode this text"):
            ids = self._encode(_clean(text), parse_special)
        return [*self.added_before, *ids, *self.added_after] if add_special else ids

    def split(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> Split:
        """The same ids as `encode`, with the bytes of `text` that each comes from and what was lost."""
        text = _clean(text)
        data = text.encode()
        with engine_errors(f"{self.name} cannot encode this text"):
            own_ids, found = self._locate(text, data, parse_special)
        before, after = (self.added_before, self.added_after) if add_special else ((), ())
        ids, starts, ends = np.fromiter(chain(before, own_ids, after), np.int32), found.starts, found.ends
        if before or after:
            margins = (len(before), len(after))
            starts, ends = (np.pad(edge, margins, constant_values=(0, len(data))) for edge in (starts, ends))
        kinds = self.vocabulary.kinds[ids]
        if parse_special:
            kinds[self._spelled_unknowns(data, ids, starts, ends)] = Kind.SPECIAL
        kinds[: len(before)] = kinds[len(ids) - len(after) :] = Kind.ADDED
        return Split(self, text, data, ids, kinds, starts, ends, found.unknown, found.dropped, found.changed)

    def decode(self, ids: Iterable[SupportsIndex]) -> str:
        """The text of `ids`, special tokens spelled out. Bytes that make no character become U+FFFD."""
        with engine_errors(f"{self.name} cannot decode these ids"):
            return self._decode(self._checked(ids))

    def split_ids(self, ids: Iterable[SupportsIndex]) -> Split:
        """The tokens of `ids` laid end to end, as a split of the text that they spell."""
        checked = np.array(self._checked(ids), np.int32)
        raw = b"".join([self.vocabulary.token_bytes[token_id] for token_id in checked.tolist()])
        found = tile(self.vocabulary.lengths[checked])
        text, strays = _ESCAPED_BYTE.sub("\ufffd", raw.decode(errors="surrogateescape")), stray_bytes(raw)
        # Each stray byte grew into the three of U+FFFD.
        starts, ends = (edges + 2 * strays.searchsorted(edges) for edges in (found.starts, found.ends))
        kinds = self.vocabulary.kinds[checked]
        return Split(
            self, text, text.encode(), checked, kinds, starts, ends, found.unknown, found.dropped, found.changed
        )

    def _spells_special(self, text: str) -> bool:
        return self._special_finder.finds_any(text)

    @abstractmethod
    def _read_vocabulary(self) -> Vocabulary: ...

    @abstractmethod
    def _encode(self, text: str, parse_special: bool) -> list[int]: ...

    @abstractmethod
    def _locate(self, text: str, data: bytes, parse_special: bool) -> tuple[list[int], Alignment]:
        """The ids, and where in `data` they come from."""

    @abstractmethod
    def _decode(self, ids: list[int]) -> str: ...

    def _checked(self, ids: Iterable[SupportsIndex]) -> list[int]:
        if isinstance(ids, np.ndarray) and ids.size and (ids.ndim != 1 or ids.dtype.kind not in "iuO"):
            raise InputError(f"Ids must be one row of whole numbers; this array is {ids.dtype} of shape {ids.shape}.")
        numbers: list[int] = ids.ravel().tolist() if isinstance(ids, np.ndarray) else [operator.index(i) for i in ids]
        if strays := {number for number in set(numbers) if number not in self.vocabulary}:
            place, stray = next((place, number) for place, number in enumerate(numbers, 1) if number in strays)
            highest = self.vocabulary.highest_id
            why = "its ids have a gap there" if 0 <= stray <= highest else f"its ids run from 0 to {highest}"
            raise InputError(f"Id {stray} (number {place:,} in the list) is not in {self.name}: {why}.")
        return numbers

    @cached_property
    def _special_finder(self) -> TokenFinder:
        return TokenFinder(self.special_tokens)

    def stretches(self, text: str, parse_special: bool) -> Iterable[tuple[str, int | None]]:
        """`text` in order: plain stretches with None, and special tokens with their ids."""
        return self._special_finder.stretches(text) if parse_special else [(text, None)]

    def _spelled_unknowns(self, data: bytes, ids: NDArray[Any], starts: Any, ends: Any) -> list[int]:
        """The places where the unknown token was parsed from its own spelling, so that nothing is lost."""
        if self.unknown_id is None:
            return []
        spelling = self.vocabulary.token_bytes[self.unknown_id]
        places = np.flatnonzero(ids == self.unknown_id).tolist()
        return [place for place in places if data[starts[place] : ends[place]].strip() == spelling]
