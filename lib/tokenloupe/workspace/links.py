"""Saved work that travels in an address: its record, compressed, in URL-safe base 64."""

import base64
import zlib

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.workspace import stored
from tokenloupe.workspace.work import UPGRADES, SavedWork, Values

LONGEST_PACKED = 7_500  # characters; proxies commonly refuse a request line over 8 kB
_MOST_BYTES = 500_000  # when unpacked
_DAMAGE = "is damaged or cut short."


def pack_link(values: Values) -> str | None:
    """None if the values are too long for an address."""
    data = msgspec.json.encode(SavedWork(stored.current_version(UPGRADES), values))
    if len(data) > _MOST_BYTES:
        return None
    packed = base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
    return packed if len(packed) <= LONGEST_PACKED else None


def unpack_link(packed: str) -> Values:
    """InputError for anything that `pack_link` did not make."""
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(packed + "=="), _MOST_BYTES + 1)
    except (ValueError, zlib.error):
        raise InputError(f"The link {_DAMAGE}") from None
    if len(data) > _MOST_BYTES:
        raise InputError("The link unpacks to more than a link can hold.")
    if not unpacker.eof:
        raise InputError(f"The link {_DAMAGE}")
    return stored.decode_stored(data, "The link", SavedWork, UPGRADES, damage=_DAMAGE).values
