"""Collects garbage when the user pauses. Streamlit's own collection, after every run, is off: it slows typing."""

import gc
import threading
import time

_PAUSE_SECONDS = 10
_LONGEST_WAIT_SECONDS = 60  # with several tabs there may never be a pause
_lock = threading.Lock()
_timer: threading.Timer | None = None
_waiting_since = 0.0


def collect_when_idle() -> None:
    """Puts off the collection of garbage until the user pauses."""
    global _timer, _waiting_since
    with _lock:
        if _timer is None or _timer.finished.is_set():
            _waiting_since = time.monotonic()
        elif time.monotonic() - _waiting_since > _LONGEST_WAIT_SECONDS:
            return
        else:
            _timer.cancel()
        _timer = threading.Timer(_PAUSE_SECONDS, gc.collect)
        _timer.daemon = True
        _timer.start()
