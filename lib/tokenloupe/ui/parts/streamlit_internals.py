"""All that the app takes from outside Streamlit's documented API. Check it before raising Streamlit's version cap.

tests/ui/test_streamlit_internals.py keeps such uses to two files. For Python, it is this one.

For the page's markup, frame/streamlit_internals.css holds every rule that relies on it (`data-testid`, `data-stale`,
`data-variant`). No script does. Other styles use only the documented `st-key-…` classes and `--st-…` variables.

The browser tests also find controls by `data-testid`, and tests/browser/runs.py reads Streamlit's messages.
"""

from collections.abc import Sequence
from contextlib import suppress

from streamlit.delta_generator import DeltaGenerator
from streamlit.web import cli

# What st.container, st.columns and their like return.
Container = DeltaGenerator


def run_command(arguments: Sequence[str]) -> None:
    """`streamlit ARGUMENTS` in this process, until it ends or Ctrl-C stops it."""
    with suppress(KeyboardInterrupt), cli.main.make_context("streamlit", list(arguments)) as context:
        cli.main.invoke(context)
