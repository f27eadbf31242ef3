"""Rows of ids back to text, with masked labels shown for what they are."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple, SupportsIndex

from tokenloupe.core.errors import InputError
from tokenloupe.core.id_lists import MASKED
from tokenloupe.core.pasted_ids.reader import read_pasted
from tokenloupe.core.pasted_ids.rows import IdRow, PastedIds
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted, quoted

GivenIds = str | Iterable[SupportsIndex] | Iterable[Iterable[SupportsIndex]]
_MOST_NAMED = 6


class DecodedRow(NamedTuple):
    """One sequence. `masked` counts its labels of -100, and `name` is what the paste called it."""

    text: str
    ids: list[int]
    masked: int
    name: str


class DecodedText(str):
    """The text of some ids: a string with a line for each of its `rows`. `notes` say what was passed over."""

    rows: list[DecodedRow]
    notes: list[str]

    @property
    def masked(self) -> int:
        """How many labels were -100."""
        return sum(row.masked for row in self.rows)

    def to_json(self) -> dict[str, object]:
        """What `tokenloupe decode --json` prints."""
        rows = [row._asdict() for row in self.rows]
        return {"text": str(self), "rows": rows, "masked": self.masked, "notes": self.notes}


def rows_of(given: GivenIds) -> PastedIds:
    """The rows of a paste, of a list or an array with one or two dimensions, or of a tokenizer's whole output."""
    if isinstance(given, str):
        return read_pasted(given)
    if isinstance(given, Mapping) and "input_ids" in given:
        return PastedIds(rows_of(given["input_ids"]).rows, [str(name) for name in given if name != "input_ids"])
    if isinstance(given, bytes | bytearray | Mapping) or not isinstance(given, Iterable):
        raise TypeError(f"The ids must be a list or an array of whole numbers, not {type(given).__name__}.")
    items = given.tolist() if hasattr(given, "tolist") else list(given)
    is_batch = items and all(isinstance(item, list | tuple) or getattr(item, "ndim", 0) for item in items)
    return PastedIds([IdRow(_whole_numbers(row)) for row in (items if is_batch else [items])])


def _whole_numbers(row: object) -> list[int]:
    assert isinstance(row, Iterable)
    numbers = []
    for place, item in enumerate(row, 1):
        if not isinstance(item, SupportsIndex):
            raise InputError(f"Ids must be whole numbers; number {place:,} in the list is {quoted(str(item))}.")
        numbers.append(item.__index__())
    return numbers


def decode_rows(tokenizer: Tokenizer, pasted: PastedIds) -> DecodedText:
    """Each row is decoded on its own."""
    rows = []
    for number, row in enumerate(pasted.rows, 1):
        try:
            rows.append(DecodedRow(_text(tokenizer, row), row.ids, row.masked, row.name))
        except InputError as error:
            raise InputError(f"Row {number}: {error}" if len(pasted.rows) > 1 else str(error)) from None
    decoded = DecodedText("\n".join(row.text for row in rows))
    decoded.rows, decoded.notes = rows, notes_on(pasted)
    return decoded


def _text(tokenizer: Tokenizer, row: IdRow) -> str:
    if row.masked:
        # Checked whole, so that an error counts the masked places too.
        tokenizer.split_ids([tokenizer.vocabulary.highest_id if each == MASKED else each for each in row.ids])
    return "".join(mask_text(len(ids)) if masked else tokenizer.decode(ids) for masked, ids in runs(row))


def runs(row: IdRow) -> Iterator[tuple[bool, list[int]]]:
    """The row's stretches in order, each with whether it is masked."""
    return ((masked, list(ids)) for masked, ids in groupby(row.ids, lambda each: each == MASKED))


def mask_text(count: int) -> str:
    """What stands in the text for a run of masked labels."""
    return f"[{count:,} masked]"


def notes_on(pasted: PastedIds) -> list[str]:
    """How the ids were read, unless they were one plain list."""
    notes = list(pasted.remarks)
    if len(pasted.rows) > 1:
        notes.append(f"{counted(len(pasted.rows), 'row')}, each decoded on its own.")
    if masked := sum(row.masked for row in pasted.rows):
        notes.append(f"{counted(masked, 'label')} masked with {MASKED}, which stands for no text.")
    if pieces := list(dict.fromkeys(pasted.passed_over)):
        more = f" and {len(pieces) - _MOST_NAMED:,} more" if len(pieces) > _MOST_NAMED else ""
        notes.append(f"Passed over: {', '.join(map(quoted, pieces[:_MOST_NAMED]))}{more}.")
    return notes
