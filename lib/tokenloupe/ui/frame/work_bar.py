"""The top of the sidebar: Copy link, and the way to a fresh start or to earlier work."""

import secrets
import time
from itertools import islice
from pathlib import Path
from urllib.parse import quote

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts import assets, autosave, messages, saved
from tokenloupe.workspace.links import pack_link

_MOST_LISTED = 12
_component = st.components.v2.component(
    "tokenloupe_copy_link",
    html='<button>Copy link</button><div class="answer" hidden>'
    '<input readonly aria-label="Link to this view"><div role="status"></div></div>',
    js=assets.read(Path(__file__).with_name("copy_link.js")),
    css=assets.read(Path(__file__).with_name("copy_link.css")),
)


def draw(keeping: saved.Keeping) -> None:
    with st.sidebar, st.container(key="work-bar", gap=None):
        _copy_link(keeping)
        _start_afresh(keeping)
    if keeping.work.problem:
        messages.warning(keeping.work.problem)


def link_to(keeping: saved.Keeping) -> tuple[str, str]:
    """The query of a link to what is on screen, and where that link works."""
    keeping.take_in_all()
    values = {key: value for key, value in keeping.work.values().items() if key in keeping.on_screen}
    values |= keeping.in_links
    local = [what for what, applies in keeping.needs_server.items() if applies()]
    if not local and (packed := pack_link(values)):
        return f"view={packed}", "It holds the whole view, as it is now."
    try:
        with autosave.writing:
            name = keeping.work.store.save_link(values)
    except OSError as error:
        raise InputError(f"The link could not be saved in the workspace: {error.strerror}.") from None
    reason = f"uses {' and '.join(local)}" if local else "is too long for an address"
    return f"link={name}", f"It works only on this server, as the view {reason}."


# A page with a timer reruns as soon as it reaches a restarted server. Otherwise the user's first click would begin
# the new session, and the restored value would overrule that click.
@st.fragment(run_every=24 * 3600)
def _copy_link(keeping: saved.Keeping) -> None:
    query = about = ""
    if st.session_state.pop("link_wanted", False):
        try:
            query, about = link_to(keeping)
        except InputError as error:
            about = str(error)
    _component(
        key="copy-link",
        # A change of page clears the address. New data on each run has the script write it again.
        data={"tab": keeping.work.name, "query": query, "about": about, "run": secrets.token_hex(4)},
        on_asked_change=lambda: st.session_state.update(link_wanted=True),
        # Streamlit's own copy of the address is what a restarted server gets. Set before the script has written the
        # address, it would add a step to the browser's history.
        on_named_change=lambda: st.query_params.from_dict({"tab": keeping.work.name}),
    )


@st.fragment
def _start_afresh(keeping: saved.Keeping) -> None:
    menu = st.popover("Start afresh", key="start-afresh", on_change="rerun", type="tertiary")
    if not menu.open:
        return
    with menu, st.container(width=380, gap="xsmall"):
        # Plain links, since only a new session is sure to hold nothing of this one.
        st.html('<a class="loupe-afresh" href="?new" target="_self">Start with the defaults</a>')
        messages.note("Nothing is deleted: the work in this tab is then listed here.")
        if earlier := _earlier(keeping):
            st.html(f'<div class="loupe-earlier"><b>Earlier work</b>{"".join(earlier)}</div>')


def _earlier(keeping: saved.Keeping) -> list[str]:
    links = []
    others = (tab for tab in keeping.work.store.titles() if tab[0] != keeping.work.name)
    for name, changed, title in islice(others, _MOST_LISTED):
        when = time.strftime("%d %b, %H:%M", time.localtime(changed))
        label = f"<span>{messages.escaped(title or 'Untitled')}</span><small>{when}</small>"
        links.append(f'<a href="?tab={quote(name)}" target="_self">{label}</a>')
    return links
