"""The Compare page's options, and the same as a command's flags."""

from dataclasses import replace
from pathlib import PurePath

import msgspec
import streamlit as st

from tokenloupe.analysis.corpora.comparison import Comparison
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import page


def grouped(documents: Corpus) -> tuple[Corpus, str | None]:
    """The documents with the field to group by kept, and its name. The samples have no fields."""
    if documents.origin not in ("uploads", "path"):
        return documents, None
    fields = page.remembered("compare_fields", documents.key, documents.other_fields)
    by = st.selectbox(
        "Group by field",
        fields,
        index=None,
        accept_new_options=True,
        placeholder="By file",
        help="Pick a field, or type one. Dots reach nested fields: `meta.language`.",
        **page.kept(f"compare-by-{hash(tuple(fields))}", 150),
    )
    if not by:
        return documents, None
    return replace(documents, options=msgspec.structs.replace(documents.options, keep_fields=(by,))), by


def tables_of(comparison: Comparison, documents: Corpus) -> Tables:
    """Draw the options that need no new pass over the documents."""
    label, groups, baseline = documents.label, list(comparison.groups), None
    if len(groups) > 1:
        english = [place for place, group in enumerate(groups) if PurePath(group).stem == "eng_Latn"]
        baseline = st.selectbox(
            "Baseline, for parallel text",
            groups,
            index=english[0] if english and documents.origin == "languages" else None,
            format_func=label,
            placeholder="None",
            help="Where the groups are translations of one text: the group that the others are measured against.",
            width=200,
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
    options = (baseline, window, price)
    # The tables keep their comparison alive, so its id stays its own.
    return page.remembered("compare_tables", (id(comparison), options), lambda: Tables(comparison, *options, label))


def arguments(tables: Tables, by: str | None) -> list[str]:
    values = {"--by": by, "--baseline": tables.baseline, "--window": tables.window, "--price": tables.price}
    return [word for flag, value in values.items() if value for word in (flag, str(value))]
