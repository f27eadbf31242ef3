"""URLs, through fsspec."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, cast

from tokenloupe.core.addresses import driver_message, without_credentials
from tokenloupe.core.errors import InputError

_VERSION_KEYS = ("ETag", "etag", "LastModified", "mtime", "updated", "created")
# The Hub, git and some web servers have only these. They come last, so that other fingerprints stay as they were.
_LATER_KEYS = ("blob_id", "xet_hash", "sha", "hex", "Last-Modified", "last_modified", "Content-MD5", "modify")


class Listed(NamedTuple):
    """One remote file that a URL names or matches."""

    url: str
    size: int
    fingerprint: str
    below: str  # its path below the folder or pattern; empty if it was named itself


@contextmanager
def driver_errors(url: str) -> Iterator[None]:
    """Each driver has its own exception classes for a refused login or a lost connection."""
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{without_credentials(url)} does not exist. Check the address.") from None
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{without_credentials(url)} cannot be read: {driver_message(error, url)}") from None


def list_url(url: str) -> list[Listed]:
    system, path = file_system(url)
    scheme = url.partition("://")[0]
    with driver_errors(url):
        system.invalidate_cache()  # a driver keeps its listings for the life of the process
        if "*" not in path and system.isfile(path):
            return [_listed(url, system.info(path), "")]
        if wildcards := [path.index(sign) for sign in "*?[" if sign in path]:
            base, found = path[: min(wildcards)].rpartition("/")[0], system.glob(path, detail=True)
            # As on disk, a folder that matches brings its files. `**` has listed them already.
            for folder in [name for name, info in found.items() if info["type"] == "directory" and "**" not in path]:
                found |= system.find(folder, detail=True)
        else:
            base, found = path, system.find(path, detail=True)
        if not found:
            raise InputError(f"No file matches {without_credentials(url)}. Check the address.")
        return [
            _listed(name if "://" in name else f"{scheme}://{name}", info, name.removeprefix(base))
            for name, info in sorted(found.items())
            if info["type"] == "file" and not name.endswith("/")
        ]


def open_url(url: str) -> IO[bytes]:
    system, path = file_system(url)
    with driver_errors(url):
        return cast(IO[bytes], system.open(path, "rb"))


def fingerprint_of(info: dict[str, Any]) -> str:
    """From what a driver says of a file: a text that changes when its content does."""
    versions = [info[key] for key in _VERSION_KEYS if key in info]
    versions += [f":{info[key]}" for key in _LATER_KEYS if key in info]
    return f"{info.get('size') or 0}:{versions[0] if versions else ''}"


def first_released_fingerprint(fingerprint: str) -> str:
    """The first release knew only the size of a file that has nothing but a later key, which a second colon marks."""
    size, _, version = fingerprint.partition(":")
    return f"{size}:" if version.startswith(":") else fingerprint


def _listed(url: str, info: dict[str, Any], below: str) -> Listed:
    return Listed(url, info.get("size") or 0, fingerprint_of(info), below)


def file_system(url: str) -> tuple[Any, str]:
    """The driver for a URL, and the path that it knows the URL by."""
    import fsspec

    scheme, shown = url.partition("://")[0], without_credentials(url)
    if scheme in ("s3", "s3a") and shown != url:
        raise InputError(f"{shown} was given with keys in it. Put them in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.")
    try:
        system, path = fsspec.core.url_to_fs(url)
    except ImportError as error:
        advice = "Run: pip install s3fs" if scheme in ("s3", "s3a") else str(error)
        raise InputError(f"{shown} needs a driver for {scheme}:// that is not installed. {advice}") from None
    except Exception as error:  # some drivers log in at once
        raise InputError(f"{shown} is not an address that can be used: {driver_message(error, url)}") from None
    return system, path
