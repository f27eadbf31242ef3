"""What can be done with the tokenizer that a job saved."""

import io
import zipfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.jobs.queue import Job
from tokenloupe.ui.inputs import extra_tokenizers, saved_tokenizers, tokenizers
from tokenloupe.ui.parts import page
from tokenloupe.workspace import paths
from tokenloupe.workspace.tokenizer_names import former_names

_STEPS = {
    "agreement": ("Cross-check it", ":material/fact_check:"),
    "splits": ("See it on Splits", ":material/content_cut:"),
    "compare": ("Compare it", ":material/balance:"),
    "export": ("Export with it", ":material/output:"),
}


def saved_folder(name: str, is_intact: Callable[[Path], bool]) -> Path:
    """Where the result is today, since it may have been renamed."""
    folder = paths.saved_tokenizers() / (former_names().get(name) or name)
    if not (folder.is_dir() and is_intact(folder)):
        raise InputError(f"The workspace no longer holds this tokenizer: {folder.name} was deleted or replaced.")
    return folder


def colour_of(name: str) -> str:
    """Its colour in the sidebar, or else the one that it would get there."""
    chosen = tokenizers.chosen()
    return next((each.colour for each in chosen if each.spec == name), extra_tokenizers.spare_colour(chosen))


def buttons(
    job: Job,
    folder: Path,
    files: Collection[str],
    base: str | None = None,
    pages: Sequence[str] = ("splits", "compare", "export"),
) -> None:
    """Each of `pages` opens with the result in the sidebar, beside the `base` that it was made from."""
    name, key = folder.name, job.folder.name
    for target in pages:
        label, icon = _STEPS[target]
        if st.button(label, key=f"{target}-{key}", icon=icon, on_click=_take, args=(name, base, target)):
            page.switch_to(target)
    page.download("Download zip", f"{name}.zip", lambda: _zipped(folder, files), key=f"zip-{key}")


def _take(name: str, base: str | None, target: str) -> None:
    state = st.session_state
    if base and target != "export":
        tokenizers.add(saved_tokenizers.current_spec(base))
    tokenizers.add(name)
    state.export_wanted = name
    if target == "agreement":  # which then starts afresh, on the last two of the sidebar
        state.agreement_cases = state.get("agreement_cases", 0) + 1


def _zipped(folder: Path, names: Collection[str]) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.iterdir()):
            if file.name in names:
                archive.write(file, file.name)
    return data.getvalue()
