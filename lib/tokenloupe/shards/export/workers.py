"""Where tasks run: in this process, in a pool of processes, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.bulk import cores
from tokenloupe.shards.export.cluster import run_on_cluster
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.task import forget_encoder, run_task

_POLL_SECONDS = 0.25
_BYTES_FOR_A_PROCESS, _MOST_SUGGESTED = 50_000_000, 8
_RESUME = "Run the same command again to resume."

Tick = Callable[[], object]


def run_tasks(tasks: Sequence[Task], tokenizer: Tokenizer, processes: int, scheduler: str | None, tick: Tick) -> None:
    """`tick` is called a few times a second."""
    try:
        if scheduler:
            run_on_cluster(tasks, scheduler, tick)
        elif (processes := min(processes, len(tasks))) > 1:
            _in_pool(tasks, tokenizer, processes, tick)
        else:
            for task in tasks:
                run_task(task, on_progress=tick, tokenizer=tokenizer)
    finally:
        forget_encoder()


def suggested_processes(size: int) -> int:
    """For inputs of this many bytes. Each process takes a second to start, and its own memory."""
    return max(1, min(cores(), size // _BYTES_FOR_A_PROCESS, _MOST_SUGGESTED))


def _watch(futures: Sequence[Future[None]], tick: Tick) -> None:
    waiting = set(futures)
    while waiting:
        finished, waiting = wait(waiting, _POLL_SECONDS, FIRST_EXCEPTION)
        for future in finished:
            future.result()
        tick()


def _in_pool(tasks: Sequence[Task], tokenizer: Tokenizer, processes: int, tick: Tick) -> None:
    """This process is one of them: it has the tokenizer already, and works while the others start."""
    context = multiprocessing.get_context("spawn")  # the engines' thread pools do not survive a fork
    lifeline, held = context.Pipe(duplex=False)
    waiting, threads = deque(sorted(tasks, key=lambda task: -task.size)), max(1, cores() // processes)

    def work_through(run: Callable[[Task], object]) -> None:
        while True:
            try:
                task = waiting.popleft()
            except IndexError:
                return
            run(task)

    def look_around() -> None:
        for feeder in feeders:
            if feeder.done():
                feeder.result()
        tick()

    with (
        ProcessPoolExecutor(processes - 1, context, _end_with, (lifeline,)) as pool,
        ThreadPoolExecutor(processes) as side,
    ):
        try:
            with _interrupts_held():
                feeders = [
                    side.submit(work_through, lambda task: pool.submit(run_task, task, threads).result())
                    for _ in range(processes - 1)
                ]
            work_through(lambda task: run_task(task, threads, look_around, tokenizer))
            _watch(feeders, tick)
        except BrokenProcessPool:
            raise InputError(
                f"A worker process died, perhaps for lack of memory. {_RESUME} "
                'A script that exports with several processes needs `if __name__ == "__main__":` around the call.'
            ) from None
        finally:
            waiting.clear()
            held.close()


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


def _end_with(lifeline: Any) -> None:
    """End this worker as soon as the parent lets go of the pipe, which it also does by being killed."""

    def wait_for_the_end() -> None:
        lifeline.poll(None)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait_for_the_end, daemon=True).start()
