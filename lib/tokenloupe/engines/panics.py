"""A Rust engine that panics prints its panic, and then raises something that is not even an Exception."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_hiding = threading.Lock()  # or one thread would take the silence of another for the real stream


def is_backtracking(error: BaseException) -> bool:
    """Whether tokenizers gave up on a regex."""
    return type(error).__name__ == "PanicException" and "Regex search error" in str(error)


@contextmanager
def native_messages_hidden() -> Iterator[None]:
    """Silences standard error for the whole process, so it is for one call during which nothing else speaks."""
    if sys.stderr is None:  # the process has none
        yield
        return
    sys.stderr.flush()
    with _hiding, Path(os.devnull).open("wb") as nowhere:
        kept = os.dup(2)
        try:
            os.dup2(nowhere.fileno(), 2)
            yield
        finally:
            os.dup2(kept, 2)
            os.close(kept)
