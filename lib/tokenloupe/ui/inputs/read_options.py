"""The reader's options as a form, as a command's flags, and as answers to its errors."""

import re
from typing import Any, get_args

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.documents.options import InputFormat, Per, ReadOptions
from tokenloupe.ui.parts import messages

_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "0": "\0", "\\": "\\"}
_MOST_OFFERED = 12


def form(*, own_files: bool) -> dict[str, Any]:
    """Arguments for `ReadOptions`. Fields, formats and encodings apply only to the user's own files."""

    def text(label: str, name: str, hint: str) -> str | None:
        return st.text_input(label, key=f"read-{name}", placeholder=hint, persist_state="session") or None

    with st.popover("Read as"):
        per = st.radio(
            "In plain text, a document is a", get_args(Per), horizontal=True, key="read-per", persist_state="session"
        )
        separator = text("Separator", "separator", r"Between documents or cells; \n and \t work")
        given = {"per": per, "separator": separator and re.sub(r"\\([nrtf0\\])", lambda m: _ESCAPES[m[1]], separator)}
        if own_files:
            left, right = st.columns(2)
            with left:
                given["text_field"] = text("Text field", "text_field", "Detected")
                given["encoding"] = text("Encoding", "encoding", "Detected")
            with right:
                given["id_field"] = text("Id field", "id_field", "id")
                given["format"] = st.selectbox(
                    "Format",
                    get_args(InputFormat),
                    index=None,
                    placeholder="Detected",
                    key="read-format",
                    persist_state="session",
                )
            given["skip_bad"] = st.checkbox("Skip bad records", key="read-skip_bad", persist_state="session")
    return given


def forget_fields() -> None:
    """Other files have other fields. Call it from a widget's callback."""
    st.session_state.update({"read-text_field": "", "read-id_field": ""})


def arguments(options: ReadOptions) -> list[str]:
    spelled = {ord(character): f"\\{letter}" for letter, character in _ESCAPES.items()}
    values = {
        "--text-field": options.text_field,
        "--id-field": options.id_field,
        "--per": options.per if options.per != "file" else None,
        "--separator": options.separator and options.separator.translate(spelled),
        "--encoding": options.encoding,
        "--input-format": options.format,
    }
    words = [word for flag, value in values.items() if value for word in (flag, value)]
    return words + ["--skip-bad"] * options.skip_bad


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
