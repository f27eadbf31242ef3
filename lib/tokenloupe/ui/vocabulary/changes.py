"""What changes from one tokenizer to another: tokens, their ids, and settings."""

from functools import lru_cache

import streamlit as st

from tokenloupe.analysis.vocabularies.difference import difference
from tokenloupe.ui.parts import listing, messages, page
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.parts.short_names import short, shortener

_difference = lru_cache(maxsize=4)(difference)


@st.fragment
def show(chosen: list[Chosen]) -> None:
    """Draws the choice of two tokenizers, and their differences."""
    if len(chosen) < 2:
        st.info("Choose another tokenizer in the sidebar to see what changes between them.")
        return
    by_spec = {each.spec: each for each in chosen}
    left, right = st.columns(2)
    old = left.selectbox("From", list(by_spec), format_func=shortener(), **page.kept("vocabulary-from", among=by_spec))
    others = [spec for spec in by_spec if spec != old]
    new = right.selectbox("To", others, format_func=shortener(), **page.kept("vocabulary-to", among=others))
    _differences(by_spec[old], by_spec[new])
    messages.command_line(["vocab", "-t", old, "-t", new, "--diff"])


def _differences(old: Chosen, new: Chosen) -> None:
    with st.spinner("Comparing the two…"):
        found = _difference(old.tokenizer, new.tokenizer)
    parts = {
        "renumbered": ("Renumbered", f"In both, with another id in {new.spec} than in {old.spec}."),
        "same": ("Same id", f"In both {old.spec} and {new.spec}, with the same id."),
        "removed": ("Removed", f"In {old.spec}, and not in {new.spec}."),
        "added": ("Added", f"In {new.spec}, and not in {old.spec}."),
        "settings": ("Settings that differ", ""),
    }
    part = st.segmented_control(
        "Part",
        list(parts),
        default=next((name for name in parts if getattr(found, name)), "same"),
        format_func=lambda name: f"{parts[name][0]} **{len(getattr(found, name)):,}**",
        required=True,
        label_visibility="collapsed",
        **page.kept("vocabulary-part", among=parts, scope=(old.spec, new.spec)),
    )
    if part == "settings":
        listing.sheet(
            [("", short(old.spec), short(new.spec)), *((name, *values) for name, values in found.settings.items())]
        )
        return
    messages.note(f"{parts[part][1]} Special tokens are included.")
    owner, ids, extra = new if part == "added" else old, getattr(found, part), None
    if part == "renumbered":
        ids, extra = [before for before, _ in ids], {f"Id in {short(new.spec)}": [after for _, after in ids]}
    listing.show(owner, listing.table_of(owner.tokenizer).places_of(ids), key="pair", extra=extra)
