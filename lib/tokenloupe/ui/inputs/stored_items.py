"""A row for something kept in the workspace, with the controls that rename and delete it."""

from collections.abc import Callable

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts import messages


def row(name: str, *, key: str, rename: Callable[[str], object], delete: Callable[[], object], loss: str) -> None:
    """`loss` says what deleting it costs. Both actions run in a callback, and may raise InputError."""
    state = st.session_state

    def begin(action: str) -> None:
        state.stored_item_action = key, action

    def attempt(action: Callable[[], object]) -> None:
        try:
            action()
            begin("")
        except InputError as error:
            state.stored_item_problem = str(error)

    opened, action = state.get("stored_item_action", ("", ""))
    if opened != key or not action:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.html(f'<div class="loupe-stored">{messages.escaped(name)}</div>')
            st.button("Rename", key=f"rename-{key}", type="tertiary", on_click=begin, args=("rename",))
            st.button("Delete", key=f"delete-{key}", type="tertiary", on_click=begin, args=("delete",))
        return
    with st.form(f"form-{action}-{key}", border=False):
        if action == "rename":
            st.text_input("New name", name, key=f"name-{key}", max_chars=100)
            label, act = "Save the name", lambda: rename(state[f"name-{key}"].strip())
        else:
            messages.warning(f"Delete {name}? {loss}")
            label, act = "Delete for good", delete
        if problem := state.pop("stored_item_problem", None):
            messages.error(problem)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.form_submit_button(label, type="primary", on_click=attempt, args=(act,))
            st.form_submit_button("Cancel", type="tertiary", on_click=begin, args=("",))
