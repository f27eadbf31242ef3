"""The sidebar's form for a tokenizer's own files."""

import io
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import streamlit as st

from tokenloupe import formats
from tokenloupe.core.errors import InputError
from tokenloupe.engines.patterns import PATTERNS, PatternNeededError
from tokenloupe.formats.gguf import metadata as gguf
from tokenloupe.loading import catalog
from tokenloupe.loading.spec import load
from tokenloupe.ui.parts import messages
from tokenloupe.ui.parts.page import Files
from tokenloupe.workspace import paths, tokenizer_names, uploads

_ADDED_TOKENS = "added_tokens.json"  # it looks like a vocab.json


def separate(files: Files, name: str = "") -> list[tuple[Files, str]]:
    """The files and the name of each tokenizer among them.

    A model often ships as two, such as spiece.model and tokenizer.json. In one folder, one would hide the other.
    """
    mains = [file for file in files if file[0] != _ADDED_TOKENS and formats.detect(file[1])]
    if len(mains) < 2:
        return [(files, name.strip() or Path((mains or files)[0][0]).stem)]
    shared = [file for file in files if file not in mains]
    prefix = f"{name.strip()}-" if name.strip() else ""
    return [([main, *shared], prefix + main[0].replace(".", "-")) for main in mains]


def save(files: Files, name: str = "", pattern: str | None = None) -> str:
    """Keep the files as a tokenizer and return its SPEC. Files that do not load are not kept."""
    name = name.strip() or Path(files[0][0]).stem
    files = [(file, _without_tensors(file, data)) for file, data in files]
    reserved = {*catalog.entries(), *tokenizer_names.redirected()}
    folder = uploads.save_files(paths.saved_tokenizers(), name, files, reserved=reserved)
    suffix = f"#pattern={pattern}" if pattern else ""
    try:
        load(f"{folder}{suffix}")
    except InputError as error:
        shutil.rmtree(folder)
        # The user knows the files, and not the folder, which is gone.
        error.args = (str(error).replace(f"{folder}{os.sep}", "").replace(str(folder), files[0][0]),)
        raise
    # A file of that name in the working folder would win over the bare name.
    return f"{folder if Path(folder.name).exists() else folder.name}{suffix}"


def _without_tensors(file: str, data: bytes) -> bytes:
    return gguf.extract(file, b"", io.BytesIO(data).read) if data.startswith(gguf.MAGIC) else data


def form(on_saved: Callable[[str], None]) -> None:
    """Draws the form. `on_saved` gets the name of each tokenizer that it saves."""
    state = st.session_state
    # A new key is the only way to empty an uploader.
    key = f"upload-{state.setdefault('uploads_done', 0)}"

    def submit() -> None:
        files = [(file.name, file.getvalue()) for file in state[f"{key}-files"]]
        done = state.setdefault(f"{key}-done", set())  # a second try, after a question or an error, skips these
        try:
            for own, name in separate(files, state[f"{key}-name"]):
                if (mark := hash(own[0])) not in done:
                    ranks = any(formats.detect(data) is formats.RANK_FILE for _, data in own)
                    on_saved(save(own, name, state.get(f"{key}-pattern") if ranks else None))
                    done.add(mark)
        except PatternNeededError:
            state.pattern_needed = key
        except InputError as error:
            state.upload_problem = str(error)
        else:
            state.uploads_done += 1

    with st.expander("Upload a tokenizer"):
        files = st.file_uploader(
            "Its file or files",
            accept_multiple_files=True,
            key=f"{key}-files",
            help="`tokenizer.json`, `vocab.json` with `merges.txt`, `vocab.txt`, a SentencePiece model, "
            "a tiktoken rank file, `tekken.json`, a merge list or a GGUF file. For a large GGUF model, "
            "give its path in the picker instead. Files that are each a whole tokenizer are added side by side.",
        )
        st.text_input("Name", key=f"{key}-name", placeholder="From the file's name")
        if state.get("pattern_needed") == key:
            messages.warning("A rank file does not say how text is split before merging. Choose its pattern.")
            st.selectbox("Split pattern", list(PATTERNS), index=None, key=f"{key}-pattern")
        if problem := state.pop("upload_problem", None):
            messages.error(problem)
        st.button("Add tokenizer", on_click=submit, disabled=not files)
