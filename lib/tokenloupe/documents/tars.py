"""Tar archives, packed or not.

A packed tar has no index and cannot seek. `tarfile` and fsspec unpack it from the start for each member that lies
behind the last one, so here `tarfile` only lists the members, and `tar_content.py` gives their bytes.
"""

import posixpath
import re
import tarfile
from collections.abc import Iterator
from typing import IO, NamedTuple, Self

from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates
from tokenloupe.documents.block_file import BlockFile
from tokenloupe.documents.compression import BLOCK_BYTES, DAMAGE, blocks_of, unpacked
from tokenloupe.documents.limits import check_expansion

TAR_SUFFIX = r"\.(?:tar(?:\.(?:gz|gzip|zst|zstd|bz2|xz))?|tgz|tbz2?|txz|tzst)"
_LINKS_FOLLOWED = 8


class TarMember(NamedTuple):
    """A file in a tar, and where its bytes are once the archive is unpacked."""

    name: str
    offset: int
    size: int
    left_out: str = ""  # why it cannot be read


class _StrictInfo(tarfile.TarInfo):
    """`tarfile` takes a damaged or missing header for the end of the archive, and says nothing."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            info = super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            kind = type(error).__name__  # these classes are not public
            if kind == "EOFHeaderError":  # a block of zeros
                vars(archive)["is_at_end_mark"] = True
            elif kind != "EmptyHeaderError" or not vars(archive).get("is_at_end_mark"):
                raise EOFError(f"a member's header is {'wrong' if 'Invalid' in kind else 'missing'}") from None
            raise
        vars(archive)["is_at_end_mark"] = False
        return info


def is_tar_name(name: str) -> bool:
    return bool(re.search(f"{TAR_SUFFIX}$", name, re.IGNORECASE))


def list_members(stored: IO[bytes], name: str, size: int) -> list[TarMember]:
    """By name. Of two members with one name the later one counts, as it does when `tar` unpacks them."""
    members: dict[str, TarMember] = {}
    links: dict[str, str] = {}
    replaced = []
    try:
        for info in _headers(stored, name, size):
            path = _tidy(info.name)
            if path in members:
                replaced.append(members[path]._replace(left_out="a later member has the same name"))
            links.pop(path, None)
            if info.issym():
                links[path] = _tidy(posixpath.join(posixpath.dirname(path), info.linkname))
            if info.isreg() and not info.issparse():
                members[path] = TarMember(path, info.offset_data, info.size)
            elif info.islnk() and (target := members.get(_tidy(info.linkname))):
                members[path] = target._replace(name=path)
            elif not info.isdir():
                members[path] = TarMember(path, 0, 0, "it is a sparse file, a device, or a link to no file in the tar")
    except (*DAMAGE, tarfile.TarError, ValueError) as error:
        raise InputError(f"{name} is cut short, damaged or not a tar archive ({error}). Get a whole copy.") from None
    for path, place in links.items():
        for _ in range(_LINKS_FOLLOWED):
            place = links.get(place, place)
        members[path] = members.get(place, members[path])._replace(name=path)
    check_expansion(size, sum(member.size for member in members.values()), name)
    return sorted([*members.values(), *replaced])


def _headers(stored: IO[bytes], name: str, size: int) -> Iterator[tarfile.TarInfo]:
    def limited(blocks: Iterator[bytes]) -> Iterator[bytes]:
        for number, block in enumerate(blocks):
            check_expansion(size, number * BLOCK_BYTES, name)
            yield block

    # With `ignore_zeros`, archives that were joined are all read, and so is a packed file's checksum at the end.
    if blocks := unpacked(stored.read(BLOCK_BYTES), blocks_of(stored)):
        with tarfile.open(None, "r|", BlockFile(limited(blocks)), tarinfo=_StrictInfo, ignore_zeros=True) as archive:
            yield from archive
    else:
        stored.seek(0)
        with tarfile.open(None, "r:", stored, tarinfo=_StrictInfo, ignore_zeros=True) as archive:
            yield from archive


def _tidy(name: str) -> str:
    return posixpath.normpath(replace_surrogates(name)[0]).lstrip("/")
