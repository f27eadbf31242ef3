"""OpenAI's rank files, in a cache that is shared with tiktoken.

tiktoken's own `read_file_cached` has no time-out, no progress and no offline switch, cannot say whether a file is on
disk without fetching it, and keeps its downloads in the temporary folder. So the download is ours.
"""

import hashlib
import os
import tempfile
from pathlib import Path

import platformdirs

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.engines.encodings import ENCODINGS
from tokenloupe.loading import network

HOST = "https://openaipublic.blob.core.windows.net"


def _file_name(encoding: str) -> str:
    digest = ENCODINGS[encoding].sha256
    return next(name for name, other in ENCODINGS.items() if other.sha256 == digest) + ".tiktoken"


def _url(encoding: str) -> str:
    return f"{HOST}/encodings/{_file_name(encoding)}"


def _cache_paths(encoding: str) -> list[Path]:
    """Downloads go to the first. tiktoken's own default, the temporary folder, does not outlive a restart."""
    chosen = os.environ.get("TIKTOKEN_CACHE_DIR") or os.environ.get("DATA_GYM_CACHE_DIR")
    defaults = [platformdirs.user_cache_path("tokenloupe") / "tiktoken", Path(tempfile.gettempdir(), "data-gym-cache")]
    key = hashlib.sha1(_url(encoding).encode()).hexdigest()
    return [folder / key for folder in ([Path(chosen)] if chosen else defaults)]


def on_disk(encoding: str) -> bool:
    return any(path.is_file() for path in _cache_paths(encoding))


def fetch(encoding: str, progress: Progress) -> bytes:
    """The encoding's rank file, from the cache or downloaded, checked against its published hash."""

    def is_intact(data: bytes) -> bool:
        return hashlib.sha256(data).hexdigest() == ENCODINGS[encoding].sha256

    paths = _cache_paths(encoding)
    for path in paths:
        if path.is_file() and is_intact(data := path.read_bytes()):
            return data
    if network.offline():
        raise InputError(f"{encoding} is not on disk, and HF_HUB_OFFLINE forbids downloading it.")
    data = _download(encoding, progress)
    if not is_intact(data):
        raise InputError(f"The download of {encoding} does not have its published hash. Try again.")
    try:
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=paths[0].parent, delete=False) as partial:
            partial.write(data)
        Path(partial.name).replace(paths[0])
    except OSError:
        pass  # a read-only cache costs only another download
    return data


def _download(encoding: str, progress: Progress) -> bytes:
    import http.client  # here, as a load from disk need not wait for it
    import urllib.request

    data = bytearray()
    try:
        with urllib.request.urlopen(_url(encoding), timeout=network.TIMEOUT_SECONDS) as response:
            while block := response.read(1 << 17):
                data += block
                progress(_file_name(encoding), len(data), int(response.headers.get("Content-Length", 0)))
    except (OSError, http.client.HTTPException) as error:
        raise InputError(
            f"Cannot download {encoding} from OpenAI ({getattr(error, 'reason', error)}). "
            f"Check the network, or give the path of a copy of {_file_name(encoding)}."
        ) from None
    return bytes(data)
