"""Where tasks run: in this process, in a pool of processes, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool

from tokenloupe.core.errors import InputError
from tokenloupe.core.process import cores
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.shards.export.cluster import run_on_cluster
from tokenloupe.shards.export.plan import Task
from tokenloupe.shards.export.pool import take_pool
from tokenloupe.shards.export.task import forget_encoder, run_task

_POLL_SECONDS = 0.25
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


def _watch(futures: Sequence[Future[None]], tick: Tick) -> None:
    waiting = set(futures)
    while waiting:
        finished, waiting = wait(waiting, _POLL_SECONDS, FIRST_EXCEPTION)
        for future in finished:
            future.result()
        tick()


def _in_pool(tasks: Sequence[Task], tokenizer: Tokenizer, processes: int, tick: Tick) -> None:
    """This process is one of them: it has the tokenizer already, and works while the others start."""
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

    pool = take_pool(processes - 1)
    with ThreadPoolExecutor(processes) as side:
        try:
            feeders = [
                side.submit(work_through, lambda task: pool.executor.submit(run_task, task, threads).result())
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
            pool.close()
