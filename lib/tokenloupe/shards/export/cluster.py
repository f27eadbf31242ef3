"""Running tasks on a Dask cluster."""

import logging
import math
import os
import pickle
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.task import run_task
from tokenloupe.shards.manifest import TOKENIZER_FOLDER

_POLL_SECONDS = 0.25
_CONNECT_SECONDS = 10
_WAIT_SETTING, _WAIT_SECONDS = "TOKENLOUPE_WORKER_WAIT", 60
_RESUME = "Run the same command again to resume."


def run_on_cluster(tasks: Sequence[Task], address: str, tick: Callable[[], object]) -> None:
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask. Run: pip install 'dask[distributed]'") from None
    dask: Any = distributed
    vigil = _WorkerVigil(address)
    try:
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with _without_logged_tracebacks(), client:
        try:
            waiting = [
                client.submit(pickle.loads, pickle.dumps(_Sealed(task)), key=f"export-{uuid.uuid4().hex}")
                for task in tasks
            ]
            while waiting := _unfinished(waiting):
                vigil.see(_count_workers(client))
                tick()
                time.sleep(_POLL_SECONDS)
        except ModuleNotFoundError as error:
            raise InputError(
                f"A worker of {address} lacks {error.name}. Install this version of tokenloupe on every worker."
            ) from None
        except dask.KilledWorker as error:
            raise InputError(f"The cluster gave up on a task: {error} {_RESUME}") from None
        except (CancelledError, dask.CancelledError, dask.client.ClosedClientError, dask.comm.CommClosedError):
            raise InputError(
                f"The Dask scheduler at {address} stopped answering, or cancelled the work. {_RESUME}"
            ) from None


@contextmanager
def _without_logged_tracebacks() -> Iterator[None]:
    """Dask's client logs one for a lost connection, which we report in a sentence."""

    def has_none(record: logging.LogRecord) -> bool:
        return not record.exc_info

    logger = logging.getLogger("distributed.client")
    logger.addFilter(has_none)
    try:
        yield
    finally:
        logger.removeFilter(has_none)


def _unfinished(futures: list[Any]) -> list[Any]:
    """Raises what a task raised."""
    left = []
    for future in futures:
        if not future.done():
            left.append(future)
        elif future.status != "finished":
            future.result()
    return left


def _count_workers(client: Any) -> int:
    try:
        if client.status == "running":
            return len(client.nthreads())
    except (OSError, AttributeError):  # Dask drops its `scheduler` attribute when the connection breaks
        pass
    raise CancelledError


class _WorkerVigil:
    """Says when a cluster has no worker, and gives up if that lasts."""

    def __init__(self, address: str) -> None:
        setting = os.environ.get(_WAIT_SETTING) or str(_WAIT_SECONDS)
        if not setting.isdecimal():
            raise InputError(f"{_WAIT_SETTING} is {setting!r}. Give a whole number of seconds.")
        self._address, self._patience, self._deadline = address, int(setting), math.inf

    def see(self, workers: int) -> None:
        problem = f"The Dask scheduler at {self._address} has no workers."
        if workers:
            self._deadline = math.inf
        elif self._deadline == math.inf:
            self._deadline = time.monotonic() + self._patience
            logging.getLogger("tokenloupe").warning("%s Waiting up to %d s for one.", problem, self._patience)
        elif time.monotonic() > self._deadline:
            raise InputError(
                f"{problem} Start one with `dask worker {self._address}`, or set {_WAIT_SETTING} to more seconds. "
                f"{_RESUME}"
            )


@dataclass
class _Sealed:
    """A task that runs where it is unpickled.

    A scheduler imports whatever a graph names. Given only `pickle.loads` and bytes, it does not need this package.
    """

    task: Task

    def __reduce__(self) -> tuple[Callable[[Task], None], tuple[Task]]:
        return _on_worker, (self.task,)


def _on_worker(task: Task) -> None:
    if task.work.size(f"{TOKENIZER_FOLDER}/{task.tokenizer.main}") is None:
        raise InputError(f"A worker cannot see {task.work}. The cluster needs a file system shared with this machine.")
    run_task(task, threads=1)
