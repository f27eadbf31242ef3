"""How the user wants documents cut."""

from dataclasses import dataclass, replace

import streamlit as st

from tokenloupe.chunking.chunker import MODES, Chunker, Mode
from tokenloupe.chunking.fit import model_length
from tokenloupe.chunking.windows import check_size, margins
from tokenloupe.core.errors import InputError
from tokenloupe.ui.inputs import extra_tokenizers, loading
from tokenloupe.ui.parts import page
from tokenloupe.ui.parts.palette import Chosen

Group = tuple[Chosen, ...]  # the tokenizers that one set of chunks must fit

_MODE_NAMES = {"text": "Text", "window": "Window", "trim": "Trim"}
MODE_MEANINGS = {
    "text": "For retrieval: cut at the best boundary that fits.",
    "window": "For training: cut at exactly the size, wherever that falls.",
    "trim": "For training: keep the tokens that fit the size, and throw away the rest.",
}
_LARGEST_SIZE = 100_000_000


@dataclass(frozen=True)
class ChunkForm:
    tokenizers: Group
    mode: Mode
    size: int
    overlap: int = 0
    fit: Chosen | None = None
    prefix: str = ""
    together: bool = False
    bos: bool = False
    eos: bool = False
    add_special: bool = False
    parse_special: bool = False

    @property
    def groups(self) -> list[Group]:
        return [self.tokenizers] if self.together else [(each,) for each in self.tokenizers]

    def added(self, each: Chosen) -> tuple[tuple[int, ...], tuple[int, ...]]:
        special = self.add_special or each == self.fit
        return margins(each.tokenizer, add_special=special, add_bos=self.bos, add_eos=self.eos)

    def chunker(self, group: Group) -> Chunker:
        return Chunker(
            [each.tokenizer for each in group],
            self.size,
            mode=self.mode,
            overlap=self.overlap,
            fit=[each.tokenizer for each in group if each == self.fit],
            prefix=self.prefix,
            parse_special=self.parse_special,
            add_special=self.add_special,
            add_bos=self.bos,
            add_eos=self.eos,
        )

    def arguments(self, group: Group) -> list[str]:
        words = [word for each in group if group != (self.fit,) for word in ("-t", each.spec)]
        words += ["--fit", self.fit.spec] if self.fit and self.fit in group else ["--size", str(self.size)]
        words += ["--mode", self.mode] * (self.mode != "text") + ["--overlap", str(self.overlap)] * (self.overlap > 0)
        words += ["--prefix", self.prefix] * bool(self.prefix) + ["--bos"] * self.bos + ["--eos"] * self.eos
        return words + ["--add-special"] * self.add_special + ["--parse-special"] * self.parse_special


def mode_switch() -> Mode:
    mode = st.segmented_control(
        "Mode",
        MODES,
        default=MODES[0],
        format_func=_MODE_NAMES.__getitem__,
        required=True,
        label_visibility="collapsed",
        key="chunk-mode",
        persist_state="session",
    )
    return mode or MODES[0]


def form(mode: Mode, chosen: list[Chosen]) -> ChunkForm:
    """Raises InputError for a choice that cannot work, once every control is drawn."""
    state, text = st.session_state, mode == "text"
    fitted = bool(state.get("chunk-fit"))
    size = overlap = 0
    if not fitted:
        size = st.number_input(
            "Size, in tokens", 1, _LARGEST_SIZE, 48, key="chunk-size", persist_state="session", width=100
        )
    model = st.selectbox(
        "Size from a model" if fitted else "Or fit a model",
        list(dict.fromkeys(["minilm", *(each.spec for each in chosen)])),
        index=None,
        accept_new_options=True,
        placeholder="Name or Hub id",
        help="Take the size from the config of an embedding model, such as `minilm`.",
        key="chunk-fit",
        persist_state="session",
        width=160,
    )
    if mode != "trim":
        overlap = st.number_input(
            "Overlap", 0, _LARGEST_SIZE, 8, key="chunk-overlap", persist_state="session", width=90
        )

    def switch(label: str, meaning: str) -> bool:
        return st.checkbox(label, help=meaning, key=f"chunk-{label}", persist_state="session")

    with st.popover("Options"):
        where = "each chunk" if text else "the document before it is cut"
        settings = ChunkForm(
            tuple(chosen),
            mode,
            size,
            overlap,
            together=text and switch("One set of chunks for all tokenizers", "Every chunk fits every one of them."),
            bos=switch("Add BOS", f"Added to {where}."),
            eos=switch("Add EOS", f"Added to {where}."),
            add_special=switch("Add special", page.ADD_SPECIAL),
            parse_special=switch("Parse special", page.PARSE_SPECIAL),
        )
        if text:
            meaning = "What your code puts before each chunk. It counts towards the size."
            prefix = st.text_input(
                "Prefix", placeholder="passage: ", help=meaning, key="chunk-prefix", persist_state="session"
            )
            settings = replace(settings, prefix=prefix)
    if model:
        fit = _load(model, chosen)
        others = [each for each in chosen if each != fit]
        settings = replace(settings, fit=fit, size=model_length(fit.tokenizer), tokenizers=(fit, *others))
    check_size(settings.size, settings.overlap)
    return settings


def _load(spec: str, chosen: list[Chosen]) -> Chosen:
    try:
        return extra_tokenizers.load(spec, chosen)
    except InputError:
        loading.forget(spec)  # so that choosing it again tries again
        raise
