"""Files to download. Each is made only when its button is clicked."""

import base64
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from string import Template

import streamlit as st

from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.vocabulary import Kind
from tokenloupe.ui.parts import assets, page
from tokenloupe.ui.viewer import view_state
from tokenloupe.ui.viewer.payload import Panel, pack
from tokenloupe.ui.viewer.token_view import WEB_FOLDER


def splits_json(panels: Sequence[Panel]) -> bytes:
    """What `tokenloupe split --json` prints."""
    return json.dumps([panel.split.to_json() for panel in panels], ensure_ascii=False).encode()


def splits_csv(panels: Sequence[Panel]) -> bytes:
    """A row for each token."""

    def rows() -> Iterator[Sequence[object]]:
        kind_names = [kind.name.lower() for kind in Kind]
        for split in (panel.split for panel in panels):
            columns = (split.ids.tolist(), split.pieces, split.starts.tolist(), split.ends.tolist())
            spellings = split.spellings
            for index, (*values, kind) in enumerate(zip(*columns, split.kinds.tolist(), strict=True)):
                yield (split.tokenizer.name, index, *values, kind_names[kind], spellings[index])

    return safe_csv(["tokenizer", "index", "id", "piece", "start", "end", "kind", "spelling"], rows())


def splits_html(panels: Sequence[Panel], state: view_state.ViewState | None = None) -> bytes:
    """The token view itself as one file. The text travels in Base64, where it cannot be taken for markup."""
    payload = pack(panels, mode="side", height="max(330px, 100vh - 170px)")
    html = Template(assets.read(WEB_FOLDER / "download.html")).substitute(
        css=assets.read(WEB_FOLDER / "view.css"),
        js=assets.joined_script(WEB_FOLDER / "download.js"),
        payload=base64.b64encode(zlib.compress(view_state.enclosed(payload.data, state or {}), 1)).decode(),
    )
    return html.encode()


def splits_menu(panels: Callable[[], Sequence[Panel]], key: str = "splits") -> None:
    """The Download menu for the view of this key. It asks for the whole panels on a click, and so gets the latest."""
    keeper = view_state.keeper(key)
    with st.popover("Download"):
        page.menu_download("JSON", "splits.json", lambda: splits_json(panels()))
        page.menu_download("CSV", "splits.csv", lambda: splits_csv(panels()))
        page.menu_download("HTML page", "splits.html", lambda: splits_html(panels(), keeper.latest))
