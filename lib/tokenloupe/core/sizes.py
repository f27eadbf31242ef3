"""Sizes as people write them. MB is 10^6 bytes, and MiB 2^20.

The libraries multiply floats: humanfriendly, bitmath and Dask all read 4.1MB as 4,099,999 bytes, and a shard size that
moved would stop a stored export from resuming. humanfriendly also takes `2Gi` for 2 GB, and Dask a bare `MB` for 1 MB.
"""

import re
from decimal import Decimal

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

_SIZE = re.compile(r"\s*(\d[\d_]{0,20}(?:\.\d{1,9})?)\s*(?:([kmgt])(i?))?b?\s*", re.IGNORECASE | re.ASCII)


def parse_size(size: str | float) -> int:
    if isinstance(size, int) or (isinstance(size, float) and size.is_integer()):  # such as 1e9
        return int(size)
    if not (match := _SIZE.fullmatch(size := str(size))):
        raise InputError(f"{quoted(size)} is not a size. Write bytes, or a number with a unit, such as 500MB or 1GiB.")
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return int(Decimal(match[1].replace("_", "")) * (1024 if match[3] else 1000) ** power)


def show_size(size: float) -> str:
    for unit, scale in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f} {unit}"
    return f"{size:.0f} B"
