"""The worker processes of an export. Quick to import, so that a command can start them before it loads the rest."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from tokenloupe.core.process import cores, tune_process

_BYTES_FOR_A_PROCESS, _MOST_SUGGESTED = 50_000_000, 8
_MOST_FILES_LOOKED_AT = 100


class WorkerPool:
    """Processes that start at once, and import what a task needs while they wait for one."""

    def __init__(self, workers: int) -> None:
        context = multiprocessing.get_context("spawn")  # the engines' thread pools do not survive a fork
        self.workers = workers
        lifeline, self._held = context.Pipe(duplex=False)
        self.executor = ProcessPoolExecutor(workers, context, _begin, (lifeline,))
        with _interrupts_held(), suppress(BrokenProcessPool):  # the first real task reports that
            for _ in range(workers):
                self.executor.submit(int)  # the executor starts a process only for a task

    def close(self) -> None:
        """Ends them, even in the middle of a task."""
        self._held.close()
        self.executor.shutdown()


_started_early: list[WorkerPool] = []


def suggested_processes(size: int) -> int:
    """For inputs of this many bytes. Each process takes a second to start, and its own memory."""
    return max(1, min(cores(), size // _BYTES_FOR_A_PROCESS, _MOST_SUGGESTED))


def take_pool(workers: int) -> WorkerPool:
    """The one that had a head start if it is of this size, or else a new one. The caller closes it."""
    if _started_early and _started_early[0].workers == workers:
        return _started_early.pop()
    _close_early_pool()
    return WorkerPool(workers)


@contextmanager
def head_start(paths: Sequence[str], processes: int | None) -> Iterator[None]:
    """Starts the workers that these inputs seem to need, on cores that idle while this process gets ready.

    The guess has no bearing on what is written, or on how many processes write it.
    """
    sizes = _local_sizes(paths)
    if 1 < (expected := min(processes or suggested_processes(sum(sizes)), len(sizes))) <= cores():
        with suppress(OSError):  # it is said if the workers turn out to be needed
            _started_early.append(WorkerPool(expected - 1))
    try:
        yield
    finally:
        _close_early_pool()


def _close_early_pool() -> None:
    while _started_early:
        _started_early.pop().close()


def _local_sizes(paths: Sequence[str]) -> list[int]:
    """Of the first files that are named, or lie directly in a folder that is."""
    sizes: list[int] = []
    for path in map(Path, paths[:_MOST_FILES_LOOKED_AT]):
        with suppress(OSError, ValueError):
            files = islice(path.iterdir(), _MOST_FILES_LOOKED_AT) if path.is_dir() else [path]
            sizes += [file.stat().st_size for file in files if file.is_file()]
    return sizes


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit this, so that Ctrl-C while they start brings no traceback from each."""
    mask = getattr(signal, "pthread_sigmask", None)  # Windows has none
    before = mask(signal.SIG_BLOCK, {signal.SIGINT}) if mask else None
    try:
        yield
    finally:
        if mask:
            mask(signal.SIG_SETMASK, before)


def _begin(lifeline: Any) -> None:
    """End this worker as soon as the parent lets go of the pipe, which it also does by being killed."""

    def wait_for_the_end() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_for_the_end, daemon=True).start()
    tune_process()
    import_module("tokenloupe.shards.export.task")
