"""Starting, listing, cancelling and deleting jobs. Each is a folder in the workspace, so no server keeps the queue.

A runner holds its job's lock for as long as it lives, and the system frees the lock however it dies.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from tokenloupe.core.errors import InputError
from tokenloupe.jobs import record
from tokenloupe.jobs.record import ACTIVE, JobProgress, JobRecord
from tokenloupe.workspace import paths

LOCK, LOG, CANCEL = "lock", "log.txt", "cancel"
CONFINED = "--confined"
_LOG_BYTES_SHOWN = 20_000
_DOUBLE_CLICK_SECONDS = 3


@dataclass(frozen=True)
class Job:
    """A background run: its folder, and its record as last read."""

    folder: Path
    record: JobRecord

    @property
    def active(self) -> bool:
        return self.record.state in ACTIVE

    @property
    def cancelling(self) -> bool:
        return self.active and (self.folder / CANCEL).exists()

    def log(self) -> str:
        """Its last lines."""
        try:
            with (self.folder / LOG).open("rb") as stream:
                stream.seek(max(0, stream.seek(0, os.SEEK_END) - _LOG_BYTES_SHOWN))
                return stream.read().decode(errors="replace")
        except OSError as error:
            return f"The log cannot be read: {error.strerror}."


def jobs(kind: str | None = None) -> list[Job]:
    """Newest first. One whose record cannot be read is listed as failed, with the reason."""
    if not _home().is_dir():
        return []
    with _gate():
        return [job for job in _all() if kind in (None, job.record.kind)]


def submit(
    kind: str, title: str, request: msgspec.Struct, *, confined: bool = False, unless_active: bool = False
) -> Path:
    """Put a job in the queue, and give its folder. A `confined` one keeps to the workspace and the samples.

    With `unless_active`, a job under way that asks the same stands for it.
    """
    fields = msgspec.to_builtins(request)
    new = JobRecord(kind=kind, title=title, request=fields, directory=str(Path.cwd()), created=time.time())
    with _gate():
        for job in _all() if unless_active else []:
            if job.active and not job.cancelling and _asks_the_same(job.record, new):
                return job.folder
        folder = Path(tempfile.mkdtemp(prefix=f"{kind}-{time.strftime('%Y%m%d-%H%M%S')}-", dir=_home()))
        _launch(folder, new, confined)
    return folder


def resume(folder: Path, *, confined: bool = False) -> None:
    """Send a job that stopped to the back of the queue."""
    with _gate():
        stopped = record.read(folder)
        if stopped.state != "done" and not _is_alive(folder):
            _launch(folder, stopped, confined)


def cancel(folder: Path) -> None:
    """Asks the job's runner to stop, and does not wait for it."""
    with _gate():
        if folder.is_dir():
            (folder / CANCEL).touch()


def delete(folder: Path) -> None:
    """Remove the job and all that is in its folder."""
    with _gate():
        if not folder.is_dir():
            return
        if _is_alive(folder):
            raise InputError("This job is still running. Cancel it first.")
        # Out of the list first: removing a large export is slow, and should not hold up the others.
        doomed = folder.rename(folder.with_name(f".{folder.name}"))
    shutil.rmtree(doomed, ignore_errors=True)


def _asks_the_same(earlier: JobRecord, new: JobRecord) -> bool:
    """A page gives a new tokenizer the next free name, so names may differ between the clicks of a double click."""
    one, other = (msgspec.json.decode(msgspec.json.encode(job.request)) for job in (earlier, new))
    if new.created - earlier.created < _DOUBLE_CLICK_SECONDS:
        one["name"] = other["name"] = ""
    return earlier.kind == new.kind and one == other


def _home() -> Path:
    return paths.workspace() / "jobs"


@contextmanager
def _gate() -> Iterator[None]:
    """One at a time, or a look at a job's lock could pass for its runner, and a starting runner for a dead one."""
    try:
        _home().mkdir(parents=True, exist_ok=True)
        with FileLock(_home() / ".gate"):
            yield
    except OSError as error:
        raise InputError(
            f"Cannot keep jobs in {_home()}: {error.strerror}. Set TOKENLOUPE_HOME to a writable folder with room."
        ) from error


def _all() -> list[Job]:
    found = [_look_at(folder) for folder in _home().glob("[!.]*") if folder.is_dir()]
    return sorted(found, key=lambda job: job.record.created, reverse=True)


def _look_at(folder: Path) -> Job:
    try:
        seen = record.read(folder)
        if seen.state in ACTIVE and not _is_alive(folder):
            seen = record.read(folder)  # it may have finished in between
            seen.state = "interrupted" if seen.state in ACTIVE else seen.state
    except InputError as error:
        kind, created = folder.name.partition("-")[0], folder.stat().st_mtime
        seen = JobRecord(kind=kind, title=folder.name, request={}, directory="", created=created, state="failed")
        seen.error = str(error)
    return Job(folder, seen)


def _is_alive(folder: Path) -> bool:
    try:
        # A runner that has just written its last record needs a moment to exit.
        with FileLock(folder / LOCK, timeout=0 if _claims_to_run(folder) else 2):
            return False
    except Timeout:
        return True


def _claims_to_run(folder: Path) -> bool:
    try:
        return record.read(folder).state in ACTIVE
    except InputError:
        return False


def _launch(folder: Path, job: JobRecord, confined: bool) -> None:
    job.turn = 1 + max((other.record.turn for other in _all()), default=0)
    job.state, job.error, job.progress, job.speed = "waiting", "", JobProgress(), 0.0
    (folder / CANCEL).unlink(missing_ok=True)
    record.write(folder, job)
    # -P: a file in the user's folder must not be imported in place of a module.
    command = [sys.executable, "-P", "-u", "-m", "tokenloupe.jobs.runner", str(folder)]
    if confined:
        command.append(CONFINED)
    with (folder / LOG).open("ab") as log:
        runner = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            env={**os.environ, "TOKENLOUPE_HOME": str(paths.workspace()), "PYTHONIOENCODING": "utf-8"},
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
    if runner.stdout:
        with runner.stdout as pipe:
            pipe.read()  # ends once the runner holds its lock
    threading.Thread(target=runner.wait, daemon=True).start()
