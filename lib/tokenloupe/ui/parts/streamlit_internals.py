"""All that the app takes from outside Streamlit's documented API. Check it before raising Streamlit's version cap.

tests/ui/test_streamlit_internals.py keeps such uses to two files. For Python, it is this one.
frame/quick_start.py uses none, but counts on Streamlit importing plotly only to set its theme.

For the page's markup, frame/streamlit_internals.css holds every rule that relies on it (`data-testid`, `data-stale`,
`data-variant`). No script does. Other styles use only the documented `st-key-…` classes and `--st-…` variables.

The browser tests also find controls by `data-testid`, and tests/browser/runs.py reads Streamlit's messages.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from weakref import WeakKeyDictionary

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.delta_generator import DeltaGenerator
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer
from streamlit.elements.lib.mutable_tab_container import TabContainer
from streamlit.elements.lib.streamlit_plotly_theme import configure_streamlit_plotly_theme
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.runtime.app_session import AppSession
from streamlit.web import cli

# What st.container, st.columns and their like return.
Container = DeltaGenerator
Fold = ExpanderContainer
Tab = TabContainer


def run_command(arguments: Sequence[str]) -> None:
    """`streamlit ARGUMENTS` in this process, until it ends or Ctrl-C stops it."""
    # The app's components are its own. Looking for others reads the metadata of every installed package.
    BidiComponentManager.discover_and_register_components = lambda *_, **__: None  # type: ignore[method-assign]
    with suppress(KeyboardInterrupt), cli.main.make_context("streamlit", list(arguments)) as context:
        cli.main.invoke(context)


@cache
def set_plotly_theme() -> None:
    """What importing Streamlit does, unless plotly was hidden from it for a quicker start."""
    configure_streamlit_plotly_theme()


@dataclass
class _Reported:
    """What a tab has told the server so far."""

    page: str = ""
    controls: dict[str, int] = field(default_factory=dict)  # a hash of each one's value


_reported: WeakKeyDictionary[AppSession, _Reported] = WeakKeyDictionary()
_request_rerun = AppSession.request_rerun


def widen_mixed_reruns() -> None:
    """Makes a fragment's rerun run the whole page, if it also brings a change to a control outside that fragment.

    The browser sends changes that come close together as one request, in the name of the first fragment among them.
    Streamlit then takes all the new values but runs only that fragment, so the rest of the page stays as it was.
    """

    def request_rerun(self: AppSession, client_state: ClientState | None) -> None:
        if client_state and _changes_beyond_its_fragment(self, client_state):
            client_state.fragment_id = ""
        _request_rerun(self, client_state)

    AppSession.request_rerun = request_rerun  # type: ignore[method-assign]


def _changes_beyond_its_fragment(session: AppSession, request: ClientState) -> bool:
    reported, beyond = _reported.setdefault(session, _Reported()), False
    for control in request.widget_states.widgets:
        value = hash(control.SerializeToString())
        if control.trigger_value or reported.controls.get(control.id) != value:
            known = session.session_state.get_widget_metadata(control.id)
            beyond |= known is not None and known.fragment_id != request.fragment_id
        reported.controls[control.id] = value
    # A late request from the page that the user has just left must not bring that page back.
    same_page = reported.page in ("", request.page_script_hash)
    reported.page = request.page_script_hash
    return beyond and same_page
