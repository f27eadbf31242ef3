"""What the pages have in common: a heading, controls that keep their value, and the way to another page."""

from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, TypeVar

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.ui.parts import messages, saved
from tokenloupe.ui.parts.streamlit_internals import Container, Fold, Tab

Value = TypeVar("Value")
Files = list[tuple[str, bytes]]

NO_TOKENIZER = "Choose a tokenizer in the sidebar."


def heading(title: str, about: str) -> Container:
    """Gives its row, for the buttons at the right."""
    with (row := toolbar(vertical_alignment="center", gap="small")):
        st.title(title, anchor=False, width="content")
        messages.note(about)
    return row


def toolbar(**layout: Any) -> Container:
    """A row of controls. `layout` goes to `st.container`."""
    return st.container(horizontal=True, **{"vertical_alignment": "bottom", "gap": "xsmall", **layout})


def switch_to(name: str) -> None:
    """Opens the page of that name in pages/."""
    st.switch_page(f"pages/{name}.py")


def kept(
    key: str,
    width: int | None = None,
    *,
    holds: object = str,
    among: Collection[object] | None = None,
    scope: object = None,
) -> dict[str, Any]:
    """Arguments for a control whose value outlasts a change of page, a reload and a restart, and goes into links.

    A saved value must be of the type `holds`, and `among` the choices if there are any. The control starts afresh
    when `scope` changes.
    """

    def offered(value: object) -> object:
        for each in value if isinstance(value, list) else [value]:
            if among is not None and each is not None and each not in among:
                raise InputError(f"{quoted(str(each), 40)} is no longer a choice.")
        return value

    key = key if scope is None else saved.scoped(key, scope)
    saved.keep(key, holds, restore=offered)
    return {"key": key, "persist_state": "session"} | ({"width": width} if width else {})


def between(least: int, most: int) -> object:
    """What a control for a whole number `holds`."""
    return Annotated[int, msgspec.Meta(ge=least, le=most)]


def kept_tabs(labels: Sequence[str], key: str, default: str | None = None) -> Sequence[Tab]:
    """Tabs that are kept as a control is. Draw only the one that is `open`."""
    # Streamlit forgets tabs that are off the page, so the choice has an entry of its own.
    state, own = st.session_state, f"{key}-shown"
    kept(key, among=labels)
    state[own] = state[key] if state.get(key) in labels else default or labels[0]
    return st.tabs(labels, key=own, on_change=lambda: state.update({key: state[own]}))


def kept_fold(label: str, key: str, *, expanded: bool = False) -> Fold:
    """An expander that is kept as a control is."""
    state, own = st.session_state, f"{key}-shown"
    kept(key, holds=bool)
    state[own] = state.get(key, expanded)
    return st.expander(label, key=own, on_change=lambda: state.update({key: state[own]}))


def remembered(slot: str, key: object, make: Callable[[], Value]) -> Value:
    """The session keeps one value in each slot, until its key changes."""
    if slot not in st.session_state or st.session_state[slot][0] != key:
        st.session_state.pop(slot, None)  # or two large values would be in memory at once
        st.session_state[slot] = key, make()
    value: Value = st.session_state[slot][1]
    return value


def upload_button(name: str, take: Callable[[Files], object], *, several: bool = False) -> str | None:
    """Hands each upload to `take`, and gives the InputError's message if that refused it.

    Keep it out of popovers: closing one drops an upload that is under way.
    """
    state = st.session_state
    key = f"{name}-{state.setdefault(f'{name}_count', 0)}"

    def on_change() -> None:
        if uploaded := state[key]:
            state[f"{name}_count"] += 1  # a new key is the only way to empty an uploader
            try:
                take([(file.name, file.getvalue()) for file in (uploaded if several else [uploaded])])
            except InputError as error:
                state[f"{name}_problem"] = str(error)

    with st.container(key=f"upload-button-{name}", width="content"):
        st.file_uploader(
            "Upload",
            accept_multiple_files=several,
            key=key,
            on_change=on_change,
            label_visibility="collapsed",
            width=90,
        )
    problem: str | None = state.pop(f"{name}_problem", None)
    return problem


def download(label: str, file_name: str, make: Callable[[], bytes], **more: Any) -> None:
    """A button that stands on the page. `make` runs on a click, in a thread with no session state."""
    st.download_button(label, make, file_name, on_click="ignore", icon=":material/download:", **more)


def menu_download(label: str, file_name: str, make: Callable[[], bytes]) -> None:
    """The same, for a button in a menu."""
    st.download_button(label, make, file_name, on_click="ignore", width="stretch")
