"""Collects garbage when the user pauses. Streamlit's own collection, after every run, is off: it slows typing."""

import gc
import threading

_PAUSE_SECONDS = 10
_lock = threading.Lock()
_timer: threading.Timer | None = None


def collect_when_idle() -> None:
    global _timer
    with _lock:
        if _timer:
            _timer.cancel()
        _timer = threading.Timer(_PAUSE_SECONDS, gc.collect)
        _timer.daemon = True
        _timer.start()
