"""The text that a tokenizer has tokens for, but does not give back as it was."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tokenloupe.analysis.corpora.batch import AT_A_TIME, SPACE, Batch, Mask
from tokenloupe.core.spans import Ids, Offsets
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import utf8_size

_EXAMPLE_BYTES = 48
_EXAMPLE_CHARACTERS = 160  # one unknown token can stand for any amount of text
_TOKENS_TO_A_SPACE = 6
_BYTES_CONSIDERED = 100_000  # of those harmed, for an example


class Example(NamedTuple):
    """A stretch of a document, and what the tokenizer decodes its tokens to."""

    before: str
    after: str
    source: str
    id: str
    line: int  # of the file, where the document starts
    text_line: int  # of the document's own text, from 1
    offset: int  # in characters of the document

    @property
    def place(self) -> str:
        document = f"{self.source}:{self.line}"
        return document if self.text_line == 1 else f"line {self.text_line:,} of the document at {document}"


class Located(NamedTuple):
    """The splits of some of a batch's documents, end to end, in the batch's offsets."""

    ids: Ids
    starts: Offsets
    ends: Offsets
    lost: Offsets  # (n, 2) ranges
    dropped: Offsets
    changed: Offsets
    document_starts: Offsets  # for each token

    @classmethod
    def of(cls, splits: Sequence[Split], offsets: Offsets) -> "Located":
        if len(splits) == 1 and not offsets[0]:  # a huge document stands alone in its batch, and is not copied
            [one] = splits
            shifts = np.broadcast_to(offsets, len(one))
            return cls(one.ids, one.starts, one.ends, one.lost, one.dropped, one.changed, shifts)

        def ranges(parts: list[Offsets]) -> Offsets:
            return np.concatenate(parts) + np.repeat(offsets, list(map(len, parts)))[:, None]

        shifts = np.repeat(offsets, list(map(len, splits)))
        return cls(
            np.concatenate([split.ids for split in splits]),
            np.concatenate([split.starts for split in splits]) + shifts,
            np.concatenate([split.ends for split in splits]) + shifts,
            ranges([split.lost for split in splits]),
            ranges([split.dropped for split in splits]),
            ranges([split.changed for split in splits]),
            shifts,
        )

    def tokens_of(self, document_start: int) -> slice:
        starts = self.document_starts
        return slice(bisect_left(starts, document_start), bisect_right(starts, document_start))


class ChangeFinder:
    """A split knows what the normalizer did. What becomes of the spaces between words is the decoder's doing.

    Decoding everything would double the time, so the decoder is asked once about each token that is not plain letters.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._is_known, self._has_mark, self._gets_space = np.zeros((3, len(tokenizer)), bool)

    def changed_bytes(self, batch: Batch, found: Located) -> Mask:
        """Lost bytes are not among them. Where decoding puts in a space, the byte after it counts."""
        is_changed = batch.marked(found.dropped)
        is_first = np.append(True, found.document_starts[1:] != found.document_starts[:-1])[: len(found.ids)]
        # Every skipped space is settled before any word mark is.
        blocks = [slice(first, first + AT_A_TIME + 1) for first in range(0, len(found.ids), AT_A_TIME)]
        for tokens in blocks:
            self._learn(found.ids[tokens])
            self._restore_spaces(batch, found, tokens, is_first[tokens], is_changed)
        for tokens in blocks:
            self._check_word_marks(batch, found, tokens, is_first[tokens], is_changed)
        is_changed |= batch.marked(found.changed)
        for first in np.flatnonzero(is_first & batch.is_space[found.document_starts]).tolist():
            self._mark_indent(batch, found, first, is_changed)
        return is_changed & ~batch.marked(found.lost)

    def _restore_spaces(self, batch: Batch, found: Located, tokens: slice, is_first: Mask, is_changed: Mask) -> None:
        """A skipped space is no change if decoding puts it back."""
        ids, starts, ends = found.ids[tokens], found.starts[tokens], found.ends[tokens]
        has_mark, gets_space = self._has_mark[ids], self._gets_space[ids]
        after_gap = np.flatnonzero(~is_first[1:] & (starts[1:] > ends[:-1])) + 1
        is_restored = gets_space[after_gap] | (gets_space[after_gap - 1] & ~has_mark[after_gap - 1])
        skipped = starts[after_gap[is_restored]] - 1
        is_changed[skipped[batch.data[skipped] == SPACE]] = False

    def _check_word_marks(self, batch: Batch, found: Located, tokens: slice, is_first: Mask, is_changed: Mask) -> None:
        """A word mark is a change if it decodes to a space where there was none, or to none where there was one."""
        ids, starts, ends = found.ids[tokens], found.starts[tokens], found.ends[tokens]
        marked = np.flatnonzero((self._has_mark[ids] & ~is_first)[1:] & (starts[1:] >= ends[:-1])) + 1
        places, is_given = starts[marked], self._gets_space[ids[marked]]
        is_changed[places[is_given & ~batch.is_space[places] & ~batch.is_space[places - 1]]] = True
        is_changed[places[~is_given & (batch.data[places] == SPACE)]] = True

    def _mark_indent(self, batch: Batch, found: Located, first: int, is_changed: Mask) -> None:
        """A decoder may take the whitespace that starts a document for a mark of its own, and strip it."""
        start = found.document_starts[first]
        end = batch.run_ends[batch.run_of_byte[start]]
        last = min(found.starts.searchsorted(end) + 1, found.tokens_of(start).stop)
        back = self._tokenizer.decode(found.ids[first:last])
        kept = utf8_size(back) - utf8_size(back.lstrip())
        is_changed[start + np.flatnonzero(~is_changed[start:end])[kept:]] = True

    def _learn(self, ids: Ids) -> None:
        for token_id in np.unique(ids[~self._is_known[ids]]).tolist():
            piece = self._tokenizer.vocabulary.token_bytes[token_id]
            self._is_known[token_id], self._has_mark[token_id] = True, piece.startswith(b" ")
            if piece == b" " or piece.removeprefix(b" ").decode(errors="replace").isalnum():
                self._gets_space[token_id] = piece.startswith(b" ")
            else:
                self._gets_space[token_id] = " " in self._tokenizer.decode([token_id, token_id])


def _first_marked(is_marked: Mask) -> Offsets:
    found = np.empty(0, np.int64)
    for start in range(0, len(is_marked), AT_A_TIME):
        if len(found) < _BYTES_CONSIDERED:
            found = np.append(found, start + np.flatnonzero(is_marked[start : start + AT_A_TIME]))
    return found[:_BYTES_CONSIDERED]


def example_of(tokenizer: Tokenizer, batch: Batch, found: Located, index: int, is_harmed: Mask) -> Example:
    """Where the harmed bytes lie thickest in document `index`, widened to whole words."""
    begin, end, document = int(batch.starts[index]), int(batch.ends[index]), batch.documents[index]
    harmed = begin + _first_marked(is_harmed[begin:end])
    place = int(harmed[np.argmax(harmed.searchsorted(harmed + _EXAMPLE_BYTES) - np.arange(len(harmed)))])
    own = found.tokens_of(begin)
    ids, starts, ends = found.ids[own], found.starts[own], found.ends[own]

    def is_edge(token: int) -> bool:
        if token in (0, len(ids)):
            return True
        return bool(starts[token] >= ends[token - 1] > starts[token - 1] and batch.data[starts[token]] & 0xC0 != 0x80)

    def edge_from(token: int, step: int) -> int:
        """The nearest start of a word that way, or else of a character."""
        tokens = range(token, len(ids) + 1) if step > 0 else range(token, -1, -1)
        for each in filter(is_edge, tokens[:_TOKENS_TO_A_SPACE]):
            if each in (0, len(ids)) or batch.is_space[ends[each - 1]]:
                return each
        return next(filter(is_edge, tokens))

    first = edge_from(max(int(starts.searchsorted(place)) - 1, 0), -1)
    last = edge_from(int(starts.searchsorted(place + _EXAMPLE_BYTES)), 1)
    left, right = (int(starts[first]) if first else begin), (int(ends[last - 1]) if last < len(ids) else end)
    before, after = batch.joined[left:right].decode(errors="ignore"), tokenizer.decode(ids[first:last])
    ahead = batch.joined[begin:left].decode(errors="ignore")
    if first and before.startswith(" ") and not before[1:2].isspace():
        ahead, before, after = ahead + " ", before[1:], after.removeprefix(" ")
    shown = (text if len(text) <= _EXAMPLE_CHARACTERS else f"{text[:_EXAMPLE_CHARACTERS]}…" for text in (before, after))
    before, after = shown
    return Example(before, after, document.source, document.id, document.line, ahead.count("\n") + 1, len(ahead))
