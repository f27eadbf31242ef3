"""Each view's own settings, kept as plain JSON in `st.session_state["view_states"]` under the view's key.

The browser reports them by the live route, not by a rerun, which would pack the panels again and could swallow a click.
So the dict changes in place between runs. To put a view in another state, write its entry, or remove it.
"""

import json
import secrets
from threading import Lock

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts.live import Channel

ViewState = dict[str, str | int | bool]

# web/types.d.ts says what each means.
FIELDS = {
    "mode": str,
    "ids": bool,
    "whitespace": bool,
    "table": str,
    "text": int,
    "size": int,
    "place": int,
    "panel": str,
    "token": int,
    "id": int,
    "find": str,
    "findKind": str,
}


def cleaned(saved: object) -> ViewState:
    """The known fields that have the right type. The browser drops those that do not fit its text."""
    if not isinstance(saved, dict):
        return {}
    return {name: saved[name] for name, kind in FIELDS.items() if type(saved.get(name)) is kind}


def enclosed(payload: bytes, state: ViewState, *, address: str | None = None, epoch: str = "") -> bytes:
    """A payload, after a 4-byte length and that much JSON: where its view starts, and where it reports."""
    opening = json.dumps({"state": state, "address": address, "epoch": epoch}).encode()
    opening += b" " * (-len(opening) % 4)
    return b"".join([len(opening).to_bytes(4, "little"), opening, payload])


class Keeper:
    """Takes one view's reports. An epoch lasts until something other than the view changes its entry."""

    def __init__(self, key: str) -> None:
        self.latest: ViewState = {}
        self._key = key
        self._start: ViewState = {}
        self._epoch = secrets.token_hex(8)
        self._states: dict[str, object] = {}
        self._lock = Lock()
        self._channel = Channel(self._take_report)

    def enclose(self, payload: bytes) -> bytes:
        """Names the epoch's first state, not its latest: unchanged bytes are not sent to the browser again."""
        if not isinstance(st.session_state.get("view_states"), dict):
            st.session_state["view_states"] = {}
        with self._lock:
            self._states = st.session_state["view_states"]
            saved = cleaned(self._states.get(self._key))
            if saved != self.latest:
                self._start, self.latest, self._epoch = saved, saved, secrets.token_hex(8)
            return enclosed(payload, self._start, address=self._channel.address, epoch=self._epoch)

    def _take_report(self, body: bytes) -> bytes:
        try:
            report = json.loads(body)
            epoch, state = report["epoch"], cleaned(report["state"])
        except (ValueError, TypeError, KeyError) as error:
            raise InputError("A view's report must be a JSON object with `epoch` and `state`.") from error
        with self._lock:
            if epoch == self._epoch and cleaned(self._states.get(self._key)) == self.latest:
                self._states[self._key] = self.latest = state
        return b""


def keeper(key: str) -> Keeper:
    """This tab's keeper for a view."""
    keepers: dict[str, Keeper] = st.session_state.setdefault("view_keepers", {})
    if key not in keepers:
        keepers[key] = Keeper(key)
    return keepers[key]
