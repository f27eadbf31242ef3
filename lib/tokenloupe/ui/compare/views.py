"""The Compare page's answer, and its tabs."""

import streamlit as st

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.corpora import detail_tables, report
from tokenloupe.analysis.corpora.details import COLUMNS, Details
from tokenloupe.analysis.corpora.tables import LEGEND, Tables, score
from tokenloupe.core.wording import counted
from tokenloupe.ui.compare.parts import draw_table, open_document
from tokenloupe.ui.parts import facts, listing, messages, page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import short

_DECISIONS = (
    "tokens",
    "fit_documents",
    "fit_text",
    "fit_truncated",
    "window_characters",
    "cost",
    "characters_per_price",
)


def verdict(tables: Tables) -> None:
    """Which to take, with an example of the harm that it speaks of."""
    place, sentence = tables.verdict
    kind = "loupe-warning" if place is None else "loupe-success"
    words = f'<b style="font-size: 1.05rem">{messages.escaped(short(sentence))}</b>{_example(tables)}'
    st.html(f'<div class="loupe-message loupe-verdict {kind}" role="status">{words}</div>')


def totals(tables: Tables, chosen: list[Chosen]) -> None:
    """A card for each tokenizer: its tokens, and whether they can be trusted."""
    cards = []
    for each, row in zip(chosen, tables.totals, strict=True):
        cell = score(row, "tokens")
        headline = f"{messages.escaped(short(row['tokenizer']))}<br><strong>{cell.marked}</strong> tokens"
        cards.append(facts.card(each.colour, headline, cell.aside or "keeps the text"))
    for start in range(0, len(cards), 4):
        facts.row(cards[start : start + 4], "loupe-totals")


def _example(tables: Tables) -> str:
    """From the tokenizer whose harm the verdict gives, or else the cheapest that does any. Its larger harm is shown."""
    if not (flagged := [place for place in tables.ranking() if tables.totals[place]["flagged"]]):
        return ""
    if tables.verdict.place is None:
        flagged.sort(key=lambda place: tables.totals[place]["lost"] + tables.totals[place]["changed"])
    row = max(Details(tables.comparison).changes(flagged[0]), key=lambda row: row["share"])
    before, after = (f"<code><bdi>{messages.escaped(visible(row[side]))}</bdi></code>" for side in ("before", "after"))
    place = messages.escaped(row["place"].replace(row["source"], tables.label(row["source"])))
    name = messages.escaped(short(row["tokenizer"]))
    words = f"{name} turns {before} into {after if row['after'] else 'nothing'} ({place})."
    return f'<div style="overflow-wrap: anywhere">{words}</div>'


def changes(tables: Tables, chosen: list[Chosen]) -> None:
    """An example of each tokenizer's changed text, and of its lost text."""
    if not (rows := tables.named("changes")):
        messages.note("Every tokenizer gives all of this text back as it was.")
        return
    table = detail_tables.changes(rows, tables.label)
    messages.note(f"{table.meaning} A click on a cell under By group gives one for that group.")
    draw_table(table, texts=True)
    page.download("Download the examples", "changes.csv", lambda: report.as_csv(rows, COLUMNS["changes"]))


def decisions(tables: Tables, chosen: list[Chosen]) -> None:
    """How much fits the context window, and what the text costs."""
    window = f"The window is {tables.window:,} tokens." if tables.window else "Give a context window above."
    price = "Give a price above to see costs." if tables.price is None else f"A million tokens cost {tables.price:g}."
    messages.note(f"{window} {price} {LEGEND}")
    draw_table(tables.summary(_DECISIONS), chosen)


def scores(tables: Tables, chosen: list[Chosen]) -> None:
    """The table of each tokenizer's figures over the whole corpus."""
    table = tables.summary()
    messages.note(f"{table.meaning} {LEGEND}")
    draw_table(table, chosen)


def contested(tables: Tables, chosen: list[Chosen]) -> None:
    """The documents on whose count the tokenizers differ most."""
    if len(chosen) < 2:
        messages.note("Choose another tokenizer in the sidebar to see where they differ.")
        return
    if not (table := tables.contested()).rows:
        messages.note("Every document has as many tokens with one tokenizer as with another.")
        return
    names = [name.value for name, *_ in table.rows]
    with page.toolbar(vertical_alignment="center"):
        kept = page.kept("compare-contested", 300, holds=int, among=range(len(names)), scope=names)
        number = st.selectbox(
            "Document", range(len(names)), format_func=names.__getitem__, label_visibility="collapsed", **kept
        )
        if st.button("Open on Splits"):
            open_document(tables.comparison.ledger.documents.contested[number], names[number])
        messages.note("The largest ratios of most to fewest tokens. For shorter documents, choose lines under Read as.")
    draw_table(table, chosen)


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
