"""What an export moves: sequences of ids, and columns with a value for each id."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.documents.document import Document


class Column(NamedTuple):
    """Something that goes with each id. Cutting, packing and resuming carry it without knowing what it means."""

    name: str
    dtype: type[np.int32] | type[np.uint8]  # Parquet's bound on its size counts on four bytes at most
    padding: int  # its value where a packed row has no token


SEGMENT_IDS = Column("segment_ids", np.int32, 0)  # which piece of a packed row, from 1
POSITIONS = Column("positions", np.int32, 0)  # from 0 in each piece
LOSS_MASK = Column(
    "loss masks", np.uint8, 0
)  # 1 where the token is trained on. Each format has its own way to store it
PAIR_PART = Column("preference pairs", np.uint8, 0)  # a PairPart


class PairPart(IntEnum):
    """A preference pair is one sequence of these three, in this order."""

    PROMPT = 0
    CHOSEN = 1
    REJECTED = 2


Columns = Mapping[Column, NDArray[np.integer]]
NO_COLUMNS: Columns = MappingProxyType({})  # shared, so that ids alone cost no more


@dataclass(slots=True)
class TokenSequence:
    """What a shard stores as one unit: a document, a window of one, or a packed row."""

    ids: NDArray[np.uint32]
    columns: Columns  # each as long as the ids
    parts: list[tuple[Document, int, bool]]  # each document in it, its tokens here, and whether it starts here
    number: int = 0  # of its document in the stream, for resuming

    def cut(self, start: int, end: int) -> "TokenSequence":
        """A stretch of a sequence that is not packed."""
        [(document, _, starts_here)] = self.parts
        ids, columns = self.ids[start:end], self.columns
        if columns is not NO_COLUMNS:
            columns = {column: values[start:end] for column, values in columns.items()}
        return TokenSequence(ids, columns, [(document, len(ids), starts_here and not start)], self.number)
