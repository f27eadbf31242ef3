"""What the user must see about the choice of tokenizers. It stands above the page, as the sidebar may be shut."""

from collections.abc import Callable

import streamlit as st

from tokenloupe.loading.choices import MOST_SHOWN, ChoiceNeededError
from tokenloupe.ui.inputs import loading
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.palette import MOST

Choose = Callable[[list[str]], None]


def show(loads: dict[str, loading.Loading], choose: Choose) -> None:
    """Those that did not load, and one that waits for room. `choose` takes a new list of SPECs."""
    state = st.session_state
    waiting = state.waiting_specs = [spec for spec in state.get("waiting_specs", []) if spec not in loads]
    failed = {spec: error for spec, load in loads.items() if (error := load.future.exception())}
    place = st.empty()  # always there, so that the page's own elements keep their places
    if not (waiting or failed):
        return
    with place.container(key="tokenizer-notices", gap="xsmall"):
        if waiting:
            _ask_for_room(waiting[0], list(loads), choose)
        for spec, error in failed.items():
            if isinstance(error, ChoiceNeededError):
                _offer(spec, error, list(loads), choose)
                continue
            with page.toolbar(vertical_alignment="center"):
                messages.error(f"{spec} did not load. {error}")
                st.button("Try again", key=f"retry-{spec}", on_click=loading.forget, args=(spec,))
                others = [other for other in loads if other != spec]
                st.button("Leave it out", key=f"drop-{spec}", on_click=choose, args=(others,))


def _offer(spec: str, error: ChoiceNeededError, chosen: list[str], choose: Choose) -> None:
    messages.warning(f"{error.problem}. Which do you mean?")
    with page.toolbar(vertical_alignment="center"):
        for offered in error.specs[:MOST_SHOWN]:
            after = list(dict.fromkeys(offered if each == spec else each for each in chosen))
            label = messages.literal(offered.removeprefix(spec).lstrip(":/"))
            st.button(label, key=f"offer-{spec}-{offered}", on_click=choose, args=(after,))
        others = [other for other in chosen if other != spec]
        st.button("Leave it out", key=f"drop-{spec}", type="tertiary", on_click=choose, args=(others,))
    if more := error.specs[MOST_SHOWN:]:
        messages.note(f"To choose one of the other {len(more)}, type it under Tokenizers, such as {more[0]}")


def _ask_for_room(spec: str, chosen: list[str], choose: Choose) -> None:
    full = len(chosen) >= MOST
    question = f"Only {MOST} can be chosen at once. Which should it replace?" if full else "There is room for it now."
    messages.warning(f"{spec} is not chosen yet. {question}")
    with page.toolbar(vertical_alignment="center"):
        if full:
            for old in chosen:
                after = [spec if each == old else each for each in chosen]
                st.button(messages.literal(old), key=f"replace-{old}", on_click=choose, args=(after,))
        else:
            st.button("Add it", type="primary", on_click=choose, args=([*chosen, spec],))
        st.button("Keep my choice", type="tertiary", on_click=_decline, args=(spec,))


def _decline(spec: str) -> None:
    st.session_state.waiting_specs = [other for other in st.session_state.waiting_specs if other != spec]
