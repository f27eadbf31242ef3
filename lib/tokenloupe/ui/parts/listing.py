"""Lists of tokens, with their whitespace shown and all of them a download away."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import pandas as pd
import streamlit as st

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.vocabularies.sets import TokenSet
from tokenloupe.analysis.vocabularies.table import Entry, Places, VocabularyTable
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.ui.parts import facts, messages, page
from tokenloupe.ui.parts.palette import MOST, Chosen
from tokenloupe.ui.parts.short_names import short
from tokenloupe.ui.parts.streamlit_internals import Container

table_of = lru_cache(maxsize=MOST)(VocabularyTable)
_SHOWN = 300
_HEADERS = {
    "id": "Id",
    "token": "Token",
    "spelling": "In its file",
    "length": "Bytes",
    "kind": "Kind",
    "script": "Script",
}


def heading(each: Chosen, about: str = "") -> None:
    """A tokenizer's name in its colour, above its list."""
    st.html(facts.card(each.colour, f"<b>{messages.escaped(short(each.spec))}</b>", about))


def side_by_side(chosen: Sequence[Chosen], most: int = 4) -> list[tuple[Chosen, Container]]:
    """A column for each, in rows of at most `most`."""
    columns = [column for _ in range(0, len(chosen), most) for column in st.columns(min(most, len(chosen)))]
    return list(zip(chosen, columns, strict=False))


def show(
    each: Chosen,
    places: Places,
    *,
    key: str,
    columns: Sequence[str] = Entry._fields,
    extra: Mapping[str, Sequence[int]] | None = None,
) -> None:
    """`extra` has further columns, with a value for each of `places`."""
    if not len(places):
        return
    table, more = table_of(each.tokenizer), extra or {}
    data = table.frame(places[:_SHOWN])[list(columns)]
    for name in {"token", "spelling"} & set(columns):
        data[name] = data[name].map(visible)
    data = data.rename(columns=_HEADERS).assign(**{name: list(values[:_SHOWN]) for name, values in more.items()})

    def as_csv() -> bytes:
        rows = zip(table.entries(places), *more.values(), strict=True)
        return safe_csv([*Entry._fields, *more], ([*entry, *values] for entry, *values in rows))

    _draw(data, len(places), as_csv, key)


def show_set(tokens: TokenSet, *, key: str) -> None:
    """Tokens of several vocabularies, with the id and the spelling in each."""
    if not len(tokens):
        return
    data = tokens.frame(_SHOWN).drop(columns="hex")
    for name in data.select_dtypes(exclude="number"):
        data[name] = data[name].map(visible, na_action="ignore")

    def as_csv() -> bytes:
        return safe_csv(tokens.columns, (list(row.values()) for row in tokens.rows()))

    _draw(data.rename(columns=_HEADERS), len(tokens), as_csv, key)


def _draw(data: pd.DataFrame, total: int, as_csv: Callable[[], bytes], key: str) -> None:
    columns = {name: st.column_config.NumberColumn(width=64) for name in ("Id", "Bytes")}
    if len(data.columns) > len(_HEADERS):  # it may scroll sideways
        columns["Token"] = st.column_config.TextColumn(pinned=True)
    height = min(390, 37 + 28 * len(data))
    st.dataframe(data, hide_index=True, height=height, row_height=28, column_config=columns, placeholder="")
    label = f"First {_SHOWN} shown · CSV of all" if total > _SHOWN else "CSV"
    page.download(label, "tokens.csv", as_csv, key=f"csv-{key}", type="tertiary")


def sheet(rows: Sequence[Sequence[str]]) -> None:
    """Lines of a name and its values."""
    cell = 'style="padding: .25rem .8rem .25rem 0; border-top: 1px solid #8883; vertical-align: top; {}"'
    body = "".join(
        f"<tr><td {cell.format('width: 13rem; opacity: .72')}>{messages.escaped(name)}</td>"
        + "".join(f"<td {cell.format('overflow-wrap: anywhere')}>{messages.escaped(value)}</td>" for value in values)
        + "</tr>"
        for name, *values in rows
    )
    st.html(f'<table style="width: 100%; table-layout: fixed; font-size: .9rem; line-height: 1.35">{body}</table>')
