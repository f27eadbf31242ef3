"""Which shards the page shows: an export made here, the example, a path or an upload."""

import hashlib
import threading
from importlib.metadata import version
from pathlib import Path

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.loading.spec import load
from tokenloupe.shards import archive, manifest
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.run import run_export
from tokenloupe.shards.stored_files import is_remote, path_of
from tokenloupe.ui.inputs import kept_uploads
from tokenloupe.ui.parts import jobs, messages, page, saved
from tokenloupe.ui.parts.exposure import typed_path
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.workspace import paths, uploads

_OTHERS = {"example": "An example: the samples", "path": "A path", "upload": "Uploaded files"}
_making_example = threading.Lock()


def choose(row: Container) -> Path | None:
    """Draws the choice in `row`, and gives the path, or None while there is none."""
    state = st.session_state
    done = [job for job in jobs.listed("export") if job.record.state == "done"]
    exports: dict[str, str] = {}
    for number, job in enumerate(done):
        if is_remote(folder := jobs.output_folder(job)) or (folder / manifest.NAME).is_file():
            # A folder that was reused has its latest job's name.
            exports.setdefault(str(folder), f"Export {len(done) - number}: {job.record.title}")
    labels = exports | _OTHERS
    page.kept("shards_wanted", among=labels)
    state["shards-source"] = state.get("shards_wanted") if state.get("shards_wanted") in labels else next(iter(labels))
    source = row.selectbox(
        "Shards",
        list(labels),
        format_func=labels.__getitem__,
        key="shards-source",
        on_change=lambda: state.update(shards_wanted=state["shards-source"]),
        width=360,
    )
    saved.link_with("shards_wanted", source)  # or it would open whichever export is then the latest
    if source == "example":
        return _example()
    saved.needs_server("shards that are kept here")
    if source == "upload":
        return _upload()
    if source != "path":
        return path_of(source)
    hint = "shards/part-0-00000.npy, or s3://bucket/shards"
    typed = st.text_input("Shard or folder", placeholder=hint, **page.kept("shards-path"))
    if not (typed := typed.strip().strip('"')):
        messages.note("dolma .npy, Megatron .bin, datatrove .ds, llm.c or nanoGPT .bin, or Parquet; from any tool.")
        return None
    try:
        return typed_path(typed)
    except RuntimeError:
        raise InputError(f"{typed} starts with a home folder that does not exist.") from None


def _example() -> Path:
    files = find_inputs(paths.SAMPLE_FOLDER / name for name in ("prose.md", "code.py", "numbers.txt", "languages"))
    facts = repr([version("tokenloupe"), *((file.name, file.fingerprint) for file in files)])
    folder = paths.workspace() / "examples" / hashlib.sha256(facts.encode()).hexdigest()[:8]
    with _making_example:
        if not (folder / manifest.NAME).is_file():
            run_export(load("sample-bpe"), files, folder, ReadOptions(), ExportOptions())
    return folder


def _upload() -> Path | None:
    kept_uploads.keep("shards_uploads")

    def save(files: page.Files) -> None:
        path = uploads.save_files(paths.workspace() / "uploads", "shards", files)
        if len(files) == 1:
            path /= uploads.safe_name(files[0][0])
            path = archive.unzip(path) if path.suffix.lower() == ".zip" else path
        st.session_state.shards_uploads = [path]

    with page.toolbar(vertical_alignment="center"):
        problem = page.upload_button("shards-files", save, several=True)
        in_use: Path | None = next(iter(st.session_state.get("shards_uploads", [])), None)
        messages.note(f"In use: {in_use}" if in_use else "Shards together with their index and mask files, or one zip.")
    if problem:
        messages.error(problem)
    return in_use
