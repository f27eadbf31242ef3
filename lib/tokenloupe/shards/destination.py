"""From the folder that a user named to its kind of storage."""

import os
from pathlib import Path

from tokenloupe.core.addresses import is_url, without_credentials
from tokenloupe.core.errors import InputError
from tokenloupe.documents.remote import file_system
from tokenloupe.shards.output import LocalFolder, OutputFolder
from tokenloupe.shards.remote_folder import RemoteFolder
from tokenloupe.workspace.paths import PathLike


def output_folder(destination: PathLike) -> OutputFolder:
    """Nothing is made yet."""
    named = os.fspath(destination)
    if named.startswith(("file://", "local://")):
        named = file_system(named)[1]
    if is_url(named):
        scheme, _, rest = named.partition("://")
        if scheme in ("http", "https") or ":" in scheme or "::" in rest or not rest.strip("/"):
            raise InputError(
                f"{without_credentials(named)} cannot be written to. Give a folder, or a URL such as s3://bucket/shards."
            )
        return RemoteFolder(named.rstrip("/"))
    path = Path(named).expanduser().absolute()
    if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise InputError(f"{path} is a file. Give a new or empty folder.")
    return LocalFolder(path)
