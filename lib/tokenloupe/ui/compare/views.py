"""The Compare page's answer, and its tabs."""

import streamlit as st

from tokenloupe.analysis.corpora import report
from tokenloupe.analysis.corpora.comparison import CONTESTED_CHARACTERS
from tokenloupe.analysis.corpora.metrics import METRICS
from tokenloupe.analysis.corpora.tables import LEGEND, Table, Tables, score
from tokenloupe.core.wording import counted
from tokenloupe.ui.inputs import shared_text
from tokenloupe.ui.parts import facts, listing, messages, page
from tokenloupe.ui.parts.palette import Chosen


def answer(tables: Tables, chosen: list[Chosen]) -> None:
    """A card for each tokenizer: its tokens, and whether they can be trusted."""
    cards = []
    for each, row in zip(chosen, tables.totals, strict=True):
        cell = score(row, "tokens")
        fewest = "the fewest that keep the text" if cell.best else f"{row['bytes_per_token'] or 0:.2f} bytes per token"
        about = f"{cell.aside}: not ranked" if cell.flagged else ", ".join(filter(None, [fewest, cell.aside]))
        headline = f"{messages.escaped(each.spec)}<br><strong>{cell.marked}</strong> tokens"
        cards.append(facts.card(each.colour, headline, about))
    facts.row(cards, "loupe-totals")


def scores(tables: Tables, chosen: list[Chosen]) -> None:
    """The table of each tokenizer's figures over the whole corpus."""
    table = tables.summary()
    messages.note(f"{table.meaning} {LEGEND}")
    _draw(table, chosen)


def by_group(tables: Tables, chosen: list[Chosen]) -> None:
    """One metric, of the user's choice, for each group of documents."""
    with st.container(horizontal=True, vertical_alignment="center"):
        name = st.selectbox(
            "Metric",
            tables.group_metrics,
            format_func=lambda name: METRICS[name].label,
            label_visibility="collapsed",
            **page.kept("compare-metric", 240, among=tables.group_metrics),
        )
        table = tables.by_group(name, report.GROUPS_SHOWN)
        shading = " Deeper orange is worse." if METRICS[name].better else ""
        messages.note(f"{table.meaning}{shading}\n{LEGEND}")
    _draw(table, chosen)


def contested(tables: Tables, chosen: list[Chosen]) -> None:
    """The documents on whose count the tokenizers differ most."""
    if not (rows := tables.contested().rows):
        messages.note("Every document has as many tokens with one tokenizer as with another.")
        return
    messages.note(
        "The documents with the largest ratio of most to fewest tokens. "
        f"Splits opens their first {CONTESTED_CHARACTERS:,} characters. For shorter ones, choose lines under Read as."
    )
    for number, ((name, *cells), found) in enumerate(zip(rows, tables.comparison.contested, strict=True)):
        text, *columns, action = st.columns([2.2, *[4 / len(chosen)] * len(chosen), 1.2], vertical_alignment="center")
        style = "white-space: nowrap; overflow: hidden; text-overflow: ellipsis"
        excerpt = f'<div class="loupe-note" style="{style}">{messages.escaped(name.aside)}</div>'
        text.html(f'<b style="overflow-wrap: anywhere">{messages.escaped(name.value)}</b>{excerpt}')
        for each, cell, column in zip(chosen, cells, columns, strict=True):
            column.html(facts.card(each.colour, cell.marked, " · ".join(filter(None, [each.spec, cell.aside]))))
        if action.button("Open on Splits", key=f"contested-{number}", width="stretch"):
            is_cut = len(found.document.text) == CONTESTED_CHARACTERS
            cut = f", its first {CONTESTED_CHARACTERS:,} characters" if is_cut else ""
            # As a file, it stays out of the URL.
            shared_text.draft().replace(found.document.text, file_name=name.value, note=f"From Compare{cut}.")
            page.switch_to("splits")


def tokens_in_use(tables: Tables, chosen: list[Chosen]) -> None:
    """Each tokenizer's most frequent tokens in the corpus, or its unused ones."""
    lists = ["Most frequent", "Unused"]
    kept = page.kept("compare-tokens", among=lists)
    which = st.segmented_control("Tokens", lists, default=lists[0], required=True, label_visibility="collapsed", **kept)
    for place, (each, column) in enumerate(listing.side_by_side(chosen)):
        if which == "Unused":
            ids, extra = tables.comparison.unused(place), None
        else:
            pairs = tables.comparison.most_frequent(place, len(each.tokenizer.vocabulary))
            ids, extra = [token_id for token_id, _ in pairs], {"Count": [count for _, count in pairs]}
        with column:
            listing.heading(each, f"{counted(len(ids), 'token')} {'in use' if extra else 'unused'}")
            with st.spinner("Indexing the vocabulary…"):
                places = listing.table_of(each.tokenizer).places_of(ids)
            listing.show(each, places, key=each.spec, columns=("token",) if extra else ("id", "token"), extra=extra)


def _draw(table: Table, chosen: list[Chosen]) -> None:
    st.html(f"<style>{report.TABLE_STYLE}</style>")
    st.html(f'<div style="overflow-x: auto">{report.table_html(table, [each.colour for each in chosen])}</div>')
