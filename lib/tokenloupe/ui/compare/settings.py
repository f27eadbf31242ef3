"""The Compare page's options, and the same as a command's flags."""

from dataclasses import replace
from pathlib import PurePath

import msgspec
import streamlit as st

from tokenloupe.analysis.corpora.comparison import Comparison
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.ui.corpus import Corpus


def grouped(documents: Corpus) -> tuple[Corpus, str | None]:
    """The documents with the field to group by kept, and its name. The samples have no fields."""
    if documents.origin not in ("uploads", "path"):
        return documents, None
    by = st.text_input("Group by field", key="compare-by", placeholder="By file", persist_state="session", width=130)
    if not (by := by.strip()):
        return documents, None
    return replace(documents, options=msgspec.structs.replace(documents.options, keep_fields=(by,))), by


def tables_of(comparison: Comparison, documents: Corpus, by: str | None) -> Tables:
    """Draw the options that need no new pass over the documents."""
    label, groups, baseline = str if by else documents.label, list(comparison.groups), None
    if len(groups) > 1:
        english = [place for place, group in enumerate(groups) if PurePath(group).stem == "eng_Latn"]
        baseline = st.selectbox(
            "Baseline, for parallel text",
            groups,
            index=english[0] if english and documents.origin == "languages" else None,
            format_func=label,
            placeholder="None",
            width=190,
        )
    with st.popover("Window and price"):
        window = st.number_input(
            "Context window, in tokens", 1, 10**9, 8192, key="compare-window", persist_state="session"
        )
        price = st.number_input(
            "Price of a million tokens",
            0.0,
            value=None,
            placeholder="2.50",
            key="compare-price",
            persist_state="session",
        )
    kept: Tables | None = st.session_state.get("compare_tables")
    options = (baseline, window, price)
    if not kept or kept.comparison is not comparison or (kept.baseline, kept.window, kept.price) != options:
        kept = st.session_state.compare_tables = Tables(comparison, *options, label)
    return kept


def arguments(tables: Tables, by: str | None) -> list[str]:
    values = {"--by": by, "--baseline": tables.baseline, "--window": tables.window, "--price": tables.price}
    return [word for flag, value in values.items() if value for word in (flag, str(value))]
