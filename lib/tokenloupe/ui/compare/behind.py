"""What lies behind a cell: the words and documents that cost one tokenizer most against another."""

from collections.abc import Sequence

import streamlit as st

from tokenloupe.analysis.corpora import detail_tables, report
from tokenloupe.analysis.corpora.comparison import MetricRow
from tokenloupe.analysis.corpora.details import COLUMNS, Details
from tokenloupe.analysis.corpora.tables import GROUPS_SHOWN, Tables
from tokenloupe.ui.compare.parts import draw_table, draw_title, open_document, open_on_splits
from tokenloupe.ui.parts import facts, messages, page
from tokenloupe.ui.parts.palette import Chosen

CELL = "compare_cell"  # in the session state while one is open: the numbers of its group and its tokenizer
_ALL = -1


def explorer(tables: Tables, chosen: list[Chosen]) -> None:
    """For any group and tokenizer, without a click on the heat map."""
    labels, places = tables.group_labels[:GROUPS_SHOWN], range(len(chosen))
    with (row := page.toolbar()):
        numbers = range(_ALL, len(labels))
        picked = st.selectbox(
            "Group",
            numbers,
            format_func=lambda number: "All the text" if number == _ALL else labels[number],
            **page.kept("compare-group", 240, holds=int, among=numbers, scope=labels),
        )
        place = st.selectbox(
            "Tokenizer",
            places,
            index=tables.ranking()[:2][-1],
            format_func=tables.names.__getitem__,
            **page.kept("compare-tokenizer", 240, holds=int, among=places, scope=tables.names),
        )
    number = None if picked == _ALL else picked
    with row:
        against = _against(tables, number, place, "compare-against")
    _show(tables, chosen, number, place, against)


def open_cell(tables: Tables, chosen: list[Chosen]) -> None:
    """The dialog of the cell that was clicked, if there is one."""
    if CELL not in st.session_state:
        return
    number, place = st.session_state[CELL]
    if number >= len(tables.group_labels) or place >= len(chosen):
        _close()
        return

    @st.dialog(
        messages.plain(f"{tables.names[place]} on {tables.group_labels[number]}"), width="large", on_dismiss=_close
    )
    def show() -> None:
        _show(tables, chosen, number, place, _against(tables, number, place, "compare-cell-against"))

    show()


def _close() -> None:
    st.session_state.pop(CELL, None)


def _against(tables: Tables, number: int | None, place: int, key: str) -> int | None:
    """The best of the others, until the user chooses."""
    if not (others := [other for other in tables.ranking(number) if other != place]):
        return None
    kept = page.kept(key, 240, holds=int, among=others, scope=[tables.names, others])
    return int(st.selectbox("Against", others, format_func=tables.names.__getitem__, **kept))


def _show(tables: Tables, chosen: list[Chosen], number: int | None, place: int, against: int | None) -> None:
    details = Details(tables.comparison, number)
    if changes := details.changes(place):
        draw_table(detail_tables.changes(changes, tables.label), texts=True)
    if against is None:
        messages.note("Choose a second tokenizer in the sidebar, to see what costs this one more.")
        return
    left, right = st.columns(2, gap="medium")
    with left:
        _words(details.words(place, against), [chosen[place], chosen[against]])
    with right:
        _documents(tables, details, place, against)


def _words(rows: list[MetricRow], pair: Sequence[Chosen]) -> None:
    if not rows:
        messages.note(f"No word costs {pair[0].tokenizer.name} more than {pair[1].tokenizer.name}.")
        return
    table = detail_tables.words(rows)
    draw_title(table.title, table.meaning)
    draw_table(table, pair)
    with page.toolbar():
        if st.button("Open the words on Splits"):
            _close()
            open_on_splits("".join(f" {row['word']}" if row["word"].strip() else row["word"] for row in rows), "words")
        page.download("Download the words", "words.csv", lambda: report.as_csv(rows, COLUMNS["words"]))


def _documents(tables: Tables, details: Details, place: int, against: int) -> None:
    if not (rows := details.documents(place, against)):
        messages.note(f"No document costs {tables.names[place]} more than {tables.names[against]}.")
        return
    table = detail_tables.documents(rows, tables.label)
    draw_title(table.title, "Its tokens, against the other's.")
    found = details.costly_documents(place, against)
    for number, (name, ours, theirs, more) in enumerate(table.rows):
        counts = f"· {ours.value} against {theirs.value} · {name.value}"
        if facts.record(more.value, counts, name.aside, "Open on Splits", f"compare_document_{number}"):
            _close()
            open_document(found[number], name.value)
    page.download("Download the documents", "documents.csv", lambda: report.as_csv(rows, COLUMNS["documents"]))
