"""What a new session starts from, by its address."""

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts import autosave, saved
from tokenloupe.workspace import paths
from tokenloupe.workspace.links import unpack_link
from tokenloupe.workspace.work import Shelf, Values, WorkStore

_MOST_TRIED = 5


def keeping() -> saved.Keeping:
    """This tab's saved entries."""
    if known := saved.current():
        return known
    autosave.save_all()  # the session that this one follows may have changed a moment ago
    values, follows = _start()
    st.session_state.keeping = new = saved.Keeping(autosave.TabWork(values, _title, follows))
    return new


def _start() -> tuple[Values, str]:
    """The values, and the name of the tab that they are from, if any."""
    asked, store = st.query_params, WorkStore(paths.workspace())
    spelled: Values = {}
    if specs := [spec for spec in asked.get_all("t") if spec]:
        spelled["specs"] = specs
    if "text" in asked:
        spelled["shared_text"] = {"text": asked["text"]}
    try:
        if "view" in asked:
            return unpack_link(asked["view"]) | spelled, ""
        if "link" in asked:
            return _read(store, "links", asked["link"]) | spelled, ""
        if "tab" in asked:
            return _read(store, "tabs", asked["tab"]) | spelled, asked["tab"]
    except InputError as error:
        saved.note(f"{error} The page opens without it.")
    return (spelled, "") if spelled or "new" in asked else _last_work(store)


def _last_work(store: WorkStore) -> tuple[Values, str]:
    for number, (name, _) in enumerate(store.tabs()[:_MOST_TRIED]):
        try:
            return _read(store, "tabs", name), name
        except InputError as error:
            if number == 0 and name != st.query_params.get("tab"):
                saved.note(f"{error} The page opens without it.")
    return {}, ""


def _read(store: WorkStore, shelf: Shelf, name: str) -> Values:
    values, lost = store.read(shelf, name)
    for key in lost:
        saved.dropped(key, "Its file in the workspace is missing or damaged.")
    return values


def _title(values: Values) -> str:
    """The start of the text, and the tokenizers. Neither may have been checked yet."""
    text, specs = values.get("shared_text"), values.get("specs")
    start = str(text.get("file_name") or text.get("text")) if isinstance(text, dict) else ""
    names = ", ".join(map(str, specs)) if isinstance(specs, list) else ""
    return " · ".join(filter(None, [" ".join(start[:48].split()), names[:60]]))
