"""How the user wants documents cut."""

from dataclasses import dataclass, replace

import msgspec
import streamlit as st

from tokenloupe.chunking.chunker import Chunker
from tokenloupe.chunking.fit import model_length
from tokenloupe.chunking.options import TEXT_MODES, ChunkOptions, Mode
from tokenloupe.chunking.windows import check_size, margins
from tokenloupe.core.errors import InputError
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.ui.inputs import extra_tokenizers, loading
from tokenloupe.ui.parts import page
from tokenloupe.ui.parts.controls import Form, help_of
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.streamlit_internals import Container

Group = tuple[Chosen, ...]  # the tokenizers that one set of chunks must fit

_MODE_NAMES: dict[Mode, str] = {"text": "Text", "structure": "Structure", "window": "Window", "trim": "Trim"}
MODE_MEANINGS = {
    "text": "For retrieval: cut at the best boundary that fits.",
    "structure": "For retrieval: keep functions, blocks and tables whole.",
    "window": "For training: cut at exactly the size, wherever that falls.",
    "trim": "For training: keep the tokens that fit the size, and throw away the rest.",
}


@dataclass(frozen=True)
class ChunkForm:
    tokenizers: Group
    options: ChunkOptions
    size: int  # the options', or else the fitted model's
    fit: Chosen | None = None
    together: bool = False

    @property
    def groups(self) -> list[Group]:
        return [self.tokenizers] if self.together else [(each,) for each in self.tokenizers]

    def added(self, each: Chosen) -> tuple[tuple[int, ...], tuple[int, ...]]:
        special = self.options.add_special or each == self.fit
        return margins(each.tokenizer, add_special=special, add_bos=self.options.add_bos, add_eos=self.options.add_eos)

    def for_export(self, each: Chosen) -> ExportOptions:
        """The same added tokens, for whole documents."""
        return ExportOptions(
            add_bos=self.options.add_bos,
            add_eos=self.options.add_eos,
            add_special=self.options.add_special or each == self.fit,
            parse_special=self.options.parse_special,
        )

    def chunker(self, group: Group) -> Chunker:
        fitted = [each.tokenizer for each in group if each == self.fit]
        return Chunker.of([each.tokenizer for each in group], fitted, self._options_for(group))

    def arguments(self, group: Group) -> list[str]:
        specs = [word for each in group if group != (self.fit,) for word in ("-t", each.spec)]
        return [*specs, *self._options_for(group).arguments()]

    def _options_for(self, group: Group) -> ChunkOptions:
        if self.fit and self.fit in group:
            return msgspec.structs.replace(self.options, size=None, fit=(self.fit.spec,))
        return msgspec.structs.replace(self.options, size=self.size)


def mode_switch() -> Mode:
    mode = st.segmented_control(
        "Mode",
        list(_MODE_NAMES),
        default="text",
        format_func=_MODE_NAMES.__getitem__,
        required=True,
        label_visibility="collapsed",
        **page.kept("chunk-mode", among=_MODE_NAMES),
    )
    return mode or "text"


def form(mode: Mode, chosen: list[Chosen], heading: Container) -> ChunkForm:
    """`heading` is the modes' row. Raises InputError for a choice that cannot work, once every control is drawn."""
    kept_model = page.kept("chunk-fit", 160, holds=str | None)
    asked, fitted = Form(ChunkOptions, "chunk"), bool(st.session_state.get("chunk-fit"))
    size = 0 if fitted else asked.ask("size", start=48, help=None, width=100) or 48
    model = st.selectbox(
        "Size from a model" if fitted else "Or fit a model",
        list(
            dict.fromkeys(filter(None, ["minilm", *(each.spec for each in chosen), st.session_state.get("chunk-fit")]))
        ),
        index=None,
        accept_new_options=True,
        placeholder="Name or Hub id",
        help=help_of(ChunkOptions, "fit"),
        **kept_model,
    )
    if mode != "trim":
        asked.ask("overlap", start=8, help=None, width=90)
    if mode in TEXT_MODES:
        with heading:
            asked.ask("with_headings")
    with st.popover("Options"):
        together = mode in TEXT_MODES and st.checkbox(
            "One set of chunks for all tokenizers",
            help="Every chunk fits every one of them.",
            **page.kept("chunk-together", holds=bool),
        )
        for name in ("add_bos", "add_eos", "add_special", "parse_special"):
            asked.ask(name)
        if mode in TEXT_MODES:
            asked.ask("prefix", placeholder="passage: ")
    settings = ChunkForm(tuple(chosen), asked.options(mode=mode), size, together=together)
    if model:
        fit = _load(model, chosen)
        others = [each for each in chosen if each != fit]
        settings = replace(settings, fit=fit, size=model_length(fit.tokenizer), tokenizers=(fit, *others))
    check_size(settings.size, settings.options.overlap)
    return settings


def _load(spec: str, chosen: list[Chosen]) -> Chosen:
    try:
        return extra_tokenizers.load(spec, chosen)
    except InputError:
        loading.forget(spec)  # so that choosing it again tries again
        raise
