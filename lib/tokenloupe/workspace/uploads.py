"""Puts uploads into the workspace."""

import errno
import itertools
import re
import shutil
import tempfile
import unicodedata
from collections.abc import Collection, Sequence
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

_JOINERS = "\u200c\u200d"
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)


def safe_name(name: str) -> str:
    """A file name that stays in its folder on any system, and cannot pass for a flag or part of a SPEC."""
    name = re.sub(r"[^\w.-]+", _spelling_only, re.split(r"[/\\]", name)[-1]).lstrip(".-").rstrip(".")
    # The end is kept, for its extension.
    name = re.sub(r"^\W+", "", name.encode()[-150:].decode(errors="ignore")) or "upload"
    return f"_{name}" if _WINDOWS_DEVICE.match(name) else name


def _spelling_only(match: re.Match[str]) -> str:
    """`\\w` lacks combining marks, and the joiners that Persian and Indic words need. They stay after a letter."""
    run, start = match[0], match.start()
    if not (start and match.string[start - 1].isalnum()):
        return "_"
    kept = "".join(itertools.takewhile(lambda each: unicodedata.category(each)[0] == "M" or each in _JOINERS, run))
    return run if kept == run else f"{kept}_"


def rename(path: Path, name: str) -> Path:
    """Gives a file or a folder another name in its place. It never takes the place of another."""
    if name != safe_name(name):
        raise InputError(f"{quoted(name)} cannot be a name. Use letters, digits, - and _, as in {safe_name(name)}.")
    try:
        if any(_folded(other.name) == _folded(name) and other != path for other in path.parent.iterdir()):
            raise InputError(f"The name {name} is taken. Choose another.")
        return path.rename(path.with_name(name))
    except OSError as error:
        raise InputError(f"Cannot rename {path.name}: {error.strerror}.") from None


def delete_file(file: Path) -> None:
    """Its folder stays, even empty, so that no later upload takes its place in an old link."""
    try:
        file.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot delete {file.name}: {error.strerror}.") from None


def _folded(name: str) -> str:
    """Some disks take names for the same that differ only in case, or in how an accent is encoded."""
    return unicodedata.normalize("NFD", name).casefold()


def save_files(parent: Path, name: str, files: Sequence[tuple[str, bytes]], *, reserved: Collection[str] = ()) -> Path:
    """Write the files to a new folder in `parent`, whole or not at all. A name in use gets a number."""
    contents = {safe_name(file_name): data for file_name, data in files}
    if len(set(map(_folded, contents))) < len(files):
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
