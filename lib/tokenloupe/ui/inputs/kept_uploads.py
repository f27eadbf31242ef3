"""Uploaded files, as saved work."""

import os
from pathlib import Path

import streamlit as st

from tokenloupe.core.wording import quoted
from tokenloupe.ui.parts import saved
from tokenloupe.workspace import paths


def keep(key: str) -> None:
    """Saves the session's list of paths. They are stored from the uploads' folder, so a link names no other file."""
    folder = Path(os.path.realpath(paths.workspace() / "uploads"))

    def still_there(names: list[str]) -> list[Path]:
        found, gone = [], []
        for name in names:
            path = folder / name
            if os.path.exists(path) and folder in path.resolve().parents:  # noqa: PTH110 - it never raises
                found.append(path)
            else:
                gone.append(quoted(path.name))
        if gone:
            saved.note(f"No longer among the uploads: {', '.join(gone[:5])}{', …' if gone[5:] else '.'}")
        return found

    def names_of(files: list[Path]) -> list[str]:
        return [file.resolve().relative_to(folder).as_posix() for file in files]

    saved.keep(key, list[str], restore=still_there, store=names_of)
    files = st.session_state.get(key, [])
    if not all(file.exists() for file in files):  # another tab has renamed or deleted one
        st.session_state[key] = still_there(names_of(files))
        saved.changed(key)
    saved.needs_server("uploaded files", lambda: st.session_state.get(key))
