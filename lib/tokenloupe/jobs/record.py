"""job.json: what was asked, and how far it has got. While a runner lives, only the runner writes it."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from tokenloupe.atomic import write_atomically
from tokenloupe.errors import InputError

FORMAT_VERSION = 1
NAME = "job.json"

State = Literal["waiting", "running", "done", "failed", "cancelled", "interrupted"]
ACTIVE = ("waiting", "running")


class Progress(msgspec.Struct, frozen=True):
    note: str = ""
    done: int = 0  # bytes of input
    total: int = 0  # 0 while nothing tells how much is left


class Record(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: str
    title: str
    request: dict[str, Any]
    directory: str  # where the request's relative paths start
    created: float
    turn: int = 0  # its place in the queue
    state: State = "waiting"
    progress: Progress = Progress()
    speed: float = 0.0  # bytes a second, lately
    seconds: float = 0.0  # spent running, over all attempts
    result: dict[str, Any] = {}
    error: str = ""

    @property
    def seconds_left(self) -> float | None:
        left = self.progress.total - self.progress.done
        return left / self.speed if left > 0 and self.speed > 0 else None


def read(folder: Path) -> Record:
    path = folder / NAME
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if (version := fields.get("format_version")) == FORMAT_VERSION:
            return msgspec.convert(fields, Record)
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read: {error}. Delete the job, and start it again.") from None
    raise InputError(f"{path} has format version {version}, and this reads {FORMAT_VERSION}. Upgrade tokenloupe.")


def write(folder: Path, record: Record) -> None:
    write_atomically(folder / NAME, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
