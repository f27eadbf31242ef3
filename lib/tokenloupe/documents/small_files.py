"""Files that are read whole, such as a template or a list of ids."""

import sys
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.documents.encoding import decode_text


def read_text(path: str | Path) -> str:
    """A small file that is not a corpus, or standard input for `-`."""

    if str(path) == "-":
        return decode_text(sys.stdin.buffer.read(), "standard input").text
    try:
        return decode_text(Path(path).read_bytes(), str(path)).text
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
