"""What each vocabulary is made of, its fact sheet and its audit."""

from functools import lru_cache

import streamlit as st

from tokenloupe.analysis.vocabularies.audit import audit
from tokenloupe.analysis.vocabularies.facts import fact_sheet
from tokenloupe.spreadsheets import safe_csv
from tokenloupe.ui import charts, messages, tokenizers
from tokenloupe.ui.tokenizers import MOST, Chosen
from tokenloupe.ui.vocabulary import listing

_audit, _facts = lru_cache(maxsize=MOST)(audit), lru_cache(maxsize=MOST)(fact_sheet)
_ABOUT = {
    "kind": "A leading space does not count. Mixed tokens hold more than one of letters, digits and punctuation.",
    "script": "The Unicode script of a token's letters: the ten commonest. None means that it has no letters.",
    "length": "In UTF-8 bytes, with the space that starts a word.",
}
_FINDINGS = {
    "unreachable": ("No text produces", "Not given by their own text, alone or beside a few chosen neighbours."),
    "duplicates": ("Duplicates", "Another entry stands for the same bytes, as <0x61> and a do."),
    "partial": ("Not whole UTF-8", "Tokens of several bytes that start or end inside a character."),
}


def composition(chosen: list[Chosen]) -> None:
    with st.spinner("Indexing the vocabularies…"):
        parts = [listing.table_of(each.tokenizer).composition() for each in chosen]
    for (by, about), place in zip(_ABOUT.items(), [*st.columns(2), st.container()], strict=True):
        shares = [{name: count / sum(part[by].values()) for name, count in part[by].items()} for part in parts]
        names = sorted({name for own in shares for name in own}, key=lambda n: -sum(own.get(n, 0) for own in shares))
        names = sorted(names, key=lambda name: int(name.rstrip("+"))) if by == "length" else names[:10]
        chart = charts.figure(y="Share of the vocabulary", height=260)
        for each, own in zip(chosen, shares, strict=True):
            charts.bars(chart, each, names, [own.get(name, 0) for name in names])
        chart.update_xaxes(type="category").update_yaxes(tickformat=".0%", hoverformat=".2%")
        with place:
            charts.show(chart, key=f"composition-{by}", title=f"By {by}", about=about)
    rows = [
        (each.spec, by, name, count)
        for each, part in zip(chosen, parts, strict=True)
        for by, counts in part.items()
        for name, count in counts.items()
    ]
    _download("composition.csv", safe_csv(["tokenizer", "by", "value", "tokens"], rows))
    for each, column in listing.side_by_side(chosen, 2):
        table = listing.table_of(each.tokenizer)
        with column:
            listing.heading(each, "The longest tokens")
            longest = table.places_of([entry.id for entry in table.longest(100)])
            listing.show(each, longest, key=each.spec, columns=("id", "length", "token"))
    messages.command_line(["vocab", *tokenizers.arguments(), "--audit"])


def facts_and_audit(chosen: list[Chosen]) -> None:
    by_spec = {each.spec: each for each in chosen}
    each = by_spec[st.selectbox("Tokenizer", list(by_spec), width=320, label_visibility="collapsed")]
    left, right = st.columns(2, gap="medium")
    with left:
        listing.heading(each, "Fact sheet")
        listing.sheet(facts := list(_facts(each.tokenizer).items()))
    with right:
        listing.heading(each, "Audit")
        with st.spinner("Encoding every token…"):
            found = _audit(each.tokenizer)
        listing.sheet(lines := list(found.lines().items()))
        name = st.segmented_control(
            "List",
            list(_FINDINGS),
            default="unreachable",
            format_func=lambda name: f"{_FINDINGS[name][0]} **{len(getattr(found, name)):,}**",
            required=True,
            label_visibility="collapsed",
        )
        messages.note(_FINDINGS[name][1])
        places = listing.table_of(each.tokenizer).places_of(getattr(found, name))
        listing.show(each, places, key="audit", columns=("id", "token", "spelling"))
    with left:
        _download("facts.csv", safe_csv(["fact", "value"], facts + lines))
    messages.command_line(["vocab", "-t", each.spec, "--audit"])


def _download(file_name: str, data: bytes) -> None:
    st.download_button("These figures as CSV", data, file_name, on_click="ignore", icon=":material/download:")
