"""Looking at a dataset's tokens, by document or by offset."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from tokenloupe.core.display import bracketed_ids
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.shards.masks.rows import Flags
from tokenloupe.shards.shard import StoredIds
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.shards.opened import Opened
from tokenloupe.ui.viewer import id_view

WANTED = "shards_turn_to"  # in the session state: the number of a document to turn to
_PAGE_TOKENS = 2_000
QUICK_ORIGINS_BYTES = 1_000_000


@st.fragment
def show(opened: Opened) -> None:
    """Draws the tokens of one document, or those from an offset."""
    dataset, ends, noun = opened.dataset, opened.ends, opened.noun
    scope = (dataset.path.name, dataset.tokens)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        ways = [noun.capitalize(), "Offset"] if ends is not None and len(ends) else ["Offset"]
        kept = page.kept("shards-browse-by", among=ways, scope=(scope, ways))
        if (wanted := st.session_state.pop(WANTED, None)) is not None:
            st.session_state[kept["key"]] = ways[0]
        way = st.segmented_control("Browse by", ways, default=ways[0], required=True, **kept)
        if ends is not None and way != "Offset":
            last = len(ends) - 1
            kept = page.kept("shards-number", 220, holds=page.between(0, last), scope=(scope, last))
            if wanted is not None:
                st.session_state[kept["key"]] = wanted
            number = st.number_input(f"{way}, 0 to {last:,}", 0, last, **kept)
            offset = int(ends[number - 1]) if number else 0
            count = int(ends[number]) - offset
            about = counted(count, "token")
            if count > id_view.MOST_TOKENS:
                about += f", the first {id_view.MOST_TOKENS:,} drawn"
        else:
            label, last = f"Offset, 0 to {dataset.tokens - 1:,}", dataset.tokens - 1
            kept = page.kept("shards-offset", 220, holds=page.between(0, last), scope=scope)
            offset = st.number_input(label, 0, last, step=_PAGE_TOKENS, **kept)
            count = min(_PAGE_TOKENS, dataset.tokens - offset)
            about = counted(count, "token")
        place = st.container(gap=None)
    if not count:
        messages.note(f"This {noun} is empty.")
        return
    try:
        ids = dataset.read(offset, min(count, id_view.MOST_TOKENS))
        trained = dataset.read_mask(offset, len(ids))
        rejected = dataset.rejected.entry(number) if dataset.rejected is not None and way != "Offset" else None
        with place:
            _whereabouts(opened, offset, about)
    except InputError as error:
        messages.error(str(error))
        return
    if rejected is None:
        stretches = _documents(opened, offset, count) if way == "Offset" else []
        _draw(opened, ids, trained, offset, stretches)
        return
    left, right = st.columns(2)
    with left:
        _draw(opened, ids, trained, offset, side="Chosen")
    with right:
        _draw(opened, rejected.ids, rejected.trained, rejected.offset, side="Rejected")


def _draw(
    opened: Opened,
    ids: StoredIds,
    trained: Flags | None,
    offset: int,
    stretches: Sequence[id_view.Stretch] = (),
    side: str = "",
) -> None:
    if side:
        st.html(f"<b>{side}</b>")
    if opened.tokenizer:
        key = "shards-rejected-view" if side == "Rejected" else "shards-view"
        id_view.show(opened.tokenizer, ids, stretches, key=key, height=360, offset=offset, trained=trained)
    else:
        messages.note("To see the text, choose the tokenizer that wrote these shards. The list has the sidebar's.")
        st.code(bracketed_ids(ids, trained), language=None, wrap_lines=True, height=360)


def _whereabouts(opened: Opened, offset: int, about: str) -> None:
    shard, own = opened.dataset.shard_at(offset)
    messages.note(f"{about}, from offset {own:,} of {opened.dataset.name_of(shard.path)}")
    if not shard.origins_path.is_file():
        messages.note("These shards do not record their sources.")
    elif shard.origins_path.stat().st_size <= QUICK_ORIGINS_BYTES or st.button("Find its source", type="tertiary"):
        try:
            with st.spinner("Reading the index…", show_time=True):
                origin = shard.origin(own)
        except InputError as error:
            messages.note(f"Its source is not known: {error}")
            return
        if origin:
            name = f" · id {origin.id}" if origin.id != f"{origin.source}:{origin.line}" else ""
            messages.note(f"Source: {opened.place_of(origin)}{name}")


def _documents(opened: Opened, offset: int, count: int) -> list[id_view.Stretch]:
    if opened.ends is None:
        return []
    first, last = opened.ends.searchsorted([offset, offset + count - 1], "right").tolist()
    ends = (opened.ends[first : last + 1] - offset).tolist()
    return [
        id_view.Stretch(start, end, str(number), f"{opened.noun.capitalize()} {number:,}")
        for number, (start, end) in enumerate(zip(np.append(0, ends).astype(int).tolist(), ends, strict=False), first)
    ]
