"""One batch of documents as arrays, which every tokenizer's counts share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from unicodedata import is_normalized

import numpy as np
from numpy.typing import NDArray

from tokenloupe.analysis.characters import Trait, code_points, traits_of
from tokenloupe.core.spans import Offsets
from tokenloupe.documents.document import Document

Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]

AT_A_TIME = 2_000_000  # tokens or runs, so that the working arrays of a huge document stay small
SPACE = ord(" ")
_IS_ASCII_SPACE = bytes(byte < 128 and chr(byte).isspace() for byte in range(256))


class Batch:
    """The texts are joined by newlines, so that no word runs from one into the next. Offsets are bytes of that.

    The bytes are cut into runs: words, and the whitespace between them. A single space goes with the word after it.
    """

    def __init__(self, documents: Sequence[Document], most_shared_bytes: float = float("inf")) -> None:
        self.documents = documents
        encoded = [document.text.encode() for document in documents]
        self.joined = b"\n".join([*encoded, b""])
        self.data = np.frombuffer(self.joined, np.uint8)
        self.bytes = np.fromiter(map(len, encoded), np.int64, len(encoded))
        self.characters = np.array([len(document.text) for document in documents], np.int64)
        self.starts = np.cumsum(self.bytes + 1) - self.bytes - 1
        self.ends = self.starts + self.bytes
        self.is_huge = len(self.data) > most_shared_bytes  # one tokenizer at a time then works on it
        self._cut_into_runs()

    @contextmanager
    def making_room(self) -> Iterator[None]:
        """A huge batch does without its arrays for this while, since an engine may need the memory."""
        if self.is_huge:
            del self.is_space, self.run_starts, self.run_ends, self.run_of_byte, self.is_word, self.is_inside_word
        yield
        if self.is_huge:
            self._cut_into_runs()

    def _cut_into_runs(self) -> None:
        self.is_space, unspaced = self._classify()
        self.unspaced = self.per_document(unspaced)

        is_single = self.data == SPACE
        is_single[0] = False
        is_single[1:-1] &= ~(self.is_space[:-2] | self.is_space[2:])
        opens = np.diff(self.is_space, prepend=False)
        opens[1:] &= ~is_single[:-1]
        opens[self.starts] = opens[self.ends] = True
        edges = np.flatnonzero(opens)
        self.run_ends = np.append(edges[1:], len(self.data))
        self.run_of_byte = np.repeat(np.arange(len(edges), dtype=np.int32), self.run_ends - edges)
        self.run_starts = np.add(edges, is_single[edges], out=edges)
        self.is_word = ~self.is_space[self.run_starts]
        # For the boundary after each byte.
        self.is_inside_word = np.append(~(self.is_space[:-1] | self.is_space[1:]), False)
        self.words = self.runs_per_document(self.is_word)

    @cached_property
    def is_composed(self) -> Mask:
        """For each document, whether it is in NFC."""
        return np.array([is_normalized("NFC", document.text) for document in self.documents])

    def per_document(self, offsets: Offsets) -> Counts:
        """How many of these sorted offsets lie in each document."""
        return np.diff(np.append(offsets.searchsorted(self.starts), len(offsets)))

    def marked_per_document(self, is_marked: Mask) -> Counts:
        """How many marked bytes each document has."""
        if len(self.documents) == 1:  # it may be huge, and so would its offsets be
            return np.array([np.count_nonzero(is_marked)], np.int64)
        return self.per_document(np.flatnonzero(is_marked))

    def marked(self, ranges: Offsets) -> Mask:
        """Which bytes lie in these (n, 2) ranges, none of which overlap."""
        steps = np.zeros(len(self.data), np.int8)
        steps[ranges[:, 0]] += 1
        steps[ranges[:, 1]] -= 1
        return np.cumsum(steps, dtype=np.int8, out=steps).view(bool)

    def runs_per_document(self, is_counted: Mask) -> Counts:
        if len(self.documents) == 1:
            return self.marked_per_document(is_counted)
        return np.add.reduceat(is_counted, self.run_of_byte[self.starts], dtype=np.int64)

    def _classify(self) -> tuple[Mask, Offsets]:
        """Which bytes are whitespace, and where the characters of scripts without spaces start."""
        is_space = np.frombuffer(self.joined.translate(_IS_ASCII_SPACE), bool).copy()
        firsts = np.flatnonzero(self.data >= 0xC0)
        traits = traits_of(code_points(self.data[self.data >= 0x80].tobytes().decode()))
        spaces = firsts[(traits & Trait.SPACE.value) > 0]
        is_space[spaces] = is_space[spaces + 1] = True
        is_space[spaces[self.data[spaces] >= 0xE0] + 2] = True  # no space has four bytes
        return is_space, firsts[(traits & Trait.UNSPACED.value) > 0]


def bytes_in(ranges: Offsets) -> Offsets:
    """Every offset in these (n, 2) ranges."""
    sizes = ranges[:, 1] - ranges[:, 0]
    offsets: Offsets = np.repeat(ranges[:, 1] - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
    return offsets
