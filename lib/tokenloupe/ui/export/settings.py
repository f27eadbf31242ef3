"""The Export page's controls, and the command that says the same."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import streamlit as st

from tokenloupe.chunking.packing import STRATEGIES
from tokenloupe.errors import InputError
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.sizes import parse_size
from tokenloupe.ui import exposure
from tokenloupe.ui.tokenizers import Chosen

_SWITCHES = {"add_bos": "--bos", "add_eos": "--no-eos"}
_LARGEST = 2**53 - 1  # a browser's largest whole number


@dataclass(frozen=True)
class Settings:
    options: ExportOptions
    out: str | None
    processes: int

    @property
    def arguments(self) -> list[str]:
        words, defaults = ["--out", self.out or "shards"], ExportOptions()
        for name, value in msgspec.structs.asdict(self.options).items():
            if value != getattr(defaults, name):
                flag = _SWITCHES.get(name, f"--{name.replace('_', '-')}")
                words += [flag] if isinstance(value, bool) else [flag, str(value)]
        return words + ["--processes", str(self.processes)] * (self.processes > 1)


def pick_tokenizer(chosen: list[Chosen]) -> Chosen:
    """Those with an EOS come first, as they work with no option. One just taken from Train is selected."""
    by_spec = {each.spec: each for each in sorted(chosen, key=lambda each: each.tokenizer.eos_id is None)}
    if (wanted := st.session_state.pop("export_wanted", None)) in by_spec:
        st.session_state["export-tokenizer"] = wanted
    return by_spec[st.selectbox("Tokenizer", list(by_spec), **_kept("tokenizer", 190))]


def pick_format() -> str:
    return str(st.selectbox("Format", list(FORMATS), **_kept("format", 140)))


def form(format: str) -> Settings:
    given: dict[str, Any] = {"format": format}
    with st.expander("Options"):
        shards, markers, selection, rows = st.columns(4, gap="medium")
        with shards:
            st.markdown("**Shards**")
            hint = "1GiB" if FORMATS[format].rolls_over else "no limit"
            max_size = st.text_input(
                "Largest shard", placeholder=hint, help="Bytes, or such as 500MB.", **_kept("size")
            )
            given["oversize"] = st.selectbox(
                "A document that is larger", ["error", "split", "skip"], **_kept("oversize")
            )
            dtypes = list(FORMATS[format].dtypes)
            given["dtype"] = st.selectbox(
                "dtype", dtypes, None, placeholder="smallest that fits", **_kept(f"{format}-dtype")
            )
            given["files_per_process"] = _number("Input files for each group", "files", 1, 1)
            processes = st.number_input(
                "Processes", 1, 256, help="One already encodes on every core.", **_kept("processes")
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
        out = st.text_input("Output folder", placeholder="A new folder in the workspace", **_kept("out"))
    given["max_size"] = parse_size(max_size) if max_size.strip() else None
    return Settings(ExportOptions(**given), _checked_folder(out.strip().strip('"')), processes)


def _markers() -> dict[str, Any]:
    about_eos = "After each document; in llmc, before it."
    given = {
        "add_eos": st.checkbox("EOS", True, help=about_eos, **_kept("eos")),
        "add_bos": st.checkbox("BOS", **_kept("bos")),
        "add_special": st.checkbox("Add special", help="What the model itself puts around a text.", **_kept("add")),
        "parse_special": st.checkbox("Parse special", help="Text such as `</s>` becomes its id.", **_kept("parse")),
    }
    eos_id = _number("EOS id", "eos-id", 0, hint="the tokenizer's", off=not given["add_eos"])
    return given | {
        "eos_id": eos_id,
        "bos_id": _number("BOS id", "bos-id", 0, hint="the tokenizer's", off=not given["add_bos"]),
    }


def _selection() -> dict[str, Any]:
    return {
        "max_documents": _number("At most, documents", "documents", 1, hint="all"),
        "max_tokens": _number("At most, tokens", "tokens", 1, hint="all"),
        "validation": st.number_input("Validation share", 0.0, 0.99, step=0.01, format="%g", **_kept("validation")),
        "seed": _number("Seed", "seed", 0, 0),
        "shuffle": (shuffle := st.checkbox("Shuffle", **_kept("shuffle"))),
        "shuffle_window": _number("Shuffled at a time", "window", 1, ExportOptions().shuffle_window, off=not shuffle),
    }


def _rows() -> dict[str, Any]:
    length = _number("Sequence length", "length", 1, hint="whole documents")
    cut = st.selectbox("A longer document", ["window", "trim"], disabled=not length, **_kept("cut"))
    pack = st.selectbox("Packing", STRATEGIES, None, placeholder="none", disabled=not length, **_kept("pack"))
    overlap = _number("Overlap", "overlap", 0, 0, off=not length or cut == "trim" or pack == "concatenate")
    pad_id = _number("Padding id", "pad", 0, hint="the format's", off=not (length and pack))
    return {"sequence_length": length, "cut": cut, "pack": pack, "overlap": overlap, "pad_id": pad_id} if length else {}


def _number(
    label: str, name: str, least: int, default: int | None = None, *, hint: str = "", off: bool = False
) -> int | None:
    """A control that is off gives its default."""
    value = st.number_input(label, least, _LARGEST, default, placeholder=hint, disabled=off, **_kept(name))
    return default if off else value


def _kept(name: str, width: int | None = None) -> dict[str, Any]:
    return {"key": f"export-{name}", "persist_state": "session"} | ({"width": width} if width else {})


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
