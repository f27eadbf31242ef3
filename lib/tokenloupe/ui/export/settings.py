"""The Export page's controls, and the command that says the same."""

from dataclasses import dataclass

import streamlit as st
from msgspec.structs import replace

from tokenloupe.core.errors import InputError
from tokenloupe.shards.destination import output_folder
from tokenloupe.shards.export.options import ExportOptions, WorkerOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.stored_files import is_remote
from tokenloupe.ui.parts import exposure, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.exposure import typed_path
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import shortener


@dataclass(frozen=True)
class ExportForm:
    options: ExportOptions
    out: str | None
    processes: int

    @property
    def arguments(self) -> list[str]:
        workers = WorkerOptions(processes=self.processes if self.processes > 1 else None)
        return ["--out", self.out or "shards", *self.options.arguments(), *workers.arguments()]

    def with_weights(self, weights: tuple[float, ...]) -> "ExportForm":
        return ExportForm(replace(self.options, weights=weights), self.out, self.processes)


def pick_tokenizer(chosen: list[Chosen]) -> Chosen:
    """Those with an EOS come first, as they work with no option. One just taken from Train is selected."""
    by_spec = {each.spec: each for each in sorted(chosen, key=lambda each: each.tokenizer.eos_id is None)}
    if st.session_state.get("export_wanted") in by_spec:  # a ninth tokenizer first waits for room
        st.session_state["export-tokenizer"] = st.session_state.pop("export_wanted")
    kept = page.kept("export-tokenizer", 190, among=by_spec)
    return by_spec[st.selectbox("Tokenizer", list(by_spec), format_func=shortener(), **kept)]


def pick_format() -> str:
    return str(Form(ExportOptions, "export").ask("format", among=list(FORMATS), width=140))


def form(format: str) -> ExportForm:
    asked = Form(ExportOptions, "export")
    with page.kept_fold("Options", "export-options"):
        shards, markers, selection, rows = st.columns(4, gap="medium")
        with shards:
            processes = ask_shards(asked, format, oversize=True)
        with markers:
            st.markdown("**Special tokens**")
            add_eos, add_bos, _, _ = map(asked.ask, ("add_eos", "add_bos", "add_special", "parse_special"))
            asked.ask("eos_id", off=not add_eos)
            asked.ask("bos_id", off=not add_bos)
        with selection:
            ask_selection(asked)
        with rows:
            st.markdown("**Sequences**")
            whole = not asked.ask("sequence_length")
            cut, pack = asked.ask("cut", off=whole), asked.ask("pack", off=whole)
            asked.ask("overlap", off=whole or cut == "trim" or pack == "concatenate")
            asked.ask("pad_id", off=not pack)
        out = ask_folder()
    return ExportForm(asked.options(format=format), out, processes)


def ask_shards(asked: Form[ExportOptions], format: str, *, oversize: bool) -> int:
    """Gives the number of processes."""
    st.markdown("**Shards**")
    asked.ask("max_size", placeholder="1GiB" if FORMATS[format].rolls_over else "no limit")
    if oversize:
        asked.ask("oversize")
    asked.ask("dtype", among=list(FORMATS[format].dtypes), key=f"export-{format}-dtype")
    asked.ask("files_per_process")
    return Form(WorkerOptions, "export").ask("processes", start=1, placeholder="1") or 1


def ask_selection(asked: Form[ExportOptions]) -> None:
    st.markdown("**Documents**")
    asked.ask("max_documents")
    asked.ask("max_tokens")
    asked.ask("validation", step=0.01)
    asked.ask("seed")
    is_global = asked.ask("global_shuffle")
    asked.ask("shuffle_window", off=not asked.ask("shuffle", off=is_global))


def ask_folder() -> str | None:
    """It may raise, so draw it last."""
    out = st.text_input(
        "Output folder",
        placeholder="A new folder in the workspace",
        help="A folder, or a URL such as s3://bucket/shards.",
        **page.kept("export-out"),
    )
    return _checked_folder(out.strip().strip('"'))


def _checked_folder(typed: str) -> str | None:
    if not typed:
        return None
    try:
        exposure.guard(folder := typed_path(typed))
        if is_remote(folder):
            return str(output_folder(typed))
        folder.exists()
    except (OSError, RuntimeError) as error:
        raise InputError(f"{typed} cannot be the output folder: {error}") from None
    return str(folder.absolute())
