"""Which columns of a Parquet file hold the ids and the mask, under the names that fine-tuning tools give them."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tokenloupe.shards.masks.rows import Flags, MaskedRows, Numbers

_NO_LOSS = -100
_FLAG_COLUMNS = ("assistant_masks", "completion_mask", "loss_mask", "label_mask", "labels_mask")
_PADDING_COLUMNS = ("attention_mask", "segment_ids")  # 0 where there is no token
_NEVER_IDS = ("labels", "positions", "position_ids", "seq_lengths", "token_type_ids", *_FLAG_COLUMNS, *_PADDING_COLUMNS)


@dataclass(frozen=True)
class MaskLayout:
    """The columns of one sequence. A preference pair has two."""

    ids: str
    prompt: str | None = None  # ids that stand before these and are not trained on, as in TRL's pairs
    labels: str | None = None
    flags: tuple[str, ...] = ()  # a token is trained on if all of these say so
    padding: str | None = None

    @property
    def id_columns(self) -> list[str]:
        return [self.prompt, self.ids] if self.prompt else [self.ids]

    @property
    def mask_columns(self) -> list[str]:
        return [self.labels] if self.labels else list(self.flags)

    @property
    def columns(self) -> list[str]:
        return [*self.id_columns, *self.mask_columns, *([self.padding] if self.padding else [])]

    @property
    def has_mask(self) -> bool:
        return bool(self.prompt or self.mask_columns)

    def read_ids(self, table: Any) -> tuple[NDArray[Any], Numbers]:
        """The ids of an Arrow table or batch end to end, and each row's length."""
        ids, lengths = flattened(table[self.ids])
        if not self.prompt:
            return ids, lengths
        prompts, prompt_lengths = flattened(table[self.prompt])
        return _joined(prompts, ids, _after(prompt_lengths, lengths)), prompt_lengths + lengths

    def read_rows(self, table: Any, first: int = 0) -> MaskedRows:
        ids, lengths = flattened(table[self.ids])
        trained, misfits, labels, padding = np.ones(len(ids), bool), np.zeros(len(lengths), bool), None, None
        for name in self.mask_columns:
            gap = _NO_LOSS if self.labels else 0
            values, own_lengths = flattened(table[name], gap)
            values = _fitted(values, own_lengths, lengths, gap)
            misfits |= own_lengths != lengths
            trained &= values != gap
            labels = values if self.labels else None
        if self.padding:
            padding = _fitted(*flattened(table[self.padding]), lengths, 1) == 0
        if self.prompt:
            prompts, prompt_lengths = flattened(table[self.prompt])
            in_reply, lengths = _after(prompt_lengths, lengths), prompt_lengths + lengths
            ids, trained = _joined(prompts, ids, in_reply), _joined(False, trained, in_reply)
            labels = None if labels is None else _joined(_NO_LOSS, labels, in_reply)
        return MaskedRows(first, np.append(0, np.cumsum(lengths)), ids, trained, labels, padding, misfits)


def find_layouts(integers: Collection[str], booleans: Collection[str]) -> list[MaskLayout]:
    """From the columns that hold lists of each. One layout, or the chosen and the rejected one, or none."""
    lists = {*integers, *booleans}

    def around(ids: str, pattern: str = "{}") -> MaskLayout:
        labels = pattern.format("labels")
        flags = tuple(name for name in map(pattern.format, _FLAG_COLUMNS) if name in lists)
        padding = next((name for name in map(pattern.format, _PADDING_COLUMNS) if name in lists), None)
        return MaskLayout(ids, None, labels if labels in integers and labels != ids else None, flags, padding)

    sides = ("chosen", "rejected")
    for patterns in ([f"{side}_{{}}" for side in sides], [f"{{}}_{side}" for side in sides], ["{}", "rejected_{}"]):
        pair = [around(pattern.format("input_ids"), pattern) for pattern in patterns]
        if all(each.ids in integers and each.has_mask for each in pair):
            return pair
    for ids in ("ids", "input_ids"):
        if all(f"{part}_{ids}" in integers for part in ("prompt", *sides)):
            labels = [name if name in integers else None for name in ("chosen_labels", "rejected_labels")]
            return [MaskLayout(f"{side}_{ids}", f"prompt_{ids}", own) for side, own in zip(sides, labels, strict=True)]
    likely = ("input_ids", "ids", "tokens", *(name for name in integers if name not in _NEVER_IDS), *integers)
    return [around(name) for name in likely if name in integers][:1]


def flattened(column: Any, gap: int = 0) -> tuple[NDArray[Any], Numbers]:
    """A column of lists as its values end to end, with `gap` for a null, and each row's length."""
    import pyarrow as pa
    import pyarrow.compute as pc

    values = pc.list_flatten(column)
    if pa.types.is_boolean(values.type) or (gap < 0 and not pa.types.is_signed_integer(values.type)):
        values = values.cast(pa.int64(), safe=False)
    lengths = pc.list_value_length(column).fill_null(0).to_numpy()
    return values.fill_null(gap).to_numpy(), lengths.astype(np.int64)


def _after(prompt_lengths: Numbers, reply_lengths: Numbers) -> Flags:
    """For each token of rows that are a prompt and then a reply, whether it is in the reply."""
    sizes = np.column_stack([prompt_lengths, reply_lengths]).ravel()
    return np.repeat(np.tile([False, True], len(prompt_lengths)), sizes)


def _joined(prompts: ArrayLike, replies: NDArray[Any], in_reply: Flags) -> NDArray[Any]:
    joined = np.empty(len(in_reply), replies.dtype)
    joined[in_reply], joined[~in_reply] = replies, prompts
    return joined


def _fitted(values: NDArray[Any], lengths: Numbers, wanted: Numbers, gap: int) -> NDArray[Any]:
    """Each row cut or filled to its wanted length, so that one bad row does not shift the masks of the others."""
    if np.array_equal(lengths, wanted):
        return values
    kept = np.minimum(lengths, wanted)
    fitted = np.full(wanted.sum(), gap, values.dtype)
    fitted[~_after(kept, wanted - kept)] = values[~_after(kept, lengths - kept)]
    return fitted
