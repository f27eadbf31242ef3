import subprocess
import sys
import threading

from tokenloupe.core.stream_pool import StreamPool

# Python 3.11 and 3.12 hold this lock while a thread starts, and take it again to join one.
CLOSED_WHILE_A_THREAD_STARTS = """
import threading
from tokenloupe.core.stream_pool import StreamPool

def stream():
    with StreamPool(1) as pool:
        yield pool.submit(int).result()

next(abandoned := stream())
with getattr(threading, "_shutdown_locks_lock", threading.Lock()):
    abandoned.close()
"""


def test_it_can_be_left_while_a_thread_starts():
    assert subprocess.run([sys.executable, "-c", CLOSED_WHILE_A_THREAD_STARTS], timeout=60).returncode == 0


def test_it_can_be_left_on_its_own_thread():
    pool = StreamPool(1)
    assert pool.submit(pool.__exit__, None, None, None).exception(timeout=60) is None


def test_leaving_waits_for_the_work():
    go = threading.Event()
    with StreamPool(1) as pool:
        work = pool.submit(go.wait)
        threading.Timer(0.05, go.set).start()
    assert work.done()
