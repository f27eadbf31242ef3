"""Where each document lies in a shard, and where it came from: `start,end,id,source,line`, gzipped.

This is dolma's index. Every other format gets the same file, in a `sources` folder.
"""

import csv
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.shards.remote_path import StorageError

SUFFIX = ".csv.gz"
_MAX_LINE = 1 << 20


class Origin(NamedTuple):
    """A stretch of a shard, and the document that it came from."""

    start: int  # in tokens
    end: int
    id: str
    source: str
    line: int


def apart_from(shard: Path) -> Path:
    """Where a shard's index lies in every format but dolma's."""
    return shard.parent / "sources" / (shard.stem + SUFFIX)


def compress(rows: Iterable[tuple[int, int, str, str, int]]) -> bytes:
    """One gzip member, with no time stamp. Members can be joined."""
    text = io.StringIO()
    csv.writer(text).writerows(
        (start, end, _one_line(name), _one_line(source), line) for start, end, name, source, line in rows
    )
    return gzip.compress(text.getvalue().encode(errors="replace"), compresslevel=1, mtime=0)


def _one_line(text: str) -> str:
    # OLMo-core reads the index line by line.
    return text.replace("\n", "\\n").replace("\r", "\\r")


def read_rows(path: Path, skip: int = 0) -> Iterator[Origin]:
    number = skip
    try:
        with (
            path.open("rb") as packed,
            gzip.open(packed, "rt", encoding="utf-8", errors="replace", newline="") as stream,
        ):
            rows = csv.reader(iter(lambda: stream.readline(_MAX_LINE), ""))
            for start, end, name, source, line in islice(rows, skip, None):
                yield Origin(int(start), int(end), name, source, int(line))
                number += 1
    except StorageError:
        raise
    except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
        raise InputError(f"{path.name} cannot be read past row {number:,}: {error}") from None


def read_spans(path: Path) -> NDArray[np.int64]:
    """Each row's start and end."""
    try:
        return np.fromiter((row[:2] for row in read_rows(path)), np.dtype((np.int64, 2)))
    except OverflowError:
        raise InputError(f"{path.name} holds an offset that is too large to be true.") from None


def read_row(path: Path, number: int) -> Origin | None:
    return next(read_rows(path, number), None)
