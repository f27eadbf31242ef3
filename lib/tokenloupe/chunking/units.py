"""The stretches of a text that stay whole when they fit."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter


@dataclass(slots=True)
class Unit:
    """A block, a row, an item or a statement, in character offsets."""

    start: int
    end: int
    kind: str  # that of a `Block`, or "statement"

    def parts(self) -> Sequence["Unit"]:
        """The units inside it, in order. There may be text between them."""
        return ()


def last_before(units: Sequence[Unit], offset: int) -> Unit | None:
    """The last of these neighbours that starts before `offset`."""
    place = bisect_left(units, offset, key=attrgetter("start"))
    return units[place - 1] if place else None


def around(units: Sequence[Unit], offset: int) -> Unit | None:
    """The one of these neighbours that a cut at `offset` would divide."""
    unit = last_before(units, offset)
    return unit if unit and offset < unit.end else None
