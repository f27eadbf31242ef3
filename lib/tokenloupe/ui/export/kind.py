"""The choice between text and fine-tuning data."""

from functools import partial
from typing import Literal, NamedTuple

import streamlit as st
from msgspec.structs import replace

from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export.data_kind import DataKind, kind_of
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import messages, page, saved
from tokenloupe.ui.parts.page_wording import sample_folder
from tokenloupe.ui.parts.streamlit_internals import Container

_TEXT, _EXAMPLES = "Text", "Fine-tuning data"


class ExportData(NamedTuple):
    """What is to be exported."""

    documents: Corpus | None
    chat: bool = False
    pairs: bool = False
    is_example: bool = False  # our own small data set


def choose(documents: Corpus | None, row: Container) -> ExportData:
    """Until the user chooses, what can be read as text is text, so that a saved export stays as it was."""
    state, found = st.session_state, DataKind()
    if documents and documents.origin not in ("samples", "languages"):
        found = page.remembered("export_data_kind", documents.key, partial(kind_of, documents.files, documents.options))
    saved.keep("export_kind", Literal["Text", "Fine-tuning data"])
    state["export-kind"] = state.get("export_kind", _TEXT if found.text else _EXAMPLES)
    picked = row.segmented_control(
        "What to export",
        [_TEXT, _EXAMPLES],
        required=True,
        label_visibility="collapsed",
        key="export-kind",
        on_change=lambda: state.update(export_kind=state["export-kind"]),
    )
    if picked == _TEXT:
        if found.examples:
            with page.toolbar(vertical_alignment="center"):
                messages.note(
                    "These records look like fine-tuning data. As text, they get no template and no loss mask."
                )
                st.button("Export as fine-tuning data", on_click=lambda: state.update(export_kind=_EXAMPLES))
        return ExportData(documents)
    if documents and documents.origin in ("samples", "languages"):
        named = [str(sample_folder() / "fine-tuning.jsonl")]
        # The samples have no control for bad records, and some templates refuse a tool call.
        reading = ReadOptions(chat=True, skip_bad=True)
        return ExportData(Corpus("samples", find_inputs(named), reading, named), chat=True, is_example=True)
    if documents:
        documents = Corpus(documents.origin, documents.files, replace(documents.options, chat=True), documents.named)
    return ExportData(documents, chat=True, pairs=found.pairs)
