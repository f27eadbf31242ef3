"""The Compare page's options, and the same as a command's flags."""

from dataclasses import replace
from pathlib import PurePath

import msgspec
import streamlit as st

from tokenloupe.analysis.corpora.comparison import Comparison
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.analysis.options import CompareOptions
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import page
from tokenloupe.ui.parts.controls import Form


def grouped(documents: Corpus) -> tuple[Corpus, str | None]:
    """The documents with the field to group by kept, and its name. The samples have no fields."""
    if documents.origin not in ("uploads", "path"):
        return documents, None
    fields = page.remembered("compare_fields", documents.key, documents.other_fields)
    by = Form(CompareOptions, "compare").ask("by", among=fields, accept_new_options=True, scope=fields, width=150)
    if not by:
        return documents, None
    return replace(documents, options=msgspec.structs.replace(documents.options, keep_fields=(by,))), by


def tables_of(comparison: Comparison, documents: Corpus) -> Tables:
    """Draw the options that need no new pass over the documents."""
    label, groups, baseline = documents.label, list(comparison.groups), None
    if len(groups) > 1:
        english = [place for place, group in enumerate(groups) if PurePath(group).stem == "eng_Latn"]
        start = groups[english[0]] if english and documents.origin == "languages" else None
        baseline = Form(CompareOptions, "compare").ask(
            "baseline",
            among=groups,
            start=start,
            format_func=label,
            placeholder="None",
            scope=groups,
            width=200,
        )
    asked = Form(CompareOptions, "compare")
    with st.popover("Window and price"):
        window, price = asked.ask("window", start=8192), asked.ask("price", placeholder="2.50")
    options = (baseline, window, price)
    # The tables keep their comparison alive, so its id stays its own.
    return page.remembered("compare_tables", (id(comparison), options), lambda: Tables(comparison, *options, label))


def arguments(tables: Tables, by: str | None) -> list[str]:
    return CompareOptions(by=by, baseline=tables.baseline, window=tables.window, price=tables.price).arguments()
