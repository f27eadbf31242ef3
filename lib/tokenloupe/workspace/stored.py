"""Stored records are JSON objects with a `format_version`."""

from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tokenloupe.core.errors import InputError

Stored = TypeVar("Stored")


def encode_stored(record: msgspec.Struct) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def read_stored(path: Path, kind: type[Stored], version: int, *, damage: str) -> Stored:
    """`damage` words the error for an unreadable file, with `{}` for the cause."""
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if (found := fields.get("format_version")) == version:
            return msgspec.convert(fields, kind)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} {damage.format(error)}") from None
    if not isinstance(found, int):
        raise InputError(f"{path} {damage.format('it has no format version')}")
    raise InputError(f"{path} has format version {found}, and this reads {version}. Upgrade tokenloupe.")
