"""Rows as JSON Lines."""

import base64
import datetime
import math
from collections.abc import Mapping
from decimal import Decimal
from typing import IO, cast

import msgspec

from tokenloupe.chunking.output.rows import FIELDS, Row
from tokenloupe.core.wording import quoted


class JsonFields:
    """Turns the values of kept fields into JSON's own, and remembers what that changed."""

    def __init__(self) -> None:
        self._changes: dict[tuple[str, str], None] = {}

    @property
    def warnings(self) -> list[str]:
        return [f"In the field {quoted(name)}, {change}." for name, change in self._changes]

    def convert(self, name: str, value: object) -> object:
        """`value`, which is in the field `name`, with nothing in it that JSON lacks."""
        if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
            return value
        if isinstance(value, Mapping):
            return {str(self.convert(name, key)): self.convert(name, inner) for key, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self.convert(name, inner) for inner in value]
        written, change = _stand_in(value)
        self._changes[name, f"{change}, since JSON has no such values"] = None
        return written


def _stand_in(value: object) -> tuple[str | None, str]:
    """What is written for a value that JSON lacks, and how to say so."""
    if isinstance(value, float):
        return None, "NaN and infinity are written as null"
    if isinstance(value, bytes):
        return base64.b64encode(value).decode(), "bytes are written in Base64"
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat(), "dates and times are written as ISO 8601 text"
    if isinstance(value, Decimal):
        return str(value), "decimals are written as text with all their digits"
    return str(value), f"values of the type {type(value).__name__} are written as text"


class JsonLinesWriter:
    """Writes each row as it comes."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream, self._fields = stream, JsonFields()
        self._given: object = None
        self._converted: dict[str, object] = {}

    @property
    def warnings(self) -> list[str]:
        return self._fields.warnings

    def add(self, row: Row) -> None:
        if kept := cast("Row | None", row.get(FIELDS)):
            if kept is not self._given:
                self._given = kept
                self._converted = {name: self._fields.convert(name, value) for name, value in kept.items()}
            row = row | {FIELDS: self._converted}
        self._stream.write(msgspec.json.encode(row) + b"\n")
