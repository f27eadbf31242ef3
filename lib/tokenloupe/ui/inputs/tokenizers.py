"""The tokenizers that the user has chosen: the sidebar's picker, and what pages read from it."""

import logging
from concurrent.futures import wait

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.loading import catalog
from tokenloupe.loading.spec import saved_names
from tokenloupe.ui.inputs import loading, saved_tokenizers, tokenizer_notices, tokenizer_upload
from tokenloupe.ui.parts import messages, saved
from tokenloupe.ui.parts.palette import COLOURS, MOST, Chosen
from tokenloupe.ui.parts.short_names import relabel_choices, short


def chosen() -> list[Chosen]:
    """Those that loaded, in the user's order."""
    return list(st.session_state.chosen_tokenizers)


def specs() -> list[str]:
    """The SPEC of each chosen tokenizer that loaded."""
    return [each.spec for each in chosen()]


def arguments() -> list[str]:
    """The choice, as a command takes it."""
    return [word for spec in specs() for word in ("-t", spec)]


def untouched() -> bool:
    """Whether these are still the tokenizers that the app starts with."""
    return bool(st.session_state.specs == st.session_state.get("starting_specs"))


def add(spec: str) -> None:
    """Choose one more. If there is no room, the user is asked which it replaces. Call it from a widget's callback."""
    state = st.session_state
    others = [other for other in state.specs if other != spec]
    if len(others) < MOST:
        _choose([*others, spec])
    else:
        state.waiting_specs = list(dict.fromkeys([*state.get("waiting_specs", []), spec]))


def _choose(specs: list[str]) -> None:
    st.session_state.specs = specs
    _clear_note()


def _remove(spec: str) -> None:
    _choose([other for other in st.session_state.specs if other != spec])


def picker() -> None:
    """Draw the sidebar, and load what is chosen there."""
    state = st.session_state
    _restore()
    _follow_renames()
    loads = {spec: loading.start(spec) for spec in state.specs}
    st.sidebar.multiselect(
        "Tokenizers",
        list(dict.fromkeys([*catalog.entries(), *saved_names(), *state.specs])),
        key="specs",
        persist_state="session",
        max_selections=MOST,
        accept_new_options=True,
        select_all=False,
        wrap=True,
        placeholder="Name, Hub id or path",
        help="Pick up to 8, or type an OpenAI model (`gpt-4o`), a Hub id (`owner/name`) or a path.",
        on_change=_clear_note,
    )
    relabel_choices()
    _wait_for(loads)
    state.colours = colours_for(state.specs, state.colours)
    saved.changed("specs", "colours")
    with st.sidebar:
        with st.container(gap="xsmall"):
            state.chosen_tokenizers = [each for spec in loads if (each := _report(spec, loads[spec]))]
            if state.starting_note:
                messages.note(state.starting_note)
        _catalog()
        tokenizer_upload.form(on_saved=add)
        saved_tokenizers.listing(on_deleted=_remove)
    tokenizer_notices.show(loads, choose=_choose)


def _follow_renames() -> None:
    """A renamed tokenizer keeps its place and its colour, in every tab and from any old link."""
    state = st.session_state
    now = {spec: saved_tokenizers.current_spec(spec) for spec in state.specs}
    if renamed := [f"{old} is now called {new}." for old, new in now.items() if old != new]:
        state.colours = {now.get(spec, spec): colour for spec, colour in state.colours.items()}
        _choose(list(dict.fromkeys(now.values())))
        state.starting_note = " ".join(renamed)


def _restore() -> None:
    state = st.session_state
    saved.keep("specs", list[str], restore=_at_most)
    if "specs" not in state:
        state.specs, state.starting_note = catalog.starting_tokenizers()
        state.starting_specs = list(state.specs)
    state.setdefault("starting_note", None)
    saved.keep("starting_specs", list[str])
    saved.entry("colours", dict[str, str], dict, restore=_known_colours)
    saved.needs_server("a tokenizer that is kept here", lambda: any(map(_is_local, state.specs)))


def _at_most(specs: list[str]) -> list[str]:
    specs = list(dict.fromkeys(filter(None, specs)))
    if len(specs) > MOST:
        saved.note(f"The link names {len(specs)} tokenizers; these are the first {MOST}.")
    return specs[:MOST]


def _known_colours(colours: dict[str, str]) -> dict[str, str]:
    """A colour goes into HTML, so a link may not bring its own."""
    owners = {colour: spec for spec, colour in colours.items() if colour in COLOURS}
    return {spec: colour for colour, spec in owners.items()}


def _is_local(spec: str) -> bool:
    return bool(loading.start(spec).stamp)


def colours_for(specs: list[str], before: dict[str, str]) -> dict[str, str]:
    """A tokenizer keeps its colour for as long as it is chosen."""
    free = (colour for colour in COLOURS if colour not in {before.get(spec) for spec in specs})
    return {spec: before.get(spec) or next(free) for spec in specs}


def _clear_note() -> None:
    st.session_state.starting_note = None


def _wait_for(loads: dict[str, loading.Loading]) -> None:
    place = st.empty()  # where the page will be, which is blank until then
    while waiting := wait([load.future for load in loads.values()], timeout=0.2).not_done:
        with place.container():
            for spec, load in loads.items():
                if load.future in waiting:
                    fetched = f": {load.done / 1e6:.1f} MB" if load.done else "…"
                    share = min(1.0, load.done / load.total) if load.total else 0.0
                    st.progress(share, f"Loading {messages.literal(spec)}{fetched}")
    place.empty()


def _report(spec: str, load: loading.Loading) -> Chosen | None:
    if error := load.future.exception():
        if not isinstance(error, InputError):
            logging.getLogger(__name__).error("Loading %r failed", spec, exc_info=error)
        _legend(spec, "#f0383f", ["⚠ not loaded"])
        return None
    tokenizer, colour = load.future.result(), st.session_state.colours[spec]
    entry = catalog.entries().get(spec)
    lines = [entry.title] if entry else []
    lines += [f"{tokenizer.algorithm} on {tokenizer.engine}", f"{len(tokenizer.vocabulary):,} tokens"]
    lines += [f"⚠ {warning}" for warning in tokenizer.warnings]
    _legend(spec, colour, lines)
    return Chosen(spec, tokenizer, colour)


def _legend(spec: str, colour: str, lines: list[str]) -> None:
    small = "".join(f"<small>{messages.escaped(line)}</small>" for line in lines)
    name = f'<b title="{messages.escaped(spec)}">{messages.escaped(short(spec))}</b>'
    st.html(f'<div class="loupe-legend" style="border-color: {colour}">{name}{small}</div>')


def _catalog() -> None:
    fold = st.expander("Browse the catalog", key="catalog", on_change="rerun")
    if not fold.open:
        return
    with fold, st.container(gap=None):
        for name, entry in catalog.entries().items():
            where = "on disk" if entry.on_disk() else "gated: needs HF_TOKEN" if entry.gated else "to download"
            st.button(f"**{name}**", icon=":material/add:", on_click=add, args=(name,), type="tertiary")
            messages.note(f"{entry.title} · {where}")
