"""Renames and deletes saved tokenizers, and remembers their old names, which links and jobs still use."""

import shutil
from collections.abc import Collection
from pathlib import Path

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.workspace import paths, uploads
from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.stored import encode_stored, read_stored


class _FormerNames(msgspec.Struct):
    format_version: int
    now: dict[str, str | None]


def _file() -> Path:
    return paths.saved_tokenizers() / ".former-names.json"


def former_names() -> dict[str, str | None]:
    """Each old name with today's, or with None if the tokenizer was deleted. A name in use again is left out."""
    try:
        now = read_stored(_file(), _FormerNames, (), damage="is damaged: {}").now
    except InputError:
        return {}  # an old name then fails to load, as any unknown name does
    safe = {old: new for old, new in now.items() if new is None or new == uploads.safe_name(new)}
    return {old: new for old, new in safe.items() if not (paths.saved_tokenizers() / old).exists()}


def redirected() -> set[str]:
    """Old names that still lead to a tokenizer, in lower case. Another by that name would take over its links."""
    return {old.lower() for old, new in former_names().items() if new}


def rename(old: str, new: str, *, reserved: Collection[str] = ()) -> None:
    """`reserved` holds the names, in lower case, that mean something else."""
    others = {name.lower() for name, now in former_names().items() if now not in (None, old)}
    if new.lower() in {*reserved, *others} or Path(uploads.safe_name(new)).exists():
        raise InputError(f"The name {new} already means another tokenizer or a file. Choose another.")
    uploads.rename(paths.saved_tokenizers() / old, new)
    _record(old, new)


def delete(name: str) -> None:
    """Removes its folder. Of a linked folder, only the link goes."""
    folder = paths.saved_tokenizers() / name
    try:
        if folder.is_symlink():
            folder.unlink()
        else:
            shutil.rmtree(folder)
    except OSError as error:
        raise InputError(f"Cannot delete {name}: {error.strerror}.") from None
    _record(name, None)


def _record(old: str, new: str | None) -> None:
    now = {name: new if target == old else target for name, target in former_names().items()} | {old: new}
    try:
        write_atomically(_file(), encode_stored(_FormerNames(1, now)))
    except OSError as error:
        raise InputError(f"That is done, but old links to {old} cannot be told: {error.strerror}.") from None
