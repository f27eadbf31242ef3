"""The overlap heat map, and what lies behind the cell that was clicked."""

from functools import lru_cache
from itertools import combinations_with_replacement

import streamlit as st

from tokenloupe.analysis.vocabularies.overlap import HOW_TOKENS_ARE_MATCHED, difference, shared_count
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import listing, messages, page, saved
from tokenloupe.ui.parts.palette import Chosen

_difference = lru_cache(maxsize=4)(difference)


@lru_cache(maxsize=2)
def _counts(*loaded: Tokenizer) -> dict[tuple[Tokenizer, Tokenizer], int]:
    counts = {(a, b): shared_count(a, b) for a, b in combinations_with_replacement(loaded, 2)}
    return counts | {(b, a): count for (a, b), count in counts.items()}


def show(chosen: list[Chosen]) -> None:
    """Draws the heat map, and the differences of the chosen pair."""
    if len(chosen) < 2:
        st.info("Choose a second tokenizer in the sidebar to see what they share.")
        return
    by_spec = {each.spec: each for each in chosen}
    saved.keep("vocabulary_pair", tuple[str, str])
    pair = st.session_state.get("vocabulary_pair", ())
    a, b = map(by_spec.__getitem__, pair) if pair and set(pair) <= by_spec.keys() else chosen[:2]
    with st.spinner("Matching tokens…"):
        counts = _counts(*(each.tokenizer for each in chosen))
    _heat_map(chosen, counts, (a, b))
    about = "Shared tokens, special ones aside, and their share of the row's vocabulary. Click a cell."
    messages.note(f"{about} {HOW_TOKENS_ARE_MATCHED}")
    _pair(a, b)
    rows = [(one.name, other.name, count) for (one, other), count in counts.items()]
    page.download("The heat map as CSV", "overlaps.csv", lambda: safe_csv(["a", "b", "shared"], rows))
    specs = tokenizers.arguments() if not pair else ["-t", a.spec, "-t", b.spec, "--diff"]
    messages.command_line(["vocab", *specs])


def _heat_map(
    chosen: list[Chosen], counts: dict[tuple[Tokenizer, Tokenizer], int], pair: tuple[Chosen, Chosen]
) -> None:
    """Made of buttons, which a keyboard can reach too."""
    styles = [".st-key-heat-map button { border-color: transparent; color: inherit; padding: 0 }"]
    styles.append(".st-key-heat-map [class*=st-key-overlap] button:disabled { color: inherit; opacity: .7 }")
    with st.container(key="heat-map", gap="xxsmall"):
        for each, column in zip(chosen, st.columns(len(chosen) + 1, gap="xxsmall")[1:], strict=True):
            style = f"text-align: center; overflow-wrap: anywhere; border-bottom: 3px solid {each.colour}"
            column.html(f'<div style="{style}"><b>{messages.escaped(each.spec)}</b></div>')
        for row, a in enumerate(chosen):
            name, *cells = st.columns(len(chosen) + 1, gap="xxsmall", vertical_alignment="center")
            with name:
                listing.heading(a)
            for place, (b, cell) in enumerate(zip(chosen, cells, strict=True)):
                count, key = counts[a.tokenizer, b.tokenizer], f"overlap-{row}-{place}"
                share = count / (counts[a.tokenizer, a.tokenizer] or 1)
                label = f"{count:,} in all" if a is b else f"**{count:,}** · {share:.0%}"
                cell.button(label, key=key, disabled=a is b, on_click=_pick, args=(a.spec, b.spec), width="stretch")
                fill = "#8881" if a is b else f"rgb(99 110 235 / {0.06 + 0.6 * share:.2f})"
                ring = "outline: 2px solid; outline-offset: -2px" if (a, b) == pair else ""
                styles.append(f".st-key-heat-map .st-key-{key} button {{ background: {fill}; {ring} }}")
    st.html(f"<style>{''.join(styles)}</style>")


def _pick(*specs: str) -> None:
    st.session_state.vocabulary_pair = specs


def _pair(a: Chosen, b: Chosen) -> None:
    with st.spinner("Comparing the two…"):
        found = _difference(a.tokenizer, b.tokenizer)
    st.html(f"<b>From {messages.escaped(a.spec)} to {messages.escaped(b.spec)}</b>, special tokens included")
    labels = {
        "renumbered": "Shared, other id",
        "same": "Shared, same id",
        "removed": "Only in the first (removed)",
        "added": "Only in the second (added)",
        "settings": "Settings that differ",
    }
    part = st.segmented_control(
        "Part",
        list(labels),
        default=next((name for name in labels if getattr(found, name)), "same"),
        format_func=lambda name: f"{labels[name]} **{len(getattr(found, name)):,}**",
        required=True,
        label_visibility="collapsed",
        **page.kept("vocabulary-part", among=labels, scope=(a.spec, b.spec)),
    )
    if part == "settings":
        listing.sheet([("", a.spec, b.spec), *((name, *values) for name, values in found.settings.items())])
        return
    owner, ids, extra = b if part == "added" else a, getattr(found, part), None
    if part == "renumbered":
        ids, extra = [old for old, _ in ids], {"Id in the second": [new for _, new in ids]}
    listing.show(owner, listing.table_of(owner.tokenizer).places_of(ids), key="pair", extra=extra)
