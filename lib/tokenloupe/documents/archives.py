"""The members of a zip or a tar, and the names that are passed over in any listing."""

import functools
import os
import zipfile
from contextlib import nullcontext
from dataclasses import replace
from fnmatch import fnmatchcase

from tokenloupe.core.errors import InputError
from tokenloupe.documents import remote, tars
from tokenloupe.documents.input_file import InputFile, open_zip
from tokenloupe.documents.limits import check_expansion

_CLUTTER = ("__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini", "_SUCCESS")


def is_hidden(relative: str) -> bool:
    parts = [part for part in relative.split("/") if part not in (".", "..")]
    return any(part.startswith((".", "~$")) or part in _CLUTTER for part in parts)


def members_of(file: InputFile) -> list[InputFile]:
    """The files in an archive, or else the file itself."""
    if file.archive is None and file.name.lower().endswith(".zip"):
        return _zip_members(file)
    if file.archive is None and file.fingerprint and tars.is_tar_name(file.name):
        return list(_tar_members(file) if file.data else _kept_tar_members(file))
    return [file]


def _tar_members(file: InputFile) -> tuple[InputFile, ...]:
    with file.open_stored() as stored, remote.driver_errors(file.name) if file.kind == "url" else nullcontext():
        members = tars.list_members(stored, file.name, file.size)
    common = InputFile("", 0, "", file.kind, archive=file, listed=True)
    return tuple(
        replace(
            common,
            name=f"{file.name}/{name}",
            size=size,
            fingerprint=f"{offset}:{file.fingerprint}",
            location=name,
            offset=offset,
            left_out=left_out,
        )
        for name, offset, size, left_out in members
        if not is_hidden(name)
    )


# Listing unpacks the whole archive, and a page lists its inputs each time that it is drawn.
_kept_tar_members = functools.lru_cache(maxsize=256)(_tar_members)


def _zip_members(file: InputFile) -> list[InputFile]:
    entries = sorted(open_zip(file, os.getpid()).infolist(), key=lambda entry: entry.filename)
    check_expansion(file.size, sum(entry.file_size for entry in entries), file.name)
    _check_all_listed(file, entries)
    if len({entry.filename for entry in entries}) < len(entries):
        raise InputError(f"{file.name} holds two members with the same name. Unpack it and keep the right one.")
    return [
        InputFile(f"{file.name}/{name}", size, f"{size}:{entry.CRC}", file.kind, name, archive=file, listed=True)
        for entry in entries
        for name, size in [(entry.filename, entry.file_size)]
        if not name.endswith("/") and not is_hidden(name)
    ]


def _check_all_listed(file: InputFile, entries: list[zipfile.ZipInfo]) -> None:
    """`zipfile` lists only the last of several joined archives, and a wrong length hides the entries after it."""
    hides_entries = any(b"PK\x01\x02" in each.comment + each.extra + each.orig_filename.encode() for each in entries)
    with file.open_stored() as stored:
        starts_with_member = stored.read(4) == b"PK\x03\x04"
    if hides_entries or (starts_with_member and all(entry.header_offset for entry in entries)):
        raise InputError(f"{file.name} has members that its list lacks: it is damaged, or several zips joined.")


def members_named(members: list[InputFile], pattern: str, spec: str) -> list[InputFile]:
    exact = [replace(member, listed=False) for member in members if member.location == pattern]
    patterns = (pattern, f"{pattern.rstrip('/')}/*")
    found = exact or [member for member in members if any(fnmatchcase(member.location, each) for each in patterns)]
    if not found:
        raise InputError(f"{spec} is not in the archive. Give the archive alone to read all of it.")
    return found
