"""Which documents lose text, as `Split.lost` has it, without splitting each of them.

Unknown text shows in the ids. Dropped text does not, so it is traced by its characters, each of which is tried once.
Only a pipeline that may drop a character for what stands around it has all its text split, a passage at a time.
"""

import unicodedata
from collections.abc import Container, Sequence
from functools import cached_property, lru_cache

import msgspec
import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.spans import Offsets, character_offsets
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted
from tokenloupe.documents.document import utf8_size
from tokenloupe.engines.bulk import BulkEncoder, Encoded
from tokenloupe.engines.loss_risk import Risk, risk_of

Mask = NDArray[np.bool_]

_PASSAGE = 16_000  # characters that are split at a time
_MARGIN = 256  # on each side of a passage, so that its first and last words are whole
_BLOCK = 250_000  # characters that are looked up at a time
_TRIED_TOGETHER = 2_000
_GLANCES = 8  # at the suspects of one text, before its passages are split
_SHOWN_CHARACTERS = 30
# What is known of a character, as bits. The tokenizers library rewrites a short grapheme by its start alone, so it
# drops a mark that trails a character which it rewrites.
_SUSPECT, _REWRITTEN, _TRAILS, _NEW = 1, 2, 4, 8
_ACCENTS = range(0x300, 0x370)  # these may be composed with the letter before them


class Loss(msgspec.Struct, frozen=True):
    """A stretch that was lost, and where in its text it starts."""

    text: str
    is_unknown: bool  # rather than dropped
    line: int
    column: int

    def describe(self, whole: str = "its text") -> str:
        shown = quoted(self.text, _SHOWN_CHARACTERS)
        if len(self.text) == 1 and not self.text.isascii():  # it may be a mark, which shows badly alone
            shown += f" (U+{ord(self.text):04X})"
        fate = "became an unknown token" if self.is_unknown else "vanished, with no token at all"
        return f"at line {self.line:,}, column {self.column:,} of {whole}, {shown} {fate}"


class Losses(msgspec.Struct):
    """How many documents lost text, and the first loss."""

    documents: int = 0
    place: str = ""
    first: Loss | None = None

    def add(self, later: "Losses") -> None:
        self.documents += later.documents
        if self.first is None:
            self.place, self.first = later.place, later.first

    def warnings(self, name: str, noun: str = "document", whole: str = "its text") -> list[str]:
        """One sentence about the tokenizer `name`, or none."""
        if not self.documents:
            return []
        first = f" The first is {self.place}: {self.first.describe(whole)}." if self.first else ""
        return [f"{name} loses text in {counted(self.documents, noun)}.{first}"]


class LossFinder:
    """Finds the text that one tokenizer loses. For one thread at a time."""

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool = False) -> None:
        self.tokenizer, self._parse_special = tokenizer, parse_special
        self._risk = risk_of(tokenizer)
        self.is_lossless = self._risk is Risk.NONE
        self._drops_middle = lru_cache(50_000)(self._drops_middle_of)

    def note(self, losses: Losses, text: str, place: str, count: int = 1) -> None:
        """Counts texts that are known to lose something, of which `text` is the first."""
        losses.documents += count
        if losses.first is None:
            losses.place, losses.first = place, self.first_loss(text)

    def lossy(self, texts: Sequence[str], encoded: Encoded) -> list[int]:
        """The indexes of the texts that lose something. `encoded` holds their ids, with none added."""
        if self.is_lossless:
            return []
        ends = np.cumsum(encoded.lengths)
        has_unknown = np.zeros(len(texts), bool)
        if self.tokenizer.unknown_id is not None:
            has_unknown[ends.searchsorted(np.flatnonzero(encoded.ids == self.tokenizer.unknown_id), "right")] = True
        others = np.flatnonzero(~has_unknown & ~self._are_spelled(texts, encoded))
        if self._risk is Risk.BY_CHARACTER:
            others = others[self._have_suspects([texts[index] for index in others.tolist()])]
        found = [index for index in np.flatnonzero(has_unknown).tolist() if self._unknown_is_a_loss(texts[index])]
        return sorted(found + [index for index in others.tolist() if self._drops(texts[index])])

    def loses(self, text: str, has_unknown: bool | None = None) -> bool:
        """For one text. `has_unknown` says whether its ids hold the unknown token, which saves encoding it."""
        if self.is_lossless:
            return False
        if self._risk is Risk.BY_CHARACTER and (has_unknown is not None or self.tokenizer.unknown_id is None):
            return self._unknown_is_a_loss(text) if has_unknown else self._drops(text)
        return bool(self.lossy([text], self._encoder.encode([text])))

    def has_unknown(self, ids: Container[int]) -> bool:
        return self.tokenizer.unknown_id is not None and self.tokenizer.unknown_id in ids

    def first_loss(self, text: str) -> Loss | None:
        """Splits a passage at a time, so a long text takes little memory."""
        for start in range(0, len(text), _PASSAGE):
            left = max(start - _MARGIN, 0)
            passage = text[left : start + _PASSAGE + _MARGIN]
            if len(text) > _PASSAGE and self._is_surely_kept(passage):
                continue
            split = self._split(passage)
            ranges = character_offsets(split.data).searchsorted(split.lost)
            inside = np.flatnonzero((ranges[:, 1] > start - left) & (ranges[:, 0] < start - left + _PASSAGE))
            if len(inside):
                begin, end = (ranges[inside[0]] + left).tolist()
                is_unknown = _covers(split.unknown, np.array([split.lost[inside[0], 0]]))[0]
                line, column = text.count("\n", 0, begin) + 1, begin - text.rfind("\n", 0, begin)
                return Loss(text[begin:end][: _SHOWN_CHARACTERS + 1], bool(is_unknown), line, column)
        return None

    @cached_property
    def _encoder(self) -> BulkEncoder:
        return BulkEncoder(self.tokenizer, parse_special=self._parse_special)

    def _split(self, text: str) -> Split:
        return self.tokenizer.split(text, parse_special=self._parse_special)

    def _are_spelled(self, texts: Sequence[str], encoded: Encoded) -> Mask:
        """Where tokens spell their text, a text that is as long as its tokens has lost nothing."""
        if (mark := self.tokenizer.bytes_before_text) is None:
            return np.zeros(len(texts), bool)
        sizes, spelled = np.fromiter(map(utf8_size, texts), np.int64, len(texts)), np.zeros(len(texts), np.int64)
        worded = encoded.lengths > 0
        starts = (np.cumsum(encoded.lengths) - encoded.lengths)[worded]
        spelled[worded] = np.add.reduceat(self._token_sizes.take(encoded.ids), starts, dtype=np.int64) - mark
        are_spelled: Mask = spelled == sizes
        return are_spelled

    @cached_property
    def _token_sizes(self) -> NDArray[np.int32]:
        return self.tokenizer.vocabulary.lengths.astype(np.int32)

    def _unknown_is_a_loss(self, text: str) -> bool:
        """It is none where the text spells the unknown token out, and special tokens are parsed."""
        if self._parse_special and self.tokenizer.unknown_id is not None:
            spelling = self.tokenizer.vocabulary.token_bytes[self.tokenizer.unknown_id].decode()
            return spelling not in text or self.first_loss(text) is not None
        return True

    def _is_surely_kept(self, text: str) -> bool:
        if self._risk is not Risk.BY_CHARACTER or self._suspects(text).any():
            return False
        return not self.has_unknown(self.tokenizer.encode(text, parse_special=self._parse_special))

    def _drops(self, text: str) -> bool:
        """For a text with no unknown token."""
        if self._risk is Risk.BY_CHARACTER:
            suspects = self._suspects(text)
            if not suspects.any():
                return False
            first = int(suspects.argmax())
            for place in (first + np.flatnonzero(suspects[first : first + _PASSAGE])[:_GLANCES]).tolist():
                if self._drops_middle(text[max(place - 1, 0) : place], text[place], text[place + 1 : place + 2]):
                    return True
        return self.first_loss(text) is not None

    def _drops_middle_of(self, before: str, char: str, after: str) -> bool:
        if char in self._characters_in_tokens:  # a longer token may keep it
            return False
        return bool(_is_dropped(self._split(before + char + after), np.array([len(before.encode())]))[0])

    @cached_property
    def _characters_in_tokens(self) -> set[str]:
        return set(b" ".join(self.tokenizer.vocabulary.token_bytes).decode(errors="ignore"))

    def _have_suspects(self, texts: Sequence[str]) -> Mask:
        # The space after each text gives an empty one something to reduce.
        starts = np.cumsum([0, *(len(text) + 1 for text in texts)])[:-1]
        return np.logical_or.reduceat(self._suspects(" ".join([*texts, ""])), starts)

    def _suspects(self, text: str) -> Mask:
        """For each character, whether it is dropped in some position."""
        found = np.zeros(len(text), bool)
        for start in range(0, len(text), _BLOCK - 1):  # blocks overlap, so that each pair is in one
            points = np.frombuffer(text[start : start + _BLOCK].encode("utf-32-le", "surrogatepass"), np.uint32)
            verdicts = self._verdicts.take(points)
            if verdicts.max() == _NEW:
                new = np.unique(points[verdicts == _NEW])
                for first in range(0, len(new), _TRIED_TOGETHER):
                    self._try(new[first : first + _TRIED_TOGETHER])
                verdicts = self._verdicts.take(points)
            block = found[start : start + _BLOCK]
            block |= verdicts & _SUSPECT > 0
            block[1:] |= (verdicts[:-1] & _REWRITTEN > 0) & (verdicts[1:] & _TRAILS > 0)
        return found

    @cached_property
    def _verdicts(self) -> NDArray[np.uint8]:
        """By code point."""
        return np.full(0x110000, _NEW, np.uint8)

    def _try(self, points: NDArray[np.uint32]) -> None:
        """Each character alone; at the start, in the middle and at the end of a word; and after a rewritten one."""
        chars = list(map(chr, points.tolist()))
        split = self._split("".join(f"a {char} {char}a a{char}a a{char} ²{char} " for char in chars))
        is_dropped = _is_dropped(split, character_offsets(split.data)[:-1].reshape(len(chars), -1))
        is_suspect, trails = is_dropped[:, [2, 4, 8, 12]].any(axis=1), is_dropped[:, 15]
        is_rewritten = np.array(
            [ord(char) in _ACCENTS or not unicodedata.is_normalized("NFKC", char) for char in chars]
        )
        self._verdicts[points] = _SUSPECT * is_suspect + _REWRITTEN * is_rewritten + _TRAILS * trails


def _is_dropped(split: Split, places: Offsets) -> Mask:
    return _covers(split.lost, places) & ~_covers(split.unknown, places)


def _covers(ranges: Offsets, places: Offsets) -> Mask:
    """Whether each place is in one of the ranges, which are in order."""
    is_inside: Mask = ranges.ravel().searchsorted(places, "right") % 2 == 1
    return is_inside
