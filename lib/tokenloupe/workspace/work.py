"""The app's saved work: a record for each tab, and one for each link that is too long to carry its own.

A large value lies in a file of its own, named by its hash, so that a long text is written once however many records
hold it.
"""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.workspace import stored
from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.digests import digest_of

UPGRADES: list[stored.Upgrade] = []
MOST_TABS = 500
MOST_TAB_BYTES = 500_000_000  # of the large values that only tabs hold
_LARGE_BYTES = 4_000
_SECONDS_UNCLAIMED = 60  # another server may have written a large value, and not yet its record
_NAME = re.compile(r"[0-9a-f]{16,64}")

Shelf = Literal["tabs", "links"]
Values = dict[str, object]


class SavedWork(msgspec.Struct, omit_defaults=True):
    """What a tab or a link holds. Each value is checked by the control that takes it."""

    format_version: int
    values: Values
    large: dict[str, str] = {}  # the hash of each value that is not in `values`
    title: str = ""
    follows: str = ""  # the tab that this one began as a copy of


class WorkStore:
    """The workspace's folder of saved work."""

    def __init__(self, workspace: Path) -> None:
        self._folder = workspace / "saved"
        self._written: dict[str, tuple[object, str]] = {}  # so that an unchanged text is not even hashed again

    def save_tab(self, name: str, values: Values, title: str, follows: str = "") -> None:
        self._write(self._folder / "tabs" / f"{name}.json", self._record(values, title, follows))

    def save_link(self, values: Values) -> str:
        """Gives the link's name, which is the same for the same values."""
        record = self._record(values)
        name = digest_of(record)[:24]
        self._write(self._folder / "links" / f"{name}.json", record)
        return name

    def read(self, shelf: Shelf, name: str) -> tuple[Values, list[str]]:
        """The values, and the names of those whose file is lost. InputError if the record itself is."""
        record = self._read_record(shelf, name)
        values, lost = record.values, []
        for key, digest in record.large.items():
            try:
                data = (self._folder / "large" / digest).read_bytes() if _NAME.fullmatch(digest) else b""
            except OSError:
                data = b""
            if data and digest_of(data) == digest:
                values[key] = msgspec.json.decode(data)
            else:
                lost.append(key)
        return values, lost

    def tabs(self) -> list[tuple[str, float]]:
        """Each tab's name and the time of its last change, the latest first."""
        found = []
        for path in self._folder.glob("tabs/*.json"):
            with suppress(OSError):  # another server tidied it away
                found.append((path.stem, path.stat().st_mtime))
        return sorted(found, key=lambda tab: -tab[1])

    def titles(self) -> Iterator[tuple[str, float, str]]:
        """As `tabs`, with titles. Each reload leaves a record, so one that lives on under its title is left out."""
        continued = set()
        for name, changed in self.tabs():
            try:
                record = self._read_record("tabs", name)
            except InputError:
                continue
            if (name, record.title) not in continued:
                yield name, changed, record.title
            continued.add((record.follows, record.title))

    def tidy(self, still_open: Collection[str]) -> None:
        """Deletes the oldest tabs beyond the limits, and large values that nothing holds. Links stay."""
        files = {path.name: path.stat() for path in self._folder.glob("large/[!.]*")}
        held = {digest for path in self._folder.glob("links/*.json") for digest in _hashes_in(path)}
        size = 0
        for number, (name, _) in enumerate(self.tabs()):
            path = self._folder / "tabs" / f"{name}.json"
            if (number >= MOST_TABS or size > MOST_TAB_BYTES) and name not in still_open:
                path.unlink(missing_ok=True)
                continue
            own = (_hashes_in(path) & files.keys()) - held
            size += sum(files[digest].st_size for digest in own)
            held |= own
        for digest in files.keys() - held:
            if time.time() - files[digest].st_mtime > _SECONDS_UNCLAIMED:
                (self._folder / "large" / digest).unlink(missing_ok=True)

    def _read_record(self, shelf: Shelf, name: str) -> SavedWork:
        what = "The link" if shelf == "links" else "The saved work"
        try:
            data = (self._folder / shelf / f"{name}.json").read_bytes() if _NAME.fullmatch(name) else None
        except OSError:
            data = None
        if data is None:
            raise InputError(f"{what} is not in this workspace: it is from another server, incomplete, or deleted.")
        return stored.decode_stored(data, what, SavedWork, UPGRADES, damage="is damaged.")

    def _record(self, values: Values, title: str = "", follows: str = "") -> bytes:
        record = SavedWork(stored.current_version(UPGRADES), {}, {}, title, follows)
        for key, value in sorted(values.items()):
            if digest := self._set_aside(key, value):
                record.large[key] = digest
            else:
                record.values[key] = value
        return stored.encode_stored(record)

    def _set_aside(self, key: str, value: object) -> str | None:
        """The hash of a large value, whose file is then there."""
        before, digest = self._written.get(key, (None, ""))
        if digest and before == value and (self._folder / "large" / digest).exists():
            return digest
        data = msgspec.json.encode(value)
        if len(data) < _LARGE_BYTES:
            return None
        digest = digest_of(data)
        path = self._folder / "large" / digest
        if not path.exists() or path.stat().st_size != len(data):
            self._write(path, data)
        self._written[key] = value, digest
        return digest

    def _write(self, path: Path, data: bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)


def _hashes_in(record: Path) -> set[str]:
    """By their look, so that a damaged record, or one from a later release, keeps its large values too."""
    return {digest.decode() for digest in re.findall(rb'"([0-9a-f]{64})"', record.read_bytes())}
