"""The Compare page's options, and the same as a command's flags."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import NamedTuple

import msgspec
import streamlit as st

from tokenloupe.analysis.corpora.columns import reading_of, text_columns
from tokenloupe.analysis.corpora.comparison import Comparison
from tokenloupe.analysis.corpora.groups import shown_name
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.analysis.options import CompareOptions
from tokenloupe.core.errors import InputError
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.ui.parts.short_names import short

_EVERY_COLUMN = "*"


class Grouping(NamedTuple):
    """What the groups are, with the corpus set to read the fields that they need."""

    corpus: Corpus
    by: str | None = None
    columns: tuple[str, ...] = ()


@dataclass
class _ShownTables(Tables):
    """Its columns have the tokenizers' short names."""

    shown: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return self.shown


def grouping(documents: Corpus) -> Grouping:
    """Draw the choice of a field or of columns. The samples have neither."""
    if documents.origin not in ("uploads", "path"):
        return Grouping(documents)
    form = Form(CompareOptions, "compare")
    fields, offered = page.remembered("compare_fields", documents.key, lambda: _fields_and_columns(documents))
    first, columns = st.container(width=150), ()
    if len(offered) > 1:
        columns = form.ask(
            "column",
            among=[_EVERY_COLUMN, *offered],
            format_func=lambda name: "Every column" if name == _EVERY_COLUMN else name,
            help="For parallel text in one table. Each column that you choose becomes a group.",
            placeholder="None",
            scope=offered,
            width=230,
        )
    with first:
        by = form.ask("by", among=fields, accept_new_options=True, scope=fields, off=bool(columns))
    if columns:
        names = tuple(offered if _EVERY_COLUMN in columns else columns)
        return Grouping(replace(documents, options=reading_of(names, documents.options)), columns=names)
    if by:
        return Grouping(replace(documents, options=msgspec.structs.replace(documents.options, keep_fields=(by,))), by)
    return Grouping(documents)


def _fields_and_columns(documents: Corpus) -> tuple[list[str], list[str]]:
    columns = []
    with suppress(InputError):  # the comparison meets the same error, and shows it
        columns = text_columns(documents.files[0], documents.options)
    return documents.other_fields(), columns


def tables_of(comparison: Comparison, documents: Corpus) -> Tables:
    """Draw the options that need no new pass over the documents."""
    label, groups, baseline = documents.label, list(dict.fromkeys(map(shown_name, comparison.groups))), None
    if len(groups) > 1:
        english = [place for place, group in enumerate(groups) if PurePath(group).stem == "eng_Latn"]
        start = groups[english[0]] if english and documents.origin == "languages" else None
        baseline = Form(CompareOptions, "compare").ask(
            "baseline",
            among=groups,
            start=start,
            format_func=label if comparison.by_file else str,
            placeholder="None",
            scope=groups,
            width=185,
        )
    asked = Form(CompareOptions, "compare")
    window = asked.ask("window", start=8192, label="Context window", width=135)
    price = asked.ask("price", placeholder="None", width=180)
    options, names = (baseline, window, price), [short(each.name) for each in comparison.tokenizers]
    # The tables keep their comparison alive, so its id stays its own.
    return page.remembered(
        "compare_tables", (id(comparison), options), lambda: _ShownTables(comparison, *options, label, names)
    )


def arguments(tables: Tables, chosen: Grouping) -> list[str]:
    asked = CompareOptions(
        by=chosen.by, column=chosen.columns, baseline=tables.baseline, window=tables.window, price=tables.price
    )
    return asked.arguments()
