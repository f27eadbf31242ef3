"""The entries of the session state that are saved, restored and put into links.

    saved.keep("vocabulary_pair", tuple[str, str])
    pair = st.session_state.get("vocabulary_pair")

A control gets this from `page.kept`. A saved value waits until a page asks for it, since only the page knows which
values are still good.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.ui.parts import messages
from tokenloupe.ui.parts.autosave import TabWork


def _same(value: object) -> object:
    return value


@dataclass
class Keeping:
    """A session's saved entries, and which of them the page on screen uses."""

    work: TabWork
    stores: dict[str, Callable[[Any], object]] = field(default_factory=dict)
    on_screen: set[str] = field(default_factory=set)
    in_links: dict[str, object] = field(default_factory=dict)
    needs_server: dict[str, Callable[[], object]] = field(default_factory=dict)

    def take_in(self, key: str) -> None:
        """Hands the entry to the thread that saves. That sees later changes inside it, but not its replacement."""
        if key in st.session_state:
            value, store = st.session_state[key], self.stores[key]
            self.work.readers[key] = lambda: store(value)

    def take_in_all(self) -> None:
        for key in list(self.stores):
            self.take_in(key)

    def begin_page(self) -> None:
        """Before each run of a whole page."""
        self.take_in_all()
        self.on_screen.clear()
        self.in_links.clear()
        self.needs_server.clear()


def current() -> Keeping | None:
    """None outside the app's frame, where nothing is saved."""
    keeping: Keeping | None = st.session_state.get("keeping")
    return keeping


def keep(
    key: str, holds: object, *, restore: Callable[[Any], object] = _same, store: Callable[[Any], object] = _same
) -> None:
    """Saves `st.session_state[key]` from now on, and fills it from the saved work if it is not set.

    `holds` is the saved value's type, as msgspec reads it. `store` makes that value from the entry, and `restore` the
    entry from it, or raises InputError. A value that does not pass is dropped with a note.
    """
    if not (keeping := current()):
        return
    work = keeping.work
    keeping.stores[key] = store
    keeping.on_screen.add(key)
    if key not in st.session_state and key in work.waiting:
        try:
            st.session_state[key] = restore(msgspec.convert(work.waiting[key], holds))
        except msgspec.ValidationError:
            shown = work.waiting[key]
            dropped(
                key, f"{quoted(shown if isinstance(shown, str) else repr(shown), 40)} is not a value that it takes."
            )
        except InputError as error:
            dropped(key, str(error))
    keeping.take_in(key)
    work.waiting.pop(key, None)


def entry(key: str, holds: object, start: Callable[[], object], **how: Callable[[Any], object]) -> None:
    """`keep`, for an entry that `start` makes when none was saved."""
    keep(key, holds, **how)
    if key not in st.session_state:
        st.session_state[key] = start()
        changed(key)


def changed(*keys: str) -> None:
    """Call it after replacing kept entries in the middle of a run, or they are saved only with the next one."""
    if keeping := current():
        for key in keys:
            keeping.take_in(key)


def scoped(key: str, scope: object) -> str:
    """A key that changes with `scope`, whose repr must be the same in every process. Its earlier forms are let go."""
    own = f"{key}@{hashlib.sha256(ascii(scope).encode()).hexdigest()[:8]}"
    if keeping := current():
        for known in (keeping.stores, keeping.work.readers, keeping.work.waiting):
            for other in [name for name in known if name.startswith(f"{key}@") and name != own]:
                del known[other]
    return own


def link_with(key: str, value: object) -> None:
    """Gives a link this value for the entry, where the page shows a default that may be another one later."""
    if keeping := current():
        keeping.in_links[key] = value


def needs_server(what: str, when: Callable[[], object] = lambda: True) -> None:
    """Says that the page shows something that only this server has, such as "uploaded files"."""
    if keeping := current():
        keeping.needs_server[what] = when


def dropped(key: str, reason: str) -> None:
    """Tells the user of a saved value that could not be used."""
    name = key.partition("@")[0].replace("-", " ").replace("_", " ")
    note(f"The saved {name[:40]} could not be restored. {reason}")


def note(text: str) -> None:
    """A toast, because a control may stand in a closed menu or in a fragment."""
    st.toast(messages.plain(text), icon=":material/history:", duration="infinite")
