"""All that the app takes from outside Streamlit's documented API. Check it before raising Streamlit's version cap.

tests/ui/test_streamlit_internals.py keeps such uses to two files. For Python, it is this one.
frame/quick_start.py uses none, but counts on Streamlit importing plotly only to set its theme.

For the page's markup, frame/streamlit_internals.css holds every rule that relies on it (`data-testid`, `data-stale`,
`data-variant`). No script does. Other styles use only the documented `st-key-…` classes and `--st-…` variables.

The browser tests also find controls by `data-testid`, and tests/browser/runs.py reads Streamlit's messages.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.delta_generator import DeltaGenerator
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer
from streamlit.elements.lib.mutable_tab_container import TabContainer
from streamlit.elements.lib.streamlit_plotly_theme import configure_streamlit_plotly_theme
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
