"""What a process has to work with, and the settings of one that is ours alone. Quick to import."""

import atexit
import gc
import os
import sys
from types import ModuleType
from typing import cast


def cores() -> int:
    """How many CPU cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def tune_process() -> None:
    """For a command or a worker, before NumPy is imported. A program that calls the library keeps its own settings."""
    # Idle linear algebra threads, and collecting after every 700 objects, each cost tenths of a second.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # or Python searches every object for cycles, several times, on its way out
    sys.setswitchinterval(0.0005)  # or the thread that feeds an engine waits 5 ms behind the one that reads
    sys.modules.setdefault("awkward", cast(ModuleType, None))  # importing it now fails: see engines/fast/batches.py


def release_freed_memory() -> None:
    """glibc keeps what a large parse has freed, and other threads cannot reuse it. Elsewhere this does nothing."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(ctypes.c_size_t(0))


def allow_awkward() -> None:
    """Lets that library be imported after all."""
    if sys.modules.get("awkward", ...) is None:
        sys.modules.pop("awkward", None)
