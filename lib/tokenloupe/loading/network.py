"""What every download shares: the offline switch and time-outs.

huggingface_hub's `is_offline_mode` is fixed when that library is imported; ours follows the environment, and governs
OpenAI's files too. Neither library can tell within a moment whether a host answers, as the first screen needs.
"""

import os
import threading

TIMEOUT_SECONDS = 10
PROBE_SECONDS = 1.5


def offline() -> bool:
    """Whether HF_HUB_OFFLINE forbids downloads just now."""
    return os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")


def answers(url: str) -> bool:
    """Whether the host replies at all, within a moment."""
    if offline():
        return False
    import urllib.error  # here, as a load from disk need not wait for it
    import urllib.request

    replied = threading.Event()

    def ask() -> None:
        try:
            urllib.request.urlopen(urllib.request.Request(url, method="HEAD"), timeout=PROBE_SECONDS).close()
        except urllib.error.HTTPError:
            pass
        except OSError:
            return
        replied.set()

    # A socket's time-out does not cover the name look-up, so the wait is on a thread.
    thread = threading.Thread(target=ask, daemon=True)
    thread.start()
    thread.join(PROBE_SECONDS)
    return replied.is_set()
