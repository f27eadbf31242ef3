"""Threads for a generator that yields while they work."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

Result = TypeVar("Result")


class StreamPool(ThreadPoolExecutor):
    """On leaving, it waits for its work, and not for its threads to end.

    The garbage collector closes an abandoned generator wherever it happens to run. That may be inside the lock that
    joining a thread needs, or on one of these threads.
    """

    def __init__(self, threads: int) -> None:
        own: set[threading.Thread] = set()
        super().__init__(threads, initializer=lambda: own.add(threading.current_thread()))
        self._own = own
        self._unfinished: set[Future[Any]] = set()

    def submit(self, work: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Future[Result]:
        self._unfinished.add(future := super().submit(work, *args, **kwargs))
        future.add_done_callback(self._unfinished.discard)
        return future

    def __exit__(self, *_: object) -> None:
        self.shutdown(wait=False)
        if threading.current_thread() not in self._own:
            wait(self._unfinished.copy())
