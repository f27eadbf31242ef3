"""`python -m tokenloupe.jobs.runner FOLDER [--confined]`: runs one job in its turn, whatever becomes of the app."""

import importlib
import os
import sys
import threading
import time
import traceback
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import msgspec
from filelock import FileLock

from tokenloupe.core.errors import InputError
from tokenloupe.jobs import queue, record
from tokenloupe.jobs.kinds import KINDS
from tokenloupe.jobs.record import JobProgress, State
from tokenloupe.workspace import guards

_POLL_SECONDS = 0.3
_SPEED_POLLS = 30  # the speed is that over this many
_LOG_SECONDS = 10


def log(line: str) -> None:
    with suppress(OSError):  # a full disk must not keep a job from ending
        print(time.strftime("%H:%M:%S"), line)


class Runner:
    """Waits for a job's turn, runs it, and keeps its record up to date."""

    def __init__(self, folder: Path, confined: bool) -> None:
        self.folder, self.job = folder, record.read(folder)
        self._guard = guards.require_readable if confined else None
        self._writing = threading.Lock()
        self._saved_at = self._logged_at = time.monotonic()

    def run(self) -> NoReturn:
        threading.Thread(target=self._watch, daemon=True).start()
        try:
            while any(other.active and other.record.turn < self.job.turn for other in queue.jobs()):
                time.sleep(_POLL_SECONDS)
            self.job.state = "running"
            log("Started.")
            os.chdir(self.job.directory)
            kind = importlib.import_module(KINDS[self.job.kind])
            result = kind.run(msgspec.convert(self.job.request, kind.Request), self.folder, self._report, self._guard)
            self.job.result = msgspec.to_builtins(result)
        except (InputError, OSError) as error:
            self._end("failed", str(error))
        except Exception as error:  # nobody watches this process, so the record has to say that it crashed
            traceback.print_exc()
            self._end("failed", f"{type(error).__name__}: {error}. The log has the details.")
        self._end("done")

    def _report(self, progress: JobProgress) -> None:
        self.job.progress = progress
        if time.monotonic() - self._logged_at > _LOG_SECONDS:
            self._logged_at = time.monotonic()
            log(progress.note + (f" ({progress.done / progress.total:.0%})" if progress.total else ""))

    def _watch(self) -> None:
        recent = deque[tuple[float, int]](maxlen=_SPEED_POLLS)
        while not (self.folder / queue.CANCEL).exists():
            now, done = time.monotonic(), self.job.progress.done
            if not done or (recent and done < recent[-1][1]):  # a new stage
                recent.clear()
            recent.append((now, done))
            self.job.speed = (done - recent[0][1]) / (now - recent[0][0]) if len(recent) > 1 else 0.0
            with self._writing:
                if self.job.state == "running":
                    self._save()
                self._saved_at = now
            time.sleep(_POLL_SECONDS)
        self._end("cancelled")

    def _save(self) -> None:
        if self.job.state != "waiting":
            self.job.seconds += time.monotonic() - self._saved_at
        try:
            record.write(self.folder, self.job)
        except OSError as error:
            log(f"The job's record cannot be saved: {error.strerror}.")

    def _end(self, state: State, error: str = "") -> NoReturn:
        """A hard exit, because native code cannot be interrupted."""
        with self._writing:
            self.job.state, self.job.error = state, error
            log(f"{state.capitalize()}. {error}".strip())
            self._save()
            os._exit(int(state != "done"))


def main(folder: Path, confined: bool) -> None:
    with FileLock(folder / queue.LOCK):
        os.dup2(2, 1)  # prints go to the log, and the pipe that the app waits on closes
        Runner(folder, confined).run()


if __name__ == "__main__":
    main(Path(sys.argv[1]), queue.CONFINED in sys.argv[2:])
