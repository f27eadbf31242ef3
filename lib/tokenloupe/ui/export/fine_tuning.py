"""The Export page's controls for fine-tuning data."""

import os
from contextlib import suppress
from pathlib import Path

import streamlit as st

from tokenloupe.conversations.prompts import has_format
from tokenloupe.conversations.templates import CHATML
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.shards.columns import LOSS_MASK, PAIR_PART
from tokenloupe.shards.export.chat_options import is_template_text
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.ui.export import settings
from tokenloupe.ui.export.kind import ExportData
from tokenloupe.ui.export.settings import ExportForm
from tokenloupe.ui.inputs import extra_tokenizers
from tokenloupe.ui.parts import exposure, messages, page, saved
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import short
from tokenloupe.ui.parts.streamlit_internals import Container

_EXAMPLE_MODEL, _EXAMPLE_LENGTH = "smollm2", 256
_TEMPLATE = "export-template"
_TRIM, _WINDOWS = "Keep its start", "Cut it into windows"
_LONGER: dict[str, dict[str, object]] = {
    "Stop the export": {},
    "Leave it out": {"oversize": "skip"},
    _TRIM: {"cut": "trim"},
    _WINDOWS: {"oversize": "split"},
}


def pick_tokenizer(chosen: list[Chosen]) -> Chosen:
    """Those with a chat template come first. If none has one, a small chat model is offered too."""
    offered = sorted(chosen, key=lambda each: not has_format(each.tokenizer))
    if not has_format(offered[0].tokenizer) and extra_tokenizers.can_be_had(_EXAMPLE_MODEL):
        with suppress(InputError):
            offered.insert(0, extra_tokenizers.load(_EXAMPLE_MODEL, chosen))
    by_spec = {each.spec: each for each in offered}
    key = "export-chat-tokenizer"
    if st.session_state.get("export_wanted") in by_spec:
        st.session_state[key] = st.session_state.pop("export_wanted")
    labels = {spec: short(spec) if by_spec[spec] in chosen else f"{spec} (an example)" for spec in by_spec}
    return by_spec[
        st.selectbox("Tokenizer", list(by_spec), format_func=labels.__getitem__, **page.kept(key, 190, among=by_spec))
    ]


def pick_format(data: ExportData) -> str:
    """Among those that have a place for masks, or for pairs."""
    able = [name for name, each in FORMATS.items() if (PAIR_PART if data.pairs else LOSS_MASK) in each.columns]
    return str(Form(ExportOptions, _prefix(data)).ask("format", among=able, start="parquet", width=140))


def form(format: str, each: Chosen, data: ExportData, row: Container) -> ExportForm:
    """The options that decide the masks stand in `row`, and the rest in a fold."""
    asked, prefix = Form(ExportOptions, "export"), _prefix(data)
    with row:
        among = ["assistant", "last"] if data.pairs else []
        asked.ask("train_on", among=among, key=f"{prefix}-train_on", width=170)
        start = _EXAMPLE_LENGTH if data.is_example else None
        length = asked.ask(
            "sequence_length", start=start, key=f"{prefix}-sequence_length", placeholder="no limit", width=170
        )
        choices = [name for name in _LONGER if not (data.pairs and name == _WINDOWS)]
        longer = st.selectbox(
            "A longer example",
            choices,
            choices.index(_TRIM) if data.is_example else 0,
            disabled=not length,
            **page.kept(f"{prefix}-longer", 190, among=choices),
        )
        if data.is_example:
            messages.note(
                "The sample is fine-tuning.jsonl: twelve model-written conversations, some flawed on purpose."
            )
    with page.kept_fold("Options", "export-options"):
        template_column, shards, selection, rows = st.columns(4, gap="medium")
        with template_column:
            typed, template_args = _ask_template()
        with shards:
            processes = settings.ask_shards(asked, format, oversize=False)
        with selection:
            settings.ask_selection(asked)
        if not data.pairs:
            with rows:
                st.markdown("**Sequences**")
                pack = asked.ask("pack", off=not length, key=f"{prefix}-pack")
                asked.ask("overlap", off=not length or longer != _WINDOWS or pack == "concatenate")
                asked.ask("pad_id", off=not pack)
        out = settings.ask_folder()
    template = _checked_template(typed)
    if not template and not has_format(each.tokenizer):
        if not data.is_example:
            raise NoTemplateError(
                f"{each.spec} has no chat template. Choose a chat model, or give a template under Options."
            )
        with row:
            messages.warning(f"{each.spec} has no chat template, so plain ChatML stands in.")
        template = CHATML
    more = _LONGER[longer] if length else {}
    options = asked.options(format=format, chat=True, template=template, template_args=template_args, **more)
    return ExportForm(options, out, processes)


class NoTemplateError(InputError):
    """Neither the tokenizer nor the options have one."""


def offer_ways_out(error: InputError) -> None:
    """A button for an error that one click settles."""
    if isinstance(error, NoTemplateError):
        st.button("Use plain ChatML", on_click=lambda: st.session_state.update({_TEMPLATE: CHATML}))
    if "--skip-bad" in str(error):
        st.button("Skip bad records", on_click=lambda: st.session_state.update({"read-skip_bad": True}))


def _prefix(data: ExportData) -> str:
    """Each kind of data has its own choices, and the sample's limit must not cut a user's examples."""
    return "export-sample" if data.is_example else "export-pairs" if data.pairs else "export-chat"


def _ask_template() -> tuple[str, list[str]]:
    st.markdown("**Chat template**")
    hint = "The model's own. Or paste one, or name its file"
    typed = st.text_area("Template", placeholder=hint, height=190, **page.kept(_TEMPLATE))
    lines = st.text_area(
        "Template arguments", placeholder="NAME=VALUE, one a line", height=100, **page.kept("export-template_args")
    )
    return typed, list(filter(None, map(str.strip, lines.split("\n"))))


def _checked_template(typed: str) -> str | None:
    """The template itself, or the path of its file. The library reads a text as a file if one has that name."""
    if not typed.strip():
        return None
    if is_template_text(typed) and not os.path.lexists(typed):
        return typed
    saved.needs_server("a template file")
    try:
        path = Path(typed.strip().strip('"')).expanduser()
        exposure.guard(path)
        if path.is_file():
            return str(path.absolute())
    except (OSError, RuntimeError, ValueError):
        pass  # too long for a name, say
    raise InputError(f"The template {quoted(typed.strip(), 80)} is neither a file nor Jinja.")
