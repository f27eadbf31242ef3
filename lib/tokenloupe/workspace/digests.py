"""The hashes by which a record knows its files."""

import hashlib
from collections.abc import Mapping
from pathlib import Path


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digests_of(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: digest_of(data) for name, data in files.items()}


def first_changed(folder: Path, digests: Mapping[str, str]) -> str | None:
    """The name of a file that is gone, or is no longer as it was."""
    for name, digest in digests.items():
        if not (folder / name).is_file() or digest_of((folder / name).read_bytes()) != digest:
            return name
    return None
