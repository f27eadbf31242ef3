"""The reader's options as a form, as a command's flags, and as answers to its errors."""

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.documents.options import ReadOptions
from tokenloupe.ui.parts import messages
from tokenloupe.ui.parts.controls import Form

_MOST_OFFERED = 12


def form(*, own_files: bool) -> Form[ReadOptions]:
    """Fields, formats and encodings apply only to the user's own files."""
    asked = Form(ReadOptions, "read")
    with st.popover("Read as"):
        asked.ask("per")
        asked.ask("separator")
        if own_files:
            left, right = st.columns(2)
            with left:
                asked.ask("text_field")
                asked.ask("encoding")
            with right:
                asked.ask("id_field")
                asked.ask("format")
            asked.ask("skip_bad")
    return asked


def forget_fields() -> None:
    """Other files have other fields. Call it from a widget's callback."""
    st.session_state.update({"read-text_field": "", "read-id_field": ""})


def show_error(error: InputError, *, key: str) -> None:
    """The error, with a button for each way out that it names."""
    messages.error(str(error))
    candidates = getattr(error, "candidates", ())[:_MOST_OFFERED]
    offers: list[tuple[str, str, object]] = [
        (f"Use {messages.literal(name)}", "text_field", name) for name in candidates
    ]
    if "--input-format text" in str(error):
        offers.append(("Read it as plain text", "format", "text"))
    if "--skip-bad" in str(error):
        offers.append(("Skip bad records", "skip_bad", True))
    with st.container(horizontal=True):
        for number, (label, name, value) in enumerate(offers):
            st.button(label, key=f"offer-{key}-{number}", on_click=_set, args=(name, value))


def _set(name: str, value: object) -> None:
    st.session_state[f"read-{name}"] = value
