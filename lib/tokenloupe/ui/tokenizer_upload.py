"""The sidebar's form for a tokenizer's own files."""

import io
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from tokenloupe import paths
from tokenloupe.engines import catalog
from tokenloupe.engines.formats.gguf import metadata as gguf
from tokenloupe.engines.patterns import PATTERNS, PatternNeededError
from tokenloupe.engines.spec import load
from tokenloupe.errors import InputError
from tokenloupe.jobs import workspace
from tokenloupe.ui import messages


def save(files: Sequence[tuple[str, bytes]], name: str = "", pattern: str | None = None) -> str:
    """Keep the files as a tokenizer and return its SPEC. Files that do not load are not kept."""
    name = name.strip() or Path(files[0][0]).stem
    files = [(file, _without_tensors(file, data)) for file, data in files]
    folder = workspace.save_files(paths.saved_tokenizers(), name, files, reserved=catalog.entries())
    suffix = f"#pattern={pattern}" if pattern else ""
    try:
        load(f"{folder}{suffix}")
    except InputError:
        shutil.rmtree(folder)
        raise
    # A file of that name in the working folder would win over the bare name.
    return f"{folder if Path(folder.name).exists() else folder.name}{suffix}"


def _without_tensors(file: str, data: bytes) -> bytes:
    return gguf.extract(file, b"", io.BytesIO(data).read) if data.startswith(gguf.MAGIC) else data


def form(on_saved: Callable[[str], None]) -> None:
    state = st.session_state
    # A new key is the only way to empty an uploader.
    key = f"upload-{state.setdefault('uploads_done', 0)}"

    def submit() -> None:
        files = [(file.name, file.getvalue()) for file in state[f"{key}-files"]]
        try:
            on_saved(save(files, state[f"{key}-name"], state.get(f"{key}-pattern")))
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
            "give its path in the picker instead.",
        )
        st.text_input("Name", key=f"{key}-name", placeholder="From the file's name")
        if state.get("pattern_needed") == key:
            messages.warning("A rank file does not say how text is split before merging. Choose its pattern.")
            st.selectbox("Split pattern", list(PATTERNS), index=None, key=f"{key}-pattern")
        if problem := state.pop("upload_problem", None):
            messages.error(problem)
        st.button("Add tokenizer", on_click=submit, disabled=not files)
