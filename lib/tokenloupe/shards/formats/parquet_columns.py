"""The columns of our Parquet files, under the names and in the form that trainers take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.shards.columns import LOSS_MASK, PAIR_PART, SEGMENT_IDS, Column, Columns, PairPart

INPUT_IDS, LABELS, SEQ_LENGTHS = "input_ids", "labels", "seq_lengths"
IGNORED = -100  # the label of a token that is not trained on


class Lists(NamedTuple):
    """A list for each row."""

    offsets: NDArray[np.integer]
    values: NDArray[Any]


def stored_count(columns: Sequence[Column]) -> int:
    """How many columns a file has, the ids among them."""
    if PAIR_PART in columns:
        return 5
    return 1 + len(columns) + (LOSS_MASK in columns and SEGMENT_IDS in columns)


def stored_columns(ids: NDArray[Any], columns: Columns, offsets: NDArray[np.int32]) -> dict[str, Lists]:
    stored = {INPUT_IDS: Lists(offsets, ids)}
    if LOSS_MASK in columns:
        labels = np.where(columns[LOSS_MASK], ids, IGNORED)
        if PAIR_PART in columns:
            return _pair_columns(ids, labels, columns[PAIR_PART], offsets)
        stored[LABELS] = Lists(offsets, labels)
    stored |= {column.name: Lists(offsets, values) for column, values in columns.items() if column != LOSS_MASK}
    if LOSS_MASK in columns and SEGMENT_IDS in columns:
        stored[SEQ_LENGTHS] = _segment_lengths(columns[SEGMENT_IDS], offsets)
    return stored


def _segment_lengths(segment_ids: NDArray[np.integer], offsets: NDArray[np.int32]) -> Lists:
    """TRL keeps packed examples apart by these. They must add up to the row, so its padding is one more segment."""
    bounds = np.union1d(np.flatnonzero(np.diff(segment_ids)) + 1, offsets)
    return Lists(bounds.searchsorted(offsets), np.diff(bounds).astype(np.int32))


def _pair_columns(
    ids: NDArray[Any], labels: NDArray[Any], parts: NDArray[np.integer], offsets: NDArray[np.int32]
) -> dict[str, Lists]:
    """`prompt_ids`, `chosen_ids` and `rejected_ids`, as TRL's DPO trainer batches them, and each reply's labels."""
    stored = {}
    for part in PairPart:
        places, name = np.flatnonzero(parts == part), part.name.lower()
        stored[f"{name}_ids"] = Lists(places.searchsorted(offsets), ids[places])
        if part != PairPart.PROMPT:
            stored[f"{name}_labels"] = Lists(places.searchsorted(offsets), labels[places])
    return stored
