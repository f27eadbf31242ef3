"""Saves each tab's work in the background, so that no keystroke or rerun waits for the disk."""

import atexit
import logging
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from weakref import WeakSet

import msgspec

from tokenloupe.workspace import paths
from tokenloupe.workspace.work import Values, WorkStore

_SECONDS_BETWEEN_SAVES = 0.5
_SECONDS_BETWEEN_TIDYING = 60
writing = threading.RLock()  # held for any change to the folder of saved work
_open: WeakSet["TabWork"] = WeakSet()


class TabWork:
    """One session's work. Its name is always new, so no other tab writes to its record."""

    def __init__(self, restored: Values, title_of: Callable[[Values], str], follows: str = "") -> None:
        self.name = secrets.token_hex(8)
        self.store = WorkStore(paths.workspace())
        self.waiting = restored  # what no control has asked for yet
        self.readers: dict[str, Callable[[], object]] = {}  # they run outside Streamlit, with no session state
        self.problem = ""
        self._title_of, self._follows = title_of, follows
        self._saved: Values | None = None
        with writing:
            _open.add(self)
            _start_saving()

    def values(self) -> Values:
        """All of it, as it is now."""
        values = self.waiting.copy()
        for name, read in self.readers.copy().items():
            values[name] = msgspec.to_builtins(read())
        return values

    def save(self) -> bool:
        """Gives whether anything had changed."""
        values = self.values()
        if not values or values == self._saved:
            return False
        try:
            self.store.save_tab(self.name, values, self._title_of(values), self._follows)
        except OSError as error:
            self.problem = f"Your work is not being saved: {error.strerror}. Check the workspace, TOKENLOUPE_HOME."
            return False
        self._saved, self.problem = values, ""
        return True


def save_all() -> list[TabWork]:
    """Gives the tabs that had changed."""
    changed = []
    with writing:
        for work in list(_open):
            try:
                if work.save():
                    changed.append(work)
            except Exception as error:  # one tab's odd value must not end the saving of the others
                if not work.problem:
                    logging.getLogger(__name__).exception("Saving failed")
                work.problem = f"Your work is not being saved: {error}"
    return changed


@cache
def _start_saving() -> None:
    threading.Thread(target=_keep_saving, name="autosave", daemon=True).start()
    atexit.register(save_all)


def _keep_saving() -> None:
    tidied = time.monotonic()
    while True:
        time.sleep(_SECONDS_BETWEEN_SAVES)
        if save_all() and time.monotonic() - tidied > _SECONDS_BETWEEN_TIDYING:
            with writing, suppress(OSError):  # the next round tries again
                WorkStore(paths.workspace()).tidy({work.name for work in _open})
            tidied = time.monotonic()
