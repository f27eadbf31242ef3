"""The folder that takes a new tokenizer: where it is, whether it is free, and saving that can be run again."""

import json
import os
import re
import shutil
import sys
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.workspace import paths
from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.digests import digest_of, digests_of
from tokenloupe.workspace.uploads import safe_name

# Stands in a folder while files are put there one by one. It has their names and hashes, to tell them from the user's.
_JOURNAL = ".tokenloupe-saving.json"
_PARTIAL = re.compile(r"\.(.+)\.\d+\.partial")  # as write_atomically names a file that it has not finished
_TRAINED_FILES = {
    "tokenizer.json",
    "tokenizer_config.json",
    "tokenizer.model",
    "merges.model",
    "ranks.tiktoken",
    "training.json",
}


def result_folder(out: str | None, name: str | None, catalog_names: Container[str]) -> Path:
    """Where --out or --name puts a result. `catalog_names` is `catalog.entries()`, which a name must not hide."""
    if out and name is None:
        return Path(out)
    if out or not name:
        raise InputError("Give either --out or --name.")
    if name != safe_name(name):
        raise InputError(f"{quoted(name)} cannot be a name. Use letters, digits, - and _, or give a path with --out.")
    if name.lower() in catalog_names:
        raise InputError(f"The name {name} would hide the catalog's tokenizer. Choose another.")
    return paths.saved_tokenizers() / name


def is_unfinished(out: Path) -> bool:
    """Whether a run began to save in this folder and did not end."""
    return (out / _JOURNAL).is_file()


def check_free(out: Path, files: Mapping[str, bytes] | None = None) -> None:
    """Refuses a place that cannot take a result. Call it before the work. What a killed run left is no obstacle."""
    out = paths.usable(out.expanduser())
    nearest = next(place for place in (out, *out.absolute().parents) if place.exists())
    if out.exists() and not out.is_dir():
        raise _taken(out)
    if not (nearest.is_dir() and os.access(nearest, os.R_OK | os.W_OK)):
        raise InputError(f"Cannot save the tokenizer in {out}: {nearest} is not a folder that you can write to.")
    if out.exists() and set(out.iterdir()) - set(_leftovers(out, files)):
        raise _taken(out)


def save_folder(out: Path, files: Mapping[str, bytes]) -> None:
    """A new folder appears whole, or not at all. An empty one is kept: it may be a mount, or the working folder.

    Give the main file first. In a folder that is kept, it is the last to appear.
    """
    out = out.expanduser().resolve()
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with _locked(out if out.is_dir() else out.parent):
            check_free(out, files)
            if out.is_dir():
                _fill(out, files)
            else:
                _create(out, files)
    except OSError as error:
        raise InputError(f"Cannot save the tokenizer in {out}: {error.strerror}.") from None


def _taken(out: Path) -> InputError:
    return InputError(f"{out} already holds something else. Give a new or empty folder.")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """So that a run which is still saving is not taken for a killed one. The lock ends with its process."""
    if sys.platform == "win32":  # which cannot lock a folder
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network disks have no locks
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)


def _create(out: Path, files: Mapping[str, bytes]) -> None:
    hidden = out.with_name(f".tokenloupe-saving-{digest_of(os.fsencode(out.name))[:16]}")
    shutil.rmtree(hidden, ignore_errors=True)  # a killed run's
    try:
        hidden.mkdir()
        for name, data in files.items():
            (hidden / name).parent.mkdir(exist_ok=True)  # named chat templates have a folder
            write_atomically(hidden / name, data)
        hidden.rename(out)
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


def _fill(out: Path, files: Mapping[str, bytes]) -> None:
    _remove_leftovers(out, files)
    try:
        write_atomically(out / _JOURNAL, json.dumps(digests_of(files)).encode())
        for name in reversed(list(files)):
            (out / name).parent.mkdir(exist_ok=True)
            write_atomically(out / name, files[name])
    except OSError:
        _remove_leftovers(out, files)
        raise
    (out / _JOURNAL).unlink()


def _remove_leftovers(out: Path, files: Mapping[str, bytes]) -> None:
    """What marks the others as ours goes last."""
    for path in sorted(_leftovers(out, files), key=lambda path: (path.name == _JOURNAL, path.name.startswith("."))):
        path.unlink()


def _leftovers(out: Path, files: Mapping[str, bytes] | None) -> list[Path]:
    """The files of a run that was killed while saving, unless they have been changed since."""
    try:
        hashes = dict(json.loads((out / _JOURNAL).read_bytes()))
    except (OSError, ValueError, TypeError):
        hashes = _without_journal(out, files)

    def is_ours(path: Path) -> bool:
        if partial := _PARTIAL.fullmatch(path.name):
            return partial[1] in (_JOURNAL, *hashes)
        return path.name == _JOURNAL or (path.name in hashes and hashes[path.name] == digest_of(path.read_bytes()))

    return [path for path in out.iterdir() if path.is_file() and is_ours(path)]


def _without_journal(out: Path, files: Mapping[str, bytes] | None) -> dict[str, str]:
    """Earlier releases kept none. Beside a half-written file of theirs, a file is ours if we would write it again."""
    begun = [partial[1] for path in out.iterdir() if (partial := _PARTIAL.fullmatch(path.name))]
    if _TRAINED_FILES.isdisjoint(begun):
        return {}
    if files is None:  # not known until the work is done
        files = {name: (out / name).read_bytes() for name in _TRAINED_FILES if (out / name).is_file()}
    return dict.fromkeys(_TRAINED_FILES, "") | digests_of(files)
