"""The text that follows the user from page to page, and the ways to get one."""

import streamlit as st

from tokenloupe.ui.inputs.editor import Draft, editor
from tokenloupe.ui.inputs.kept_draft import kept_draft
from tokenloupe.ui.inputs.text_upload import as_one_text
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.live import Channel
from tokenloupe.workspace.paths import SAMPLE_FOLDER

LONGEST_ARGUMENT = 2_000  # characters of text in a command
_SAVED_AS = "splits-text.txt"


def draft() -> Draft:
    """This tab's text: the saved one, or else the welcome."""
    return kept_draft("shared_text", lambda: _sample("welcome.txt"))


def edit(channel: Channel | None = None) -> Draft:
    """The live editor for the shared text. Call it in a fragment."""
    if problem := st.session_state.pop("text_problem", None):
        messages.error(problem)
    editor(draft(), key="editor", label="Text", placeholder="Type or paste a text", channel=channel)
    return draft()


def source_menu() -> None:
    """Two buttons that replace the text: by a sample, or by a file."""
    files = [*SAMPLE_FOLDER.glob("*.*"), *SAMPLE_FOLDER.glob("languages/*.txt")]
    names = [file.relative_to(SAMPLE_FOLDER).as_posix() for file in files if file.name != "README.md"]
    names.sort(key=lambda name: ("/" in name, name))
    st.menu_button("Samples", names, key="sample", on_click=_take_sample)
    if problem := page.upload_button("text", _take_upload):
        st.session_state.text_problem = problem


def arguments() -> list[str]:
    """The text, as a command takes it."""
    current = draft()
    if current.file_name and current.note:
        return [_SAVED_AS]  # the text is not simply that file's: it may be several documents joined, or a part of one
    if current.file_name:
        return [f"./{current.file_name}" if current.file_name.startswith("-") else current.file_name]
    fits = len(current.text) <= LONGEST_ARGUMENT and not {"\0", "\r"} & set(current.text)
    return ["--text", current.text] if fits else [_SAVED_AS]


def command_line(words: list[str]) -> None:
    """The command that runs on the text, and the file that it reads if the user has none."""
    inputs = arguments()
    fold = messages.command_line([*words, *inputs])
    if fold and inputs == [_SAVED_AS]:
        with fold, st.container(width="content"):
            page.menu_download(f"Download {_SAVED_AS}", _SAVED_AS, draft().text.encode)


def _sample(name: str) -> str:
    return (SAMPLE_FOLDER / name).read_bytes().decode()


def _take_sample() -> None:
    draft().replace(_sample(st.session_state.sample))


def _take_upload(files: page.Files) -> None:
    [(name, data)] = files
    text, note = as_one_text(data, name)
    draft().replace(text, file_name=name, note=note)
