"""What changed from one vocabulary to another."""

from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from tokenloupe.analysis.vocabularies.facts import fact_sheet
from tokenloupe.core.tokenizer import Tokenizer


@dataclass(frozen=True)
class VocabularyChanges:
    """From `a` to `b`, special tokens included. The lists hold ids, in order."""

    same: list[int]  # the same token under the same id
    renumbered: list[tuple[int, int]]
    removed: list[int]  # in a
    added: list[int]  # in b
    settings: dict[str, tuple[str, str]]  # the lines of the fact sheets that differ


def difference(a: Tokenizer, b: Tokenizer) -> VocabularyChanges:
    """What changed in tokens and settings from `a` to `b`."""
    old, new = _by_identity(a), _by_identity(b)
    ours, theirs = _with_twins(old, new)
    added, twins = _with_twins(new, old)
    moved = (theirs >= 0) & (ours != theirs)
    before, after = fact_sheet(a), fact_sheet(b)
    return VocabularyChanges(
        same=ours[ours == theirs].tolist(),
        renumbered=list(zip(ours[moved].tolist(), theirs[moved].tolist(), strict=True)),
        removed=ours[theirs < 0].tolist(),
        added=added[twins < 0].tolist(),
        settings={name: (before[name], after[name]) for name in before if before[name] != after[name]},
    )


def _with_twins(own: dict[object, int], other: dict[object, int]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The ids in order, and for each the id of the same entry in `other`, or -1."""
    ids, twins = np.fromiter(own.values(), np.int64), np.fromiter(map(other.get, own, repeat(-1)), np.int64)
    order = np.lexsort((twins, ids))
    return ids[order], twins[order]


def _by_identity(tokenizer: Tokenizer) -> dict[object, int]:
    """Every entry: ordinary ones by their bytes, the duplicates of those by spelling too, special ones by text."""
    vocabulary = tokenizer.vocabulary
    identities: dict[object, int] = {**vocabulary.id_by_bytes}  # type: ignore[dict-item]
    winners = np.fromiter(identities.values(), np.int64)
    for token_id in np.setdiff1d(vocabulary.ordinary_ids, winners, assume_unique=True).tolist():
        identities[vocabulary.token_bytes[token_id], vocabulary.spelling(token_id)] = token_id
    identities.update(tokenizer.special_tokens.items())
    return identities
