"""Comparing two sequences."""

from collections.abc import Sequence


def first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    """The first place where they differ; the length of the shorter, if the other starts with it."""
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
