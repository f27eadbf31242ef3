"""Stored records are JSON objects with a `format_version`. An old one is read through a chain of upgrades."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tokenloupe.core.errors import InputError

Stored = TypeVar("Stored")
# From one version's fields to the next one's. The first in a record's list takes version 1.
# A new field with a default needs none.
Upgrade = Callable[[dict[str, Any]], dict[str, Any]]


def current_version(upgrades: Sequence[Upgrade]) -> int:
    """The version that is written today: 1, and one more for each upgrade."""
    return len(upgrades) + 1


def encode_stored(record: msgspec.Struct | dict[str, Any]) -> bytes:
    return msgspec.json.format(msgspec.json.encode(record)) + b"\n"


def read_stored(path: Path, kind: type[Stored], upgrades: Sequence[Upgrade], *, damage: str) -> Stored:
    """The record at its current version; the file stays as it is.

    `damage` words the error for an unreadable file, with `{}` for the cause.
    """
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} {damage.format(error)}") from None
    return decode_stored(data, str(path), kind, upgrades, damage=damage)


def decode_stored(data: bytes, place: str, kind: type[Stored], upgrades: Sequence[Upgrade], *, damage: str) -> Stored:
    """As `read_stored`, for bytes that came from `place`."""
    current = current_version(upgrades)
    try:
        fields = msgspec.json.decode(data, type=dict[str, Any])
        found = fields.get("format_version")
        if type(found) is not int or found < 1:
            raise ValueError("it has no format version")
        if found <= current:
            return msgspec.convert(_upgraded(fields, found, upgrades), kind)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} {damage.format(error)}") from None
    raise InputError(f"{place} has format version {found}, and this reads up to {current}. Upgrade tokenloupe.")


def _upgraded(fields: dict[str, Any], found: int, upgrades: Sequence[Upgrade]) -> dict[str, Any]:
    for version, upgrade in enumerate(upgrades[found - 1 :], found):
        try:
            fields = upgrade(fields) | {"format_version": version + 1}
        except (LookupError, TypeError, AttributeError) as error:  # a step sees fields that nothing has checked yet
            raise ValueError(f"it is not as version {version} was written ({error!r})") from None
    return fields
