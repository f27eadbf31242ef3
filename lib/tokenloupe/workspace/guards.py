"""Guards keep the paths that a page or a job touches inside the workspace."""

import os
from collections.abc import Callable
from pathlib import Path

from tokenloupe.core.addresses import is_url
from tokenloupe.core.errors import InputError
from tokenloupe.workspace import paths

Guard = Callable[[Path], object]  # sees a path before it is touched, and raises InputError to refuse it


def allow_all(path: Path) -> None:
    """The guard that refuses nothing."""


def require_readable(path: Path) -> None:
    """The guard of a confined job, which may also read the samples."""
    if not _lies_in(path, paths.SAMPLE_FOLDER.resolve()):
        require_inside(path)


def require_inside(path: Path) -> None:
    """Refuse a URL, and a path that leads out of the workspace, also by way of `..` or a link."""
    if not _lies_in(path, paths.workspace()):
        raise InputError(
            f"{path} is outside the workspace. Other machines can reach this app, so it reads no other paths. "
            "Upload the file instead."
        )


def _lies_in(path: Path, folder: Path) -> bool:
    return not is_url(str(path)) and "\0" not in str(path) and Path(os.path.realpath(path)).is_relative_to(folder)
