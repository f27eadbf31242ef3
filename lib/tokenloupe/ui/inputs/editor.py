"""A text area that reports every keystroke. Streamlit's own reports only when it loses the focus."""

import json
import secrets
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.wording import counted
from tokenloupe.ui.parts import assets, live
from tokenloupe.ui.parts.live import Edition

LONGEST_EDITABLE = live.LONGEST_TEXT
_PREVIEW = 2_000
_accepting = threading.Lock()  # an edit comes twice: by the live route, and with the next rerun
_component = st.components.v2.component(
    "tokenloupe_editor",
    html='<textarea spellcheck="false" autocapitalize="off" autocomplete="off"></textarea>\n'
    '<div class="foot"><div class="status" role="status"></div><button hidden>Clear the text</button></div>',
    js=assets.read(Path(__file__).with_name("editor.js")),
    css=assets.read(Path(__file__).with_name("editor.css")),
)


@dataclass
class Draft:
    """A text under edit. Keep it in the session state. `revision` changes when the browser must take it over."""

    text: str
    file_name: str = ""  # while the text is still that file's
    note: str = ""
    revision: str = field(default_factory=secrets.token_hex)
    opening: bool = True
    serial: int = 0  # of the last edit taken; the browser counts them

    def replace(self, text: str, *, file_name: str = "", note: str = "") -> None:
        """Puts in a text from elsewhere, which overrules what the browser holds."""
        self.text, self.file_name, self.note = text, file_name, note
        self.revision, self.opening = secrets.token_hex(), False

    @property
    def too_long(self) -> bool:
        return len(self.text) > LONGEST_EDITABLE

    @property
    def status(self) -> str:
        """The line under the box."""
        facts = [self.file_name, counted(len(self.text), "character"), counted(len(self.text.encode()), "byte")]
        if self.too_long:
            facts.append("too long to edit here, so the box shows only its start")
        return " · ".join(filter(None, [*facts, self.note]))

    def snapshot(self) -> tuple[str, Edition]:
        """The text with its edition, read together while edits may be arriving."""
        with _accepting:
            return self.text, Edition(self.revision, self.serial)

    def accept(self, edit: dict[str, Any]) -> None:
        """Unless it was typed into a text that has since been replaced, or a later edit came first."""
        with _accepting:
            if edit["revision"] == self.revision and edit["serial"] > self.serial:
                self._take(edit)

    def _take(self, edit: dict[str, Any]) -> None:
        text, surrogates = replace_surrogates(edit["text"])
        if surrogates:
            self.note = f"{counted(surrogates, 'lone surrogate')} became U+FFFD."
        elif edit["pastedReturns"] or ("\r" in self.text and "\r" not in text):
            self.note = "Editing turned CR and CRLF line ends into LF. Upload the file to count them as saved."
        elif not text:
            self.note = ""
        self.text, self.file_name, self.serial = text, "", edit["serial"]
        if self.too_long:
            self.replace(text, note=self.note)


def editor(
    draft: Draft,
    *,
    key: str,
    label: str,
    placeholder: str,
    channel: live.Channel | None = None,
) -> None:
    """Show the draft and keep it up to date. Call it in a fragment, so that a keystroke reruns only that.

    With a `channel`, keystrokes go there, and the rerun waits for a pause.
    """

    def keep(edit: bytes) -> bytes:
        """A change of page can overtake the rerun that carries an edit, so each comes by the live route too."""
        draft.accept(json.loads(edit))
        return b""

    _component(
        key=key,
        data={
            "text": draft.text[:_PREVIEW] if draft.too_long else draft.text,
            "revision": draft.revision,
            "opening": draft.opening,
            "serial": draft.serial,
            "live": (channel or live.channel(f"editor_{key}", keep)).address,
            "drawsLive": channel is not None,
            "readOnly": draft.too_long,
            "longest": LONGEST_EDITABLE,
            "label": label,
            "placeholder": placeholder,
            "status": draft.status,
        },
        on_edit_change=lambda: draft.accept(st.session_state[key]["edit"]),
    )
