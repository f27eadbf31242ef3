"""Puts uploads into the workspace."""

import errno
import itertools
import re
import shutil
import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from tokenloupe.core.errors import InputError

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(name: str) -> str:
    """A file name that stays in its folder on any system, and cannot pass for a flag or part of a SPEC."""
    name = re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", name)[-1]).lstrip(".-").rstrip(".")
    # The end is kept, for its extension.
    name = name.encode()[-150:].decode(errors="ignore").lstrip(".-") or "upload"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def save_files(parent: Path, name: str, files: Sequence[tuple[str, bytes]], *, reserved: Collection[str] = ()) -> Path:
    """Write the files to a new folder in `parent`, whole or not at all. A name in use gets a number."""
    contents = {safe_name(file_name): data for file_name, data in files}
    if len({file_name.casefold() for file_name in contents}) < len(files):
        raise InputError("Two of the files have the same name. Rename one, and upload them again.")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        unfinished = Path(tempfile.mkdtemp(prefix=".", dir=parent))
        try:
            for file_name, data in contents.items():
                (unfinished / file_name).write_bytes(data)
            return _publish(unfinished, safe_name(name), reserved)
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot save the upload in {parent}: {error.strerror}. Set TOKENLOUPE_HOME to a writable folder with room."
        ) from error


def _publish(unfinished: Path, name: str, reserved: Collection[str]) -> Path:
    numbers = itertools.count(2)
    target = unfinished.with_name(name)
    while True:
        if target.name.lower() not in reserved and not target.exists():
            try:
                return unfinished.rename(target)
            except OSError as error:
                if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):  # another tab took the name first
                    raise
        target = unfinished.with_name(f"{name}-{next(numbers)}")
