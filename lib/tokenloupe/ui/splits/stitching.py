"""Splits that are made from stretches of a text, cut at seams, and equal those of the whole text."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.spans import Alignment, merged_ranges
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.seams import Seams, last_seam, next_seam, seams_of

_LEAD = "a"  # stands for the text before a seam, so that the stretch after it is not taken for a text's start


class _Stretch(NamedTuple):
    """Tokens, at their places in the whole text."""

    ids: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    places: Alignment


@dataclass(frozen=True)
class Splitter:
    """A tokenizer with the switches of `Tokenizer.split`."""

    tokenizer: Tokenizer
    parse_special: bool = False
    add_special: bool = False

    def whole(self, text: str) -> Split:
        return self.tokenizer.split(text, parse_special=self.parse_special, add_special=self.add_special)

    def count(self, text: str, characters: int, wanted: Callable[[], bool]) -> int | None:
        """The length of what `in_steps` gives, sooner."""
        # Encoding each word once pays on a single text. Starting the fast engine does not.
        encoder = BulkEncoder(self.tokenizer, parse_special=self.parse_special, fast=self.tokenizer.sees_words_alone)
        total = sum(map(len, self._added))
        for start, end in self._steps(text, characters):
            if not wanted():
                return None
            lead = _LEAD if start else ""
            total += len(encoder.encode_one(lead + text[start:end])) - len(encoder.encode_one(lead))
        return total

    def start(self, text: str, characters: int) -> Split:
        """The first tokens of `whole(text)`, up to a seam within so many characters. With no seam, there are none."""
        end = last_seam(text, characters) if seams_of(self.tokenizer) else 0
        stretch = self._stretch(text, 0, end, 0) if end else _added_at((), 0)
        return self._stitched(text[:end], [stretch], ended=False)

    def in_steps(self, text: str, characters: int, wanted: Callable[[], bool]) -> Split | None:
        """`whole(text)`, in steps of about so many characters where it can be. None once it is no longer wanted."""
        stretches, offset = [], 0
        for start, end in self._steps(text, characters):
            if not wanted():
                return None
            if end - start == len(text):
                return self.whole(text)
            stretches.append(self._stretch(text, start, end, offset))
            offset += len(text[start:end].encode())
        return self._stitched(text, stretches)

    def after_edit(self, old: Split, text: str) -> Split:
        """`whole(text)`, from this splitter's split of a similar text: only what lies between two seams is new."""
        if text == old.text:
            return old
        if not (seams := seams_of(self.tokenizer)):
            return self.whole(text)
        was, now = (np.frombuffer(each.encode("utf-32-le"), np.uint32) for each in (old.text, text))
        same_start = _alike(was, now)
        same_end = _alike(was[same_start:][::-1], now[same_start:][::-1])
        start, end = last_seam(text, same_start), next_seam(text, len(text) - same_end)
        if (start, end) == (0, len(text)):
            return self.whole(text)
        before, after = len(text[:start].encode()), len(text[end:].encode())
        stretches = [_cut(old, 0, before, 0), self._stretch(text, start, end, before)]
        if after:
            stretches.append(_cut(old, len(old.data) - after, None, len(text.encode()) - len(old.data)))
        split = self._stitched(text, stretches)
        if seams == Seams.BOTH_SIDES:
            return split
        # The ids alone cost a fraction of the spans.
        ids = self.tokenizer.encode(text, parse_special=self.parse_special, add_special=self.add_special)
        return split if split.ids.tolist() == ids else self.whole(text)

    @property
    def _added(self) -> tuple[Sequence[int], Sequence[int]]:
        return (self.tokenizer.added_before, self.tokenizer.added_after) if self.add_special else ((), ())

    def _steps(self, text: str, characters: int) -> Iterator[tuple[int, int]]:
        """The start and end of each stretch that can be split alone."""
        start, has_seams = 0, seams_of(self.tokenizer) == Seams.BOTH_SIDES
        while start < len(text):
            end = next_seam(text, start + characters) if has_seams else len(text)
            yield start, end
            start = end

    def _stretch(self, text: str, start: int, end: int, offset: int) -> _Stretch:
        """The tokens of `text[start:end]`, which begins at byte `offset`."""
        lead = _LEAD if start else ""
        split = self.tokenizer.split(lead + text[start:end], parse_special=self.parse_special)
        return _cut(split, len(lead), None, offset - len(lead))

    def _stitched(self, text: str, stretches: list[_Stretch], *, ended: bool = True) -> Split:
        data, (before, after) = text.encode(), self._added
        ids, kinds, places = zip(
            _added_at(before, 0), *stretches, _added_at(after if ended else (), len(data)), strict=True
        )
        return Split(
            self.tokenizer,
            text,
            data,
            np.concatenate(ids),
            np.concatenate(kinds),
            np.concatenate([each.starts for each in places]),
            np.concatenate([each.ends for each in places]),
            merged_ranges(np.concatenate([each.unknown for each in places])),
            merged_ranges(np.concatenate([each.dropped for each in places])),
            merged_ranges(np.concatenate([each.changed for each in places])),
        )


def _alike(one: NDArray[np.uint32], other: NDArray[np.uint32]) -> int:
    """How many items they start with in common."""
    shorter = min(len(one), len(other))
    return int(np.append(one[:shorter] != other[:shorter], True).argmax())


def _added_at(ids: Sequence[int], offset: int) -> _Stretch:
    edges = np.full(len(ids), offset, np.int64)
    return _Stretch(np.array(ids, np.int32), np.full(len(ids), Kind.ADDED, np.uint8), Alignment(edges, edges))


def _cut(split: Split, start: int, end: int | None, shift: int) -> _Stretch:
    """The text's own tokens that start between two bytes, moved by `shift`."""
    kept = (split.kinds != Kind.ADDED) & (split.starts >= start)
    if end is not None:
        kept &= split.starts < end
    ranges = (each.clip(start, end) + shift for each in (split.unknown, split.dropped, split.changed))
    places = Alignment(split.starts[kept] + shift, split.ends[kept] + shift, *ranges)
    return _Stretch(split.ids[kept], split.kinds[kept], places)
