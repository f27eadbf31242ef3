"""Tokenizer files from the Hugging Face Hub. What is on disk is used without asking the network.

huggingface_hub downloads the files, and keeps them in its cache. Three things are ours:

- Finding a cached file. Importing the client's `try_to_load_from_cache` takes 0.14 s, which every command would pay.
- A repository's list of files. `hf_hub_download` keeps none, so each load would ask again for those that are absent.
- The start of a GGUF file. The client caches only whole files, and that would be the model's weights.
"""

import json
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.core.source import CONFIG_FILES, TEMPLATE_FOLDER
from tokenloupe.formats.gguf import metadata as gguf
from tokenloupe.loading import choices, hub_requests, network
from tokenloupe.loading.choices import USUAL_FILES, ChoiceNeededError

_HUB_ID = re.compile(
    r"(?P<repo>(?:\w[\w.-]*/)?\w[\w.-]*)(?:@(?P<revision>[\w./-]+))?(?::(?P<file>[^\\:]+?)/?)?", re.ASCII
)
_HUB_PAGE = re.compile(
    r"https://huggingface\.co/(?P<repo>(?:[\w.-]+/)??[\w.-]+)"
    r"(?:/(?:tree|blob|resolve)/(?P<revision>[\w.-]+)(?:/(?P<file>[^?]+))?)?/?(?:\?.*)?"
)
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".onnx", ".h5", ".msgpack")
_FILE_ENDINGS = (".json", ".model", ".txt", ".tiktoken", ".bpe", gguf.SUFFIX, *_WEIGHTS)
_FILES_THAT_ADD_TOKENS = ("tokenizer_config.json", "added_tokens.json")
_BARE_NAME_SECONDS = 3  # most such names are typing mistakes, whose advice should not wait


def _leads_out(name: str) -> bool:
    """Revisions and file names become paths in the cache."""
    return bool({"", ".", ".."} & set(re.split(r"[/\\]", name)))


def _companions(main: str, names: list[str]) -> list[str]:
    """The listed files that are read with the main one."""
    folder = PurePosixPath(main).parent
    beside = [str(folder / name) for name in CONFIG_FILES]
    for ending in ("vocab.json", "merges.txt"):
        if main.endswith(ending):
            beside += [main.removesuffix(ending) + half for half in ("merges.txt", "vocab.json")]
            beside.append(str(folder / "merges.txt"))
    beside += [n for n in names if n.endswith(".jinja") and PurePosixPath(n).parent == folder / TEMPLATE_FOLDER]
    return [file for file in dict.fromkeys(beside) if file in names and file != main]


class Fetched(NamedTuple):
    """A tokenizer's main file on disk, and what the user should know of it."""

    path: Path
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class HubId:
    """`[owner/]name[@revision][:file or folder]`, or the address of its page."""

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
        if _leads_out(f"{found.revision}/{found.file}") or ".." in found.repo or "--" in found.repo:
            return None
        return None if found.is_bare and found.repo.lower().endswith(_FILE_ENDINGS) else found

    @property
    def is_bare(self) -> bool:
        """Whether it has no owner, as the Hub's oldest models had not: `bert-base-uncased`."""
        return "/" not in self.repo

    def on_disk(self) -> bool:
        if self.file and self._record(f":{self.file}").is_file():
            return True
        return any(self._cached(file) for file in ([self.file] if self.file else USUAL_FILES))

    def is_listed(self) -> bool:
        """Whether the Hub has ever told us of this repository's files."""
        return self._record(".json").is_file()

    def fetch(self, progress: Progress) -> Fetched:
        """Download what is missing of the tokenizer's files."""
        if self.file and self.file.endswith(gguf.SUFFIX):
            return Fetched(self._gguf_metadata(self.file, progress))
        if self.file and self.file.endswith(_WEIGHTS):
            raise InputError(f"{self.file} holds a model's weights, and only tokenizer files are downloaded.")
        commit = self._commit()
        fetched = self._fetch_listed(progress)
        if commit in (self.revision, self._commit()):
            return fetched
        # A download found that the branch has moved on. Files of two commits must not be mixed.
        with suppress(OSError):
            self._record(".json").unlink()
        return self._fetch_listed(progress)

    def _fetch_listed(self, progress: Progress) -> Fetched:
        try:
            names = [name for name in self._listing() if not _leads_out(name)]
        except InputError:
            if unlisted := self._cached_without_listing():
                return unlisted
            raise
        main = self._main_file(names)
        if main.endswith(gguf.SUFFIX):
            return Fetched(self._gguf_metadata(main, progress))
        missing = [file for file in _companions(main, names) if not self._cached(file)]
        if path := self._cached(main):
            warnings = self._complete(missing, progress)
        else:
            for file in missing:  # first, so that a main file on disk vouches for them
                self._file(file, progress)
            path, warnings = self._file(main, progress), []
        if not self.file and "/" not in main and (further := choices.further_folders(names)):
            warnings.append(choices.also_there([self._spec(each) for each in further]))
        return Fetched(path, tuple(warnings))

    def _complete(self, missing: list[str], progress: Progress) -> list[str]:
        """Another tool or an earlier release fetched fewer files. What cannot be had now becomes a warning."""
        if missing and network.answers(hub_requests.endpoint()):
            with suppress(InputError):
                for file in missing:
                    self._file(file, progress)
        if lacking := [file for file in missing if not self._cached(file)]:
            effect = "Chat templates" if all("chat_template" in file for file in lacking) else "Ids"
            return [self._incomplete(f"lacks {', '.join(lacking)}", effect)]
        return []

    def _cached_without_listing(self) -> Fetched | None:
        """Another tool may have cached the files, without our list of them."""
        files = [self.file, *(f"{self.file}/{name}" for name in USUAL_FILES)] if self.file else USUAL_FILES
        for main in files:
            if path := self._cached(main):
                beside = [str(PurePosixPath(main).with_name(name)) for name in _FILES_THAT_ADD_TOKENS]
                unknown = [file for file in beside if not self._cached(file) and not self._cached(file, ".no_exist")]
                warning = self._incomplete(f"has no {' or '.join(unknown)}, which the repository may have", "Ids")
                return Fetched(path, (warning,) if unknown else ())
        return None

    def _incomplete(self, fault: str, effect: str) -> str:
        why = "HF_HUB_OFFLINE is unset" if network.offline() else "the Hub can be reached"
        return f"The copy on disk {fault}. {effect} may differ from those of a fresh download. Load it once when {why}."

    def _spec(self, file: str) -> str:
        return f"{self.repo}{'' if self.revision == 'main' else '@' + self.revision}:{file}"

    def _main_file(self, names: list[str]) -> str:
        if self.file and self.file in names:
            return self.file
        prefix = f"{self.file}/" if self.file else ""
        inside = [name.removeprefix(prefix) for name in names if name.startswith(prefix)]
        found = choices.main_files(inside)
        if len(found) == 1:
            return prefix + next(iter(found.values()))
        if found:
            kind = "GGUF models" if all(file.endswith(gguf.SUFFIX) for file in found) else "tokenizers"
            raise ChoiceNeededError(f"{self.repo} holds several {kind}", [self._spec(prefix + each) for each in found])
        if self.file:
            usual = ", ".join(name for name in names if name.endswith((*USUAL_FILES, ".model", ".tiktoken")))
            raise InputError(f"{self.repo} has no file {self.file}. Its tokenizer files: {usual or 'none'}.")
        raise InputError(f"{self.repo} has no tokenizer file under a usual name. Name one: {self.repo}:FILE.")

    def _folder(self) -> Path:
        from huggingface_hub import constants

        return Path(constants.HF_HUB_CACHE, f"models--{self.repo.replace('/', '--')}")

    def _commit(self) -> str:
        """What the revision stood for at the last download; else the revision itself."""
        try:
            return (self._folder() / "refs" / self.revision).read_text()
        except (OSError, ValueError):
            return self.revision

    def _cached(self, file: str, shelf: str = "snapshots") -> Path | None:
        """By the cache's documented layout. Under `.no_exist`, it notes the files that a repository does not have."""
        found = self._folder() / shelf / self._commit() / file
        try:
            return found if found.is_file() else None
        except (OSError, ValueError):
            return None

    def _record(self, ending: str) -> Path:
        """Where we keep what the client's own cache has no place for."""
        from huggingface_hub import constants

        return Path(constants.HF_ASSETS_CACHE, "tokenloupe", quote(f"{self.repo}@{self.revision}{ending}", safe=""))

    def _gguf_metadata(self, file: str, progress: Progress) -> Path:
        if whole := self._cached(file):
            return whole
        if (record := self._record(f":{file}")).is_file():
            return record
        data = hub_requests.gguf_metadata(self.repo, self.revision, file, progress)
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
        with suppress(OSError, ValueError):
            names: list[str] = json.loads(record.read_text())
            if any(f"{name}/".startswith(f"{self.file}/") for name in names) if self.file else names:
                return names
        timeout = _BARE_NAME_SECONDS if self.is_bare else network.TIMEOUT_SECONDS
        names = hub_requests.list_files(self.repo, self.revision, timeout=timeout)
        with suppress(OSError):  # a read-only cache costs only another request
            record.parent.mkdir(parents=True, exist_ok=True)
            record.write_text(json.dumps(names))
        return names

    def _file(self, file: str, progress: Progress) -> Path:
        return self._cached(file) or hub_requests.download(self.repo, self.revision, file, progress)
