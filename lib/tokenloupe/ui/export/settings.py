"""The Export page's controls, and the command that says the same."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from tokenloupe.chunking.packing import STRATEGIES
from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import parse_size
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.ui.parts import exposure, messages, page
from tokenloupe.ui.parts.palette import Chosen

_SWITCHES = {"add_bos": "--bos", "add_eos": "--no-eos"}
_READERS = (
    "Take the one that your trainer reads. **dolma**: OLMo-core. **megatron**: Megatron-LM. **datatrove**: nanotron. "
    "**llmc**: llm.c and modded-nanogpt. **nanogpt**: nanoGPT. **parquet**: MaxText and Grain."
)
_LARGEST = 2**53 - 1  # a browser's largest whole number


@dataclass(frozen=True)
class ExportForm:
    options: ExportOptions
    out: str | None
    processes: int

    @property
    def arguments(self) -> list[str]:
        processes = ["--processes", str(self.processes)] * (self.processes > 1)
        return ["--out", self.out or "shards", *messages.flags(self.options, _SWITCHES), *processes]


def pick_tokenizer(chosen: list[Chosen]) -> Chosen:
    """Those with an EOS come first, as they work with no option. One just taken from Train is selected."""
    by_spec = {each.spec: each for each in sorted(chosen, key=lambda each: each.tokenizer.eos_id is None)}
    if (wanted := st.session_state.pop("export_wanted", None)) in by_spec:
        st.session_state["export-tokenizer"] = wanted
    return by_spec[st.selectbox("Tokenizer", list(by_spec), **page.kept("export-tokenizer", 190))]


def pick_format() -> str:
    return str(st.selectbox("Format", list(FORMATS), help=_READERS, **page.kept("export-format", 140)))


def form(format: str) -> ExportForm:
    given: dict[str, Any] = {"format": format}
    with st.expander("Options"):
        shards, markers, selection, rows = st.columns(4, gap="medium")
        with shards:
            st.markdown("**Shards**")
            hint = "1GiB" if FORMATS[format].rolls_over else "no limit"
            max_size = st.text_input(
                "Largest shard", placeholder=hint, help="Bytes, or such as 500MB.", **page.kept("export-size")
            )
            given["oversize"] = st.selectbox(
                "A document over that size", ["error", "split", "skip"], **page.kept("export-oversize")
            )
            dtypes = list(FORMATS[format].dtypes)
            given["dtype"] = st.selectbox(
                "dtype", dtypes, None, placeholder="smallest that fits", **page.kept(f"export-{format}-dtype")
            )
            given["files_per_process"] = _number("Input files for each set of shards", "files", 1, 1)
            processes = st.number_input(
                "Processes", 1, 256, help="One already encodes on every core.", **page.kept("export-processes")
            )
        with markers:
            st.markdown("**Special tokens**")
            given |= _markers()
        with selection:
            st.markdown("**Documents**")
            given |= _selection()
        with rows:
            st.markdown("**Sequences**")
            given |= _rows()
        out = st.text_input("Output folder", placeholder="A new folder in the workspace", **page.kept("export-out"))
    given["max_size"] = parse_size(max_size) if max_size.strip() else None
    return ExportForm(ExportOptions(**given), _checked_folder(out.strip().strip('"')), processes)


def _markers() -> dict[str, Any]:
    about_eos = "After each document; in llmc, before it."
    given = {
        "add_eos": st.checkbox("EOS", True, help=about_eos, **page.kept("export-eos")),
        "add_bos": st.checkbox("BOS", help="Before each document.", **page.kept("export-bos")),
        "add_special": st.checkbox("Add special", help=page.ADD_SPECIAL, **page.kept("export-add")),
        "parse_special": st.checkbox("Parse special", help=page.PARSE_SPECIAL, **page.kept("export-parse")),
    }
    eos_id = _number("EOS id", "eos-id", 0, hint="the tokenizer's", off=not given["add_eos"])
    return given | {
        "eos_id": eos_id,
        "bos_id": _number("BOS id", "bos-id", 0, hint="the tokenizer's", off=not given["add_bos"]),
    }


def _selection() -> dict[str, Any]:
    return {
        "max_documents": _number("Most documents", "documents", 1, hint="all"),
        "max_tokens": _number("Most tokens", "tokens", 1, hint="all"),
        "validation": st.number_input(
            "Validation share", 0.0, 0.99, step=0.01, format="%g", **page.kept("export-validation")
        ),
        "seed": _number("Seed", "seed", 0, 0),
        "shuffle": (shuffle := st.checkbox("Shuffle", **page.kept("export-shuffle"))),
        "shuffle_window": _number(
            "Documents shuffled at a time", "window", 1, ExportOptions().shuffle_window, off=not shuffle
        ),
    }


def _rows() -> dict[str, Any]:
    length = _number("Sequence length", "length", 1, hint="whole documents")
    cut = st.selectbox("A longer document", ["window", "trim"], disabled=not length, **page.kept("export-cut"))
    pack = st.selectbox(
        "Packing",
        STRATEGIES,
        None,
        placeholder="none",
        help=page.PACKING,
        disabled=not length,
        **page.kept("export-pack"),
    )
    overlap = _number("Overlap", "overlap", 0, 0, off=not length or cut == "trim" or pack == "concatenate")
    pad_id = _number("Padding id", "pad", 0, hint="the format's", off=not (length and pack))
    return {"sequence_length": length, "cut": cut, "pack": pack, "overlap": overlap, "pad_id": pad_id} if length else {}


def _number(
    label: str, name: str, least: int, default: int | None = None, *, hint: str = "", off: bool = False
) -> int | None:
    """A control that is off gives its default."""
    value = st.number_input(
        label, least, _LARGEST, default, placeholder=hint, disabled=off, **page.kept(f"export-{name}")
    )
    return default if off else value


def _checked_folder(typed: str) -> str | None:
    if not typed:
        return None
    if "://" in typed:
        raise InputError(f"{typed} is remote. Export to a local folder, and copy that there when it is done.")
    try:
        folder = Path(typed).expanduser()
        exposure.guard(folder)
        folder.exists()
    except (OSError, RuntimeError) as error:
        raise InputError(f"{typed} cannot be the output folder: {error}") from None
    return str(folder.absolute())
