"""Tokenizer files from the Hugging Face Hub. What is on disk is used without asking the network.

huggingface_hub downloads the files, and keeps them in its cache. Three things are ours:

- Finding a cached file. Importing the client's `try_to_load_from_cache` takes 0.14 s, which every command would pay.
- A repository's list of files. `hf_hub_download` keeps none, so each load would ask again for those that are absent.
- The start of a GGUF file. The client caches only whole files, and that would be the model's weights.
"""

import json
import os
import re
import secrets
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.core.source import CONFIG_FILES
from tokenloupe.formats.gguf import metadata as gguf
from tokenloupe.loading import network
from tokenloupe.loading.local import MAX_FILE_BYTES, USUAL_FILES

_HUB_ID = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?(?::(?P<file>[^\\:]+))?", re.ASCII)
_HUB_PAGE = re.compile(
    r"https://huggingface\.co/(?P<repo>[\w.-]+/[\w.-]+)"
    r"(?:/(?:tree|blob|resolve)/(?P<revision>[\w.-]+)(?:/(?P<file>[^?]+))?)?/?(?:\?.*)?"
)
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".onnx", ".h5", ".msgpack")


def endpoint() -> str:
    """The Hub's address, which HF_ENDPOINT can change."""
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co")


def _leads_out(name: str) -> bool:
    """Revisions and file names become paths in the cache."""
    return bool({"", ".", ".."} & set(re.split(r"[/\\]", name)))


def _download_metadata(repo: str, file: str, progress: Progress, *, revision: str) -> bytes:
    """Ask for the start of a GGUF file, and hang up where its metadata ends."""
    from huggingface_hub import get_session, hf_hub_url
    from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

    url = hf_hub_url(repo, file, revision=revision, endpoint=endpoint())
    headers = build_hf_headers() | {"Range": f"bytes=0-{gguf.MAX_BYTES - 1}", "Accept-Encoding": "identity"}
    with get_session().stream(
        "GET", url, headers=headers, follow_redirects=True, timeout=network.TIMEOUT_SECONDS
    ) as response:
        hf_raise_for_status(response)
        blocks = response.iter_bytes()

        def read(_: int) -> bytes:
            progress(file, response.num_bytes_downloaded, 0)
            return next(blocks, b"")

        return gguf.extract(f"{repo}:{file}", b"", read)


@dataclass(frozen=True)
class HubId:
    """`owner/name[@revision][:file]`, or the address of that repository's or file's page."""

    repo: str
    revision: str = "main"
    file: str | None = None

    @classmethod
    def parse(cls, spec: str) -> "HubId | None":
        if page := _HUB_PAGE.fullmatch(spec):
            spec = f"{page['repo']}@{page['revision'] or 'main'}" + (f":{page['file']}" if page["file"] else "")
        match = _HUB_ID.fullmatch(spec)
        if not match:
            return None
        found = cls(match["repo"], match["revision"] or "main", match["file"])
        return (
            None if _leads_out(f"{found.revision}/{found.file}") or ".." in found.repo or "--" in found.repo else found
        )

    def on_disk(self) -> bool:
        if self.file and self._record(f":{self.file}").is_file():
            return True
        return any(self._cached(file) for file in ([self.file] if self.file else USUAL_FILES))

    def fetch(self, progress: Progress) -> Path:
        """Download what is missing of the tokenizer's files, and give the path of the main one."""
        if self.file and self.file.endswith(gguf.SUFFIX):
            return self._cached(self.file) or self._gguf_metadata(self.file, progress)
        if self.file and self.file.endswith(_WEIGHTS):
            raise InputError(f"{self.file} holds a model's weights, and only tokenizer files are downloaded.")
        try:
            names = [name for name in self._listing() if not _leads_out(name)]
        except InputError:
            # Another tool may have cached the files, without our list of them.
            names = [file for file in filter(None, [self.file, *USUAL_FILES]) if self._cached(file)]
            if not names or (self.file and self.file not in names):
                raise
        main = self._main_file(names)
        beside = [*CONFIG_FILES, *(["merges.txt", "vocab.json"] if main.endswith(("vocab.json", "merges.txt")) else [])]
        for file in (str(PurePosixPath(main).with_name(name)) for name in beside):
            if file in names:
                self._file(file, progress)
        return self._file(main, progress)

    def _main_file(self, names: list[str]) -> str:
        if self.file and self.file not in names:
            usual = ", ".join(name for name in names if name.endswith((*USUAL_FILES, ".model", ".tiktoken")))
            raise InputError(f"{self.repo} has no file {self.file}. Its tokenizer files: {usual or 'none'}.")
        choices = [self.file, *USUAL_FILES, *(name for name in names if name.endswith((".tiktoken", *USUAL_FILES)))]
        if main := next((name for name in choices if name in names), None):
            return main
        raise InputError(f"{self.repo} has no tokenizer file under a usual name. Name one: {self.repo}:FILE.")

    def _cached(self, file: str) -> Path | None:
        """By the cache's documented layout."""
        from huggingface_hub import constants

        folder = Path(constants.HF_HUB_CACHE, f"models--{self.repo.replace('/', '--')}")
        try:
            reference = folder / "refs" / self.revision
            found = folder / "snapshots" / (reference.read_text() if reference.is_file() else self.revision) / file
            return found if found.is_file() else None
        except (OSError, ValueError):
            return None

    def _record(self, ending: str) -> Path:
        """Where we keep what the client's own cache has no place for."""
        from huggingface_hub import constants

        return Path(constants.HF_ASSETS_CACHE, "tokenloupe", quote(f"{self.repo}@{self.revision}{ending}", safe=""))

    def _gguf_metadata(self, file: str, progress: Progress) -> Path:
        if (record := self._record(f":{file}")).is_file():
            return record
        data = self._ask(_download_metadata, file, progress)
        try:
            record.parent.mkdir(parents=True, exist_ok=True)
            (partial := record.with_name(secrets.token_hex(8))).write_bytes(data)
            partial.replace(record)
        except OSError as error:
            raise InputError(f"Cannot write to {record.parent}: {error.strerror}. Set HF_HOME elsewhere.") from None
        return record

    def _listing(self) -> list[str]:
        """The repository's file names, remembered so that a second load needs no network."""
        record = self._record(".json")
        try:
            names: list[str] = json.loads(record.read_text())
            if self.file in (None, *names):
                return names
        except (OSError, ValueError):
            pass
        from huggingface_hub import model_info  # slow to import

        info = self._ask(model_info, timeout=network.TIMEOUT_SECONDS)
        names = [sibling.rfilename for sibling in info.siblings or [] if (sibling.size or 0) <= MAX_FILE_BYTES]
        try:
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(json.dumps(names))
        except OSError:
            pass  # a read-only cache costs only another request
        return names

    def _file(self, file: str, progress: Progress) -> Path:
        if cached := self._cached(file):
            return cached
        from huggingface_hub import hf_hub_download
        from huggingface_hub.utils.tqdm import tqdm

        class Reporter(tqdm):
            def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
                super().__init__(total=total, initial=initial, disable=True)  # type: ignore[no-untyped-call]

            def update(self, n: int = 1) -> None:
                self.n += n
                progress(file, self.n, self.total or 0)

        return Path(self._ask(hf_hub_download, file, etag_timeout=network.TIMEOUT_SECONDS, tqdm_class=Reporter))

    def _ask(self, call: Any, *arguments: Any, **options: Any) -> Any:
        """One request to the Hub, with its failures put in the user's terms. The client reads HF_TOKEN itself."""
        from huggingface_hub import errors
        from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

        if network.offline():
            raise InputError(f"{self.repo} is not on disk, and HF_HUB_OFFLINE forbids downloading it.")
        try:
            return call(self.repo, *arguments, revision=self.revision, **options)
        except errors.GatedRepoError:
            problem = f"is gated. Accept its terms at {endpoint()}/{self.repo}, then set HF_TOKEN to your access token"
        except errors.RepositoryNotFoundError:
            problem = "is neither a file here nor a repository on the Hub. Check the name; if private, set HF_TOKEN"
        except errors.RevisionNotFoundError:
            problem = f"has no revision {self.revision}"
        except errors.RemoteEntryNotFoundError:
            problem = f"has no file {arguments[0] if arguments else self.file}"
        except errors.HfHubHTTPError as error:
            status = error.response.status_code
            advice = "Check the name, and that HF_TOKEN has access" if status in (401, 403, 404) else "Try again later"
            problem = f"is not a file here, and the Hub refused it (HTTP {status}). {advice}"
        except (httpx.HTTPError, OSError, errors.HFValidationError) as error:
            problem = f"is not on disk, and could not be downloaded ({type(error).__name__}). Check the network"
        raise InputError(f"{self.repo} {problem}.")
