"""What can be wrong with a loss mask, found a batch of rows at a time."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from tokenloupe.shards.masks.endings import TAIL_TOKENS, Endings
from tokenloupe.shards.masks.rows import Flags, MaskedRows, Numbers

ROWS_KEPT = 100  # of each fault in each file; the rest are only counted
_SPECIAL_PADDING, _PLAIN_PADDING = 3, 16  # repeats of an id at a row's edge that can only be padding


class Fault(StrEnum):
    """The ways in which a row's mask can be wrong."""

    ALL_MASKED = "all_masked"
    WRONG_LENGTH = "wrong_length"
    WRONG_LABELS = "wrong_labels"
    SHIFTED_LABELS = "shifted_labels"
    TRAINED_PADDING = "trained_padding"
    NO_TRAINED_END = "no_trained_end"
    CUT_REPLY = "cut_reply"


@dataclass(frozen=True)
class Expectations:
    """What is known about how the rows were made."""

    endings: Endings | None = None  # with a tokenizer
    has_replies: bool = True  # False if whole conversations are trained on
    rows_continue: bool = False  # an example was cut on purpose, and goes on in another row


class MaskCheck:
    """Takes the rows of one file in order."""

    def __init__(self, expected: Expectations) -> None:
        self.expected = expected
        self.tokens = self.trained = 0
        self.counts = Counter[Fault]()
        self.rows = defaultdict[Fault, list[int]](list)
        self._open_row: int | None = None  # it ended inside a reply, and the next batch may go on with that

    def add(self, rows: MaskedRows, *, by_offset: bool = False) -> None:
        """With `by_offset`, faults are placed by their token, as the file has no rows."""
        if not len(rows.lengths):
            return
        if not rows.trained[:1].any():
            self.finish()
        self._open_row = None
        self.tokens, self.trained = self.tokens + len(rows.ids), self.trained + int(rows.trained.sum())
        misfits = np.zeros(len(rows.lengths), bool) if rows.misfits is None else rows.misfits
        wrong, shifted = _wrong_labels(rows)
        sound = ~misfits & ~wrong
        padding = self._padding(rows)
        found = {
            Fault.WRONG_LENGTH: misfits,
            Fault.WRONG_LABELS: wrong & ~shifted & ~misfits,
            Fault.SHIFTED_LABELS: shifted,
            Fault.ALL_MASKED: (rows.count(rows.trained) == 0) & ~misfits & rows.whole,
            Fault.TRAINED_PADDING: (rows.count(rows.trained & padding) > 0) & ~misfits,
        }
        for fault, flags in found.items():
            self._note(fault, np.flatnonzero(flags) + rows.first)
        if self.expected.endings and self.expected.has_replies and len(rows.ids):
            self._check_ends(rows, self.expected.endings, sound, padding, by_offset)

    def finish(self) -> None:
        if self._open_row is not None:
            self._note(Fault.CUT_REPLY, np.array([self._open_row]))
        self._open_row = None

    def _note(self, fault: Fault, numbers: Numbers) -> None:
        kept = self.rows[fault]
        numbers = numbers[numbers != kept[-1]] if kept else numbers  # a very long row comes in several batches
        self.counts[fault] += len(numbers)
        kept += numbers[: ROWS_KEPT - len(kept)].tolist()

    def _padding(self, rows: MaskedRows) -> Flags:
        """As the file marks it, or else one id repeated at either edge of a row."""
        if rows.padding is not None:
            return rows.padding
        ids, endings = rows.ids, self.expected.endings
        padding = np.zeros(len(ids), bool)
        if not rows.whole or not len(ids):
            return padding
        is_change = np.concatenate([[True], ids[1:] != ids[:-1], [True]])
        is_change[rows.edges] = True
        changes = np.flatnonzero(is_change)
        starts, ends = rows.edges[:-1][rows.lengths > 0], rows.edges[1:][rows.lengths > 0]
        tails = changes[changes.searchsorted(ends) - 1], ends
        heads = starts, changes[changes.searchsorted(starts) + 1]
        for (firsts, lasts), is_tail in ((tails, True), (heads, False)):
            special = endings.is_special(ids[firsts]) if endings else np.zeros(len(firsts), bool)
            # Text may repeat an id too, as in a row of dashes, so an ordinary one passes only if it is 0.
            plain = (lasts - firsts >= _PLAIN_PADDING) & ((ids[firsts] == 0) | (endings is None))
            for place in np.flatnonzero(special | (plain & (not self.expected.rows_continue))).tolist():
                first, last = int(firsts[place]), int(lasts[place])
                if endings and endings.is_pad(int(ids[first])):
                    padding[first:last] = True
                elif last - first >= _SPECIAL_PADDING:  # the one next to the text may be its own EOS or BOS
                    padding[first + is_tail : last - (not is_tail)] = True
        return padding

    def _check_ends(self, rows: MaskedRows, endings: Endings, sound: Flags, padding: Flags, by_offset: bool) -> None:
        trained = rows.trained & ~padding
        is_edge = np.zeros(len(trained) + 1, bool)
        is_edge[rows.edges] = True
        starts = np.flatnonzero(trained & (is_edge[:-1] | ~np.roll(trained, 1)))
        ends = np.flatnonzero(trained & (is_edge[1:] | ~np.roll(trained, -1))) + 1
        # A row that is all trained on is plain text, with no reply. Some tools leave out each row's first token.
        has_prompt = rows.count(~rows.trained & ~padding & ~is_edge[:-1]) > 0
        is_remnant = is_edge[starts] & (ends - starts < TAIL_TOKENS) & (self.expected.rows_continue or not rows.whole)
        judged = (sound & has_prompt)[rows.row_of(starts)] & ~is_remnant
        starts, ends = starts[judged], ends[judged]
        is_last = is_edge[ends] | np.append(padding, True)[ends]
        unended = ~endings.ended(rows.ids, starts, ends)

        def numbers(flags: Flags) -> Numbers:
            return np.unique(ends[flags] - 1 if by_offset else rows.row_of(starts[flags])) + rows.first

        self._note(Fault.NO_TRAINED_END, numbers(unended & ~is_last))
        if rows.whole and not self.expected.rows_continue:
            goes_on = is_edge[ends] & np.append(rows.trained, True)[ends]  # as when packing cuts anywhere
            self._note(Fault.CUT_REPLY, numbers(unended & is_last & ~goes_on))
            self._open_row = next(iter(numbers(unended & (ends == len(trained))).tolist()), None)


def _wrong_labels(rows: MaskedRows) -> tuple[Flags, Flags]:
    """The rows with a label that is not its id, and those of them whose labels are all the id beside."""
    shifted = np.zeros(len(rows.lengths), bool)
    if rows.labels is None:
        return shifted, shifted
    differs = rows.trained & (rows.labels != rows.ids)
    wrong = rows.count(differs) > 0
    if wrong.any():
        filled = rows.lengths > 0
        for step, outermost in ((-1, rows.edges[1:][filled] - 1), (1, rows.edges[:-1][filled])):
            judged = rows.trained.copy()
            judged[outermost] = False  # it has no neighbour in its row
            fits = rows.count(judged & (rows.labels != np.roll(rows.ids, step))) == 0
            shifted |= fits & (rows.count(judged & differs) > 0)
    return wrong, shifted
