"""Requests to the Hugging Face Hub through its client, with every failure put in the user's terms."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.core.wording import counted
from tokenloupe.formats.gguf import metadata as gguf
from tokenloupe.loading import network
from tokenloupe.loading.local import MAX_FILE_BYTES

if TYPE_CHECKING:
    from huggingface_hub.errors import HfHubHTTPError

_Answer = TypeVar("_Answer")
_LONGEST_WAIT_SECONDS = 10
_NOT_THE_HUB = (
    "could not be downloaded: the answer was a web page or something else that the Hub does not send. "
    "A proxy or a network's sign-in page may be in the way; check that, and HF_ENDPOINT"
)


class NoRepositoryError(InputError):
    """The Hub answered, and shows no repository of this name."""


def endpoint() -> str:
    """The Hub's address, which HF_ENDPOINT can change."""
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co")


def list_files(repo: str, revision: str, *, timeout: float) -> list[str]:
    """The names of all the repository's files."""

    def request() -> list[str]:
        from huggingface_hub import model_info  # slow to import

        try:
            return [file.rfilename for file in model_info(repo, revision=revision, timeout=timeout).siblings or []]
        except (KeyError, TypeError):  # JSON, but not about a model
            raise InputError(f"{repo} {_NOT_THE_HUB}.") from None

    return _ask(request, repo, revision)


def download(repo: str, revision: str, file: str, progress: Progress) -> Path:
    """Bring one file into the client's cache."""

    def request() -> Path:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from huggingface_hub.utils.tqdm import tqdm

        class Reporter(tqdm):
            def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
                super().__init__(total=total, initial=initial, disable=True)  # type: ignore[no-untyped-call]

            def update(self, n: int = 1) -> None:
                self.n += n
                progress(file, self.n, self.total or 0)

        # Asked first, because the download would retry a refusal for minutes and then blame the network.
        about = get_hf_file_metadata(hf_hub_url(repo, file, revision=revision), timeout=network.TIMEOUT_SECONDS)
        if not about.commit_hash:
            raise InputError(f"{repo} {_NOT_THE_HUB}.")
        if (about.size or 0) > MAX_FILE_BYTES:
            raise InputError(f"{repo}:{file} is over {MAX_FILE_BYTES // 10**6} MB, too large for a tokenizer file.")
        return Path(
            hf_hub_download(repo, file, revision=revision, etag_timeout=network.TIMEOUT_SECONDS, tqdm_class=Reporter)
        )

    path = _ask(request, repo, revision, file)
    with path.open("rb") as stream:
        is_page = _is_web_page(stream.read(200))
    if is_page:  # left in the cache, it would be used for ever
        path.resolve().unlink()
        path.unlink(missing_ok=True)
        raise InputError(f"{repo} {_NOT_THE_HUB}.")
    return path


def gguf_metadata(repo: str, revision: str, file: str, progress: Progress) -> bytes:
    """Ask for the start of a GGUF file, and hang up where its metadata ends."""

    def request() -> bytes:
        from huggingface_hub import get_session, hf_hub_url
        from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

        url = hf_hub_url(repo, file, revision=revision, endpoint=endpoint())
        headers = build_hf_headers() | {"Range": f"bytes=0-{gguf.MAX_BYTES - 1}", "Accept-Encoding": "identity"}
        with get_session().stream(
            "GET", url, headers=headers, follow_redirects=True, timeout=network.TIMEOUT_SECONDS
        ) as response:
            hf_raise_for_status(response)
            blocks = response.iter_bytes()
            if _is_web_page(start := next(blocks, b"")):
                raise InputError(f"{repo} {_NOT_THE_HUB}.")

            def read(_: int) -> bytes:
                progress(file, response.num_bytes_downloaded, 0)
                return next(blocks, b"")

            return gguf.extract(f"{repo}:{file}", start, read)

    return _ask(request, repo, revision, file)


def _is_web_page(start: bytes) -> bool:
    return start.lstrip().lower().startswith((b"<!doctype html", b"<html"))


def _ask(request: Callable[[], _Answer], repo: str, revision: str, file: str = "") -> _Answer:
    """The client reads HF_TOKEN itself."""
    if network.offline():
        raise InputError(f"{repo} is not on disk, and HF_HUB_OFFLINE forbids downloading it.")
    from huggingface_hub import errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

    try:
        return _patiently(request)
    except InputError:
        raise
    except errors.GatedRepoError:
        problem = f"is gated. Accept its terms at {endpoint()}/{repo}, then set HF_TOKEN to your access token"
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise NoRepositoryError(
            f"{repo} is neither a file here nor a repository on the Hub. Check the name; if private, set HF_TOKEN."
        ) from None
    except errors.RevisionNotFoundError:
        problem = f"has no revision {revision}"
    except errors.RemoteEntryNotFoundError:
        problem = f"has no file {file}"
    except errors.HfHubHTTPError as error:
        problem = _refusal(error)
        if error.response.status_code == 404 and not file:
            raise NoRepositoryError(f"{repo} {problem}.") from None
    except httpx.RemoteProtocolError:
        problem = f"could not be downloaded: {file or 'its list of files'} was cut short. Try again"
    except (httpx.HTTPError, OSError) as error:
        problem = _failure(error, file)
    except ValueError:
        problem = _NOT_THE_HUB
    raise InputError(f"{repo} {problem}.")


def _patiently(request: Callable[[], _Answer]) -> _Answer:
    """Try once more, if the Hub asks for a short wait."""
    from huggingface_hub.errors import HfHubHTTPError

    try:
        return request()
    except HfHubHTTPError as error:
        wait = _seconds_to_wait(error)
        if wait is None or wait > _LONGEST_WAIT_SECONDS:
            raise
    time.sleep(wait)
    return request()


def _seconds_to_wait(error: "HfHubHTTPError") -> int | None:
    asked = error.response.headers.get("Retry-After", "")
    return int(asked) if asked.isdecimal() else None


def _refusal(error: "HfHubHTTPError") -> str:
    status, wait = error.response.status_code, _seconds_to_wait(error)
    again = f"Try again in {counted(wait, 'second')}" if wait else "Try again later"
    advice = {
        401: "Check the name, and that HF_TOKEN is a valid access token",
        403: "Check the name, and that HF_TOKEN has access to this repository",
        404: "Check the name; if private, set HF_TOKEN",
        429: f"It has had too many requests. {again}, or set HF_TOKEN for a higher limit",
    }
    return f"is not a file here, and the Hub refused it (HTTP {status}). {advice.get(status, again)}"


def _failure(error: Exception, file: str) -> str:
    if isinstance(error, OSError) and error.strerror and not isinstance(error, ConnectionError):
        return f"could not be saved in the Hub's cache ({error.strerror}). Put that right, or set HF_HOME elsewhere"
    if str(error).startswith("Consistency check failed"):  # the client has no class for this
        return f"could not be downloaded: {file} was cut short, or a proxy sent something else in its place. Try again"
    return f"is not on disk, and could not be downloaded ({type(error).__name__}). Check the network"
