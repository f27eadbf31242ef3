"""What each vocabulary is made of, its fact sheet and its audit."""

from functools import lru_cache

import streamlit as st

from tokenloupe.analysis.vocabularies.audit import audit
from tokenloupe.analysis.vocabularies.facts import fact_sheet
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import charts, listing, messages, page
from tokenloupe.ui.parts.palette import MOST, Chosen
from tokenloupe.ui.parts.short_names import short, shortener

_audit, _facts = lru_cache(maxsize=MOST)(audit), lru_cache(maxsize=MOST)(fact_sheet)
_MOST_ROWS = 10
_MOST_IN_HALF_A_PAGE = 4  # tokenizers, as the columns of a table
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
    """Charts each vocabulary by kind and by script, and lists its longest tokens."""
    with st.spinner("Indexing the vocabularies…"):
        parts = [listing.table_of(each.tokenizer).composition() for each in chosen]
    is_narrow = len(chosen) <= _MOST_IN_HALF_A_PAGE
    columns = st.columns(2, gap="medium") if is_narrow else [st.container(), st.container()]
    for by, column in zip(("kind", "script"), columns, strict=True):
        with column, st.container(gap="xxsmall"):
            st.html(f"<b>By {by}</b>")
            messages.note(_ABOUT[by])
            _share_table(chosen, [_shares(part[by]) for part in parts])
    _length_chart(chosen, [_shares(part["length"]) for part in parts])
    rows = [
        (each.spec, by, name, count)
        for each, part in zip(chosen, parts, strict=True)
        for by, counts in part.items()
        for name, count in counts.items()
    ]
    page.download(
        "These figures as CSV", "composition.csv", lambda: safe_csv(["tokenizer", "by", "value", "tokens"], rows)
    )
    for each, column in listing.side_by_side(chosen, 2):
        table = listing.table_of(each.tokenizer)
        with column:
            listing.heading(each, "The longest tokens")
            longest = table.places_of([entry.id for entry in table.longest(100)])
            listing.show(each, longest, key=each.spec, columns=("id", "length", "token"))
    messages.command_line(["vocab", *tokenizers.arguments(), "--audit"])


def _shares(counts: dict[str, int]) -> dict[str, float]:
    total = sum(counts.values())
    return {name: count / total for name, count in counts.items()}


def _share_table(chosen: list[Chosen], shares: list[dict[str, float]]) -> None:
    """A table, as one row takes nearly everything and would flatten the others in a chart."""

    def cell(share: float, colour: str) -> str:
        figure = "–" if not share else "&lt;0.1%" if share < 0.001 else f"{share:.1%}"
        return f'<td style="background: linear-gradient(90deg, {colour}55 {share:.1%}, transparent 0)">{figure}</td>'

    names = sorted(set().union(*shares), key=lambda name: (-sum(own.get(name, 0) for own in shares), name))
    rows = ["<th></th>" + "".join(f"<th>{messages.escaped(short(each.spec))}</th>" for each in chosen)]
    for name in names[:_MOST_ROWS]:
        cells = (cell(own.get(name, 0), each.colour) for each, own in zip(chosen, shares, strict=True))
        rows.append(f"<td>{name}</td>{''.join(cells)}")
    # The columns are equally wide, or their bars would have different scales.
    opening = '<table class="loupe-table loupe-shares" style="table-layout: fixed"><col style="width: 8rem">'
    table = f"{opening}<tr>{'</tr><tr>'.join(rows)}</tr></table>"
    st.html(f'<div style="overflow-x: auto">{table}</div>')


def _length_chart(chosen: list[Chosen], shares: list[dict[str, float]]) -> None:
    names = sorted(set().union(*shares), key=lambda name: int(name.rstrip("+")))
    chart = charts.figure(y="Share of the vocabulary", height=260)
    for each, own in zip(chosen, shares, strict=True):
        charts.bars(chart, each, names, [own.get(name, 0) for name in names])
    chart.update_xaxes(type="category").update_yaxes(tickformat=".0%", hoverformat=".2%")
    charts.show(chart, key="composition-length", title="By length", about=_ABOUT["length"])


def facts_and_audit(chosen: list[Chosen]) -> None:
    """One tokenizer's fact sheet, beside the audit of its vocabulary."""
    by_spec = {each.spec: each for each in chosen}
    kept = page.kept("vocabulary-audited", 320, among=by_spec)
    each = by_spec[
        st.selectbox("Tokenizer", list(by_spec), format_func=shortener(), label_visibility="collapsed", **kept)
    ]
    left, right = st.columns(2, gap="medium")
    with left:
        st.html("<b>Fact sheet</b>")
        listing.sheet(facts := list(_facts(each.tokenizer).items()))
    with right:
        st.html("<b>Audit</b>")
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
            **page.kept("vocabulary-finding", among=_FINDINGS, scope=each.spec),
        )
        messages.note(_FINDINGS[name][1])
        places = listing.table_of(each.tokenizer).places_of(getattr(found, name))
        listing.show(each, places, key="audit", columns=("id", "token", "spelling"))
    with left:
        page.download("These figures as CSV", "facts.csv", lambda: safe_csv(["fact", "value"], facts + lines))
    messages.command_line(["vocab", "-t", each.spec, "--audit"])
