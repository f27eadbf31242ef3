"""Loads tokenizers in the background, into a bounded cache that every tab shares."""

import os
import threading
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from weakref import WeakValueDictionary

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.loading.spec import load_watched
from tokenloupe.ui.parts import exposure
from tokenloupe.workspace import paths

_MOST_KEPT = 12
_pool = ThreadPoolExecutor(8, thread_name_prefix="load")
_lock = threading.Lock()
# One that has left the cache may still be open in a tab, and a second copy would take as much memory again.
_in_use: WeakValueDictionary[object, Tokenizer] = WeakValueDictionary()


class Loading:
    """One load. It outlives a rerun, so a click does not restart a download."""

    def __init__(self, spec: str) -> None:
        self.stamp = _stamp(spec)
        self.file, self.done, self.total = "", 0, 0
        self.future = _pool.submit(self._load, spec)

    def _load(self, spec: str) -> Tokenizer:
        key = (spec, *self.stamp)
        tokenizer = _in_use.get(key) or load_watched(spec, progress=self._report, guard=exposure.guard)
        _in_use[key] = tokenizer
        len(tokenizer)  # builds the tables that every page needs, while no page waits
        return tokenizer

    def _report(self, file: str, done: int, total: int | None) -> None:
        self.file, self.done, self.total = file, done, total or 0


_kept: OrderedDict[str, Loading] = OrderedDict()


def start(spec: str) -> Loading:
    """The load of a SPEC: one that is under way or done, or else a new one."""
    with _lock:
        if spec not in _kept or _kept[spec].stamp != _stamp(spec):
            _kept[spec] = Loading(spec)
        _kept.move_to_end(spec)
        while len(_kept) > _MOST_KEPT:
            _kept.popitem(last=False)
        return _kept[spec]


def forget(spec: str) -> None:
    """A failure is kept too, or each rerun would wait for the same time-out. This lets it be tried again."""
    with _lock:
        _kept.pop(spec, None)


def _stamp(spec: str) -> list[tuple[int, int]]:
    """Changes when a local tokenizer's files are rewritten."""
    target = spec.partition("#pattern=")[0]
    for place in (Path(os.path.expanduser(target)), paths.saved_tokenizers() / target):  # noqa: PTH111
        try:
            exposure.guard(place)
            files = sorted(place.iterdir()) if place.is_dir() else [place]
            return [(file.stat().st_mtime_ns, file.stat().st_size) for file in files]
        except (OSError, ValueError):
            continue  # not a path that may be read; `load` says what else it may be
    return []
