"""What each kind of file offers."""

from collections.abc import Mapping
from typing import Protocol

from tokenloupe.training.prune.pieces import Pieces

NewIds = Mapping[int, int]  # for each old id that stays, in order


class Prunable(Protocol):
    def pieces(self) -> Pieces: ...

    def files(self, new_ids: NewIds) -> dict[str, bytes]:
        """The folder's files with only these tokens, the main one first."""
