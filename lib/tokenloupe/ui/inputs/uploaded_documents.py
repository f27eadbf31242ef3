"""The menu that renames and deletes uploaded documents."""

from functools import partial
from pathlib import Path

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.wording import counted
from tokenloupe.jobs import queue
from tokenloupe.ui.inputs import stored_items
from tokenloupe.ui.parts import messages
from tokenloupe.workspace import paths, uploads

_AT_A_TIME = 20


def menu() -> None:
    """Lists the files in use, which are `corpus_uploads` in the session, and then earlier uploads."""
    stored = [file for file in (paths.workspace() / "uploads").glob("documents*/*") if file.is_file()]
    if not stored:
        return
    state = st.session_state
    in_use = set(map(Path, state.get("corpus_uploads", [])))
    stored.sort(key=lambda file: (file not in in_use, -file.stat().st_mtime))
    shown = state.get("uploads_listed", _AT_A_TIME)
    with st.popover("Your uploads", key="uploaded-documents"), st.container(gap="xxsmall", width=420):
        for title, used in (("In use", True), ("Earlier uploads", False)):
            if files := [file for file in stored[:shown] if (file in in_use) == used]:
                messages.note(title)
            for file in files:
                stored_items.row(
                    file.name,
                    key=f"document-{file.parent.name}-{file.name}",
                    rename=partial(_rename, file),
                    delete=partial(_delete, file),
                    loss=f"The uploaded copy ({show_size(file.stat().st_size)}) is removed, and links to it lose it.",
                )
        if len(stored) > shown:
            label = f"Show more ({counted(len(stored) - shown, 'file')} left)"
            st.button(label, on_click=lambda: state.update(uploads_listed=2 * shown))


def _rename(file: Path, name: str) -> None:
    if name and not Path(name).suffix:
        name += "".join(file.suffixes[-2:])  # they say how it is read
    if name != file.name:
        _require_unused(file)
        _replace(file, [uploads.rename(file, name)])


def _delete(file: Path) -> None:
    _require_unused(file)
    uploads.delete_file(file)
    _replace(file, [])


def _replace(file: Path, others: list[Path]) -> None:
    in_use = map(Path, st.session_state.get("corpus_uploads", []))
    st.session_state.corpus_uploads = [new for each in in_use for new in (others if each == file else [each])]


def _require_unused(file: Path) -> None:
    """A job that can still be resumed reads its inputs by name."""
    for job in queue.jobs():
        if job.record.state != "done" and str(file) in job.record.request.get("inputs", ()):
            raise InputError(f"The job “{job.record.title}” still needs {file.name}. Let it finish, or delete it.")
