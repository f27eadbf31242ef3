"""A vocabulary as the bytes that its entries stand for, whatever their spelling."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import IntEnum
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.blocks import blocks, joined, lengths_of

# Tables are indexed by id, so one absurd id in a damaged file must not size them.
MAX_ID = 2**24 - 1


class Kind(IntEnum):
    """What sort of token this is."""

    ORDINARY = 0
    PARTIAL = 1  # ordinary, but its bytes are not whole UTF-8 characters
    SPECIAL = 2  # a control token
    ADDED = 3  # a control token that the model puts around the text
    UNKNOWN = 4


def show_bytes(piece: bytes) -> str:
    r"""Text for display, with \xNN for parts of characters."""
    return piece.decode(errors="backslashreplace")


class Vocabulary:
    """Tables indexed by id. A gap in the ids has empty bytes and is not `in` the vocabulary."""

    def __init__(
        self,
        ids: Collection[int],
        pieces: Iterable[bytes],
        special: Mapping[str, int],
        *,
        unknown_id: int | None = None,
        spellings: Iterable[str] | None = None,
    ) -> None:
        """`pieces` and `spellings` go with `ids`. A later entry wins its id, and a special token wins over all."""
        listed = np.fromiter(chain(ids, special.values()), np.int64, len(ids) + len(special))

        def by_id(values: Iterable[Any], gap: Any) -> list[Any]:
            table = np.empty(listed.max() + 1, object)
            table.fill(gap)
            table[listed] = np.fromiter(values, object, len(listed))
            rows: list[Any] = table.tolist()
            return rows

        self.token_bytes: Sequence[bytes] = by_id(chain(pieces, map(str.encode, special)), b"")
        self._spellings: Sequence[str] = [] if spellings is None else by_id(chain(spellings, special), "")
        self.lengths = lengths_of(self.token_bytes)
        self._present = np.zeros(len(self.token_bytes), bool)
        self._present[listed] = True
        self.ids = np.flatnonzero(self._present)

        self.kinds = np.zeros(len(self.token_bytes), np.uint8)
        spaced = b" ".join(map(b" ".join, blocks(self.token_bytes)))
        self.kinds[np.cumsum(self.lengths + 1).searchsorted(stray_bytes(spaced), "right")] = Kind.PARTIAL
        self.kinds[list(special.values())] = Kind.SPECIAL
        if unknown_id is not None:
            self.kinds[unknown_id] = Kind.UNKNOWN

    def __len__(self) -> int:
        return len(self.ids)

    def __contains__(self, token_id: int) -> bool:
        return 0 <= token_id < len(self._present) and bool(self._present[token_id])

    def has_all(self, ids: NDArray[np.integer[Any]]) -> bool:
        return not len(ids) or bool(ids.min() >= 0 and ids.max() <= self.highest_id and self._present[ids].all())

    def bytes_of(self, ids: Iterable[int]) -> bytes:
        """What these tokens stand for, laid end to end."""
        table = self.token_bytes
        return joined([table[token_id] for token_id in ids])

    @property
    def highest_id(self) -> int:
        return len(self.token_bytes) - 1

    @cached_property
    def ordinary_ids(self) -> NDArray[np.int64]:
        return self.ids[self.kinds[self.ids] <= Kind.PARTIAL]

    @cached_property
    def id_by_bytes(self) -> dict[bytes, int]:
        """Ordinary tokens only. A piece such as `a` wins over its byte-fallback twin `<0x61>`, then the lowest id."""
        ids = self.ordinary_ids[::-1]  # the last to be entered wins
        single = ids[self.lengths[ids] == 1].tolist()
        single.sort(key=lambda token_id: not self.spelling(token_id).startswith("<0x"))
        ordered = [*ids[self.lengths[ids] != 1].tolist(), *single]
        return dict(zip(map(self.token_bytes.__getitem__, ordered), ordered, strict=True))

    def find(self, piece: bytes) -> int | None:
        """The id of the ordinary token that stands for these bytes."""
        return self.id_by_bytes.get(piece)

    def spelling(self, token_id: int) -> str:
        """The entry as its own file writes it, such as `Ġthe` or `##ing`."""
        own = self._spellings[token_id] if self._spellings else ""
        return own or show_bytes(self.token_bytes[token_id])


def stray_bytes(data: bytes) -> NDArray[np.intp]:
    """The places of the bytes that belong to no whole UTF-8 character."""
    marked = data.decode(errors="surrogateescape").encode(errors="replace")
    return np.flatnonzero(np.frombuffer(marked, np.uint8) != np.frombuffer(data, np.uint8))
