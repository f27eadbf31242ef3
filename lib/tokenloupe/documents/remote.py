"""URLs, through fsspec."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, cast

from tokenloupe.core.errors import InputError

_VERSION_KEYS = ("ETag", "etag", "LastModified", "mtime", "updated", "created")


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
        raise InputError(f"{url} does not exist. Check the address.") from None
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{url} cannot be read: {error or type(error).__name__}") from error


def list_url(url: str) -> list[Listed]:
    system, path = _file_system(url)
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
            raise InputError(f"No file matches {url}. Check the address.")
        return [
            _listed(name if "://" in name else f"{scheme}://{name}", info, name.removeprefix(base))
            for name, info in sorted(found.items())
            if info["type"] == "file" and not name.endswith("/")
        ]


def open_url(url: str) -> IO[bytes]:
    system, path = _file_system(url)
    with driver_errors(url):
        return cast(IO[bytes], system.open(path, "rb"))


def _listed(url: str, info: dict[str, Any], below: str) -> Listed:
    size = info.get("size") or 0
    return Listed(url, size, f"{size}:{next((info[key] for key in _VERSION_KEYS if key in info), '')}", below)


def _file_system(url: str) -> tuple[Any, str]:
    import fsspec

    scheme = url.partition("://")[0]
    try:
        system, path = fsspec.core.url_to_fs(url)
    except ImportError as error:
        advice = "Run: pip install 'tokenloupe[s3]'" if scheme in ("s3", "s3a") else str(error)
        raise InputError(f"{url} needs a driver for {scheme}:// that is not installed. {advice}") from None
    except ValueError as error:
        raise InputError(f"{url} is not an address that can be read: {error}") from None
    return system, path
