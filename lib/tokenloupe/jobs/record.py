"""job.json: what was asked, and how far it has got. While a runner lives, only the runner writes it."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from tokenloupe.workspace.atomic import write_atomically
from tokenloupe.workspace.stored import Upgrade, current_version, encode_stored, read_stored

UPGRADES: tuple[Upgrade, ...] = ()
FORMAT_VERSION = current_version(UPGRADES)
NAME = "job.json"

State = Literal["waiting", "running", "done", "failed", "cancelled", "interrupted"]
ACTIVE = ("waiting", "running")


class JobProgress(msgspec.Struct, frozen=True):
    note: str = ""
    done: int = 0  # bytes of input
    total: int = 0  # 0 while nothing tells how much is left


class JobRecord(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: str
    title: str
    request: dict[str, Any]
    directory: str  # where the request's relative paths start
    created: float
    turn: int = 0  # its place in the queue
    state: State = "waiting"
    progress: JobProgress = JobProgress()
    speed: float = 0.0  # bytes a second, lately
    seconds: float = 0.0  # spent running, over all attempts
    result: dict[str, Any] = {}
    error: str = ""

    @property
    def seconds_left(self) -> float | None:
        left = self.progress.total - self.progress.done
        return left / self.speed if left > 0 and self.speed > 0 else None


def read(folder: Path) -> JobRecord:
    damage = "cannot be read: {}. Delete the job, and start it again."
    return read_stored(folder / NAME, JobRecord, UPGRADES, damage=damage)


def write(folder: Path, record: JobRecord) -> None:
    write_atomically(folder / NAME, encode_stored(record))
