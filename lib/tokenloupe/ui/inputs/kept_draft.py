"""An editor's text, as saved work."""

from collections.abc import Callable

import msgspec
import streamlit as st

from tokenloupe.ui.inputs.editor import Draft
from tokenloupe.ui.parts import saved


class _SavedDraft(msgspec.Struct, omit_defaults=True):
    text: str
    file_name: str = ""
    note: str = ""


def kept_draft(key: str, start: Callable[[], str]) -> Draft:
    """The session's draft of that key: the saved one, or else a new one with the text that `start` gives."""
    saved.entry(
        key,
        _SavedDraft,
        lambda: Draft(start()),
        restore=lambda kept: Draft(kept.text, kept.file_name, kept.note),
        store=lambda draft: _SavedDraft(draft.text, draft.file_name, draft.note),
    )
    draft: Draft = st.session_state[key]
    # A file's contents stay out of addresses, and so out of browsers' histories.
    saved.needs_server(f"an uploaded {'text' if key == 'shared_text' else 'list of ids'}", lambda: draft.file_name)
    return draft
