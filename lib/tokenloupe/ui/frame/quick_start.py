"""Puts off work of Streamlit's that the first screen does not need. It must not import Streamlit itself."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def plotly_hidden() -> Iterator[None]:
    """Streamlit spends a third of its import on a theme for plotly, if it finds it. `charts.figure` sets that later."""
    if "plotly" in sys.modules:
        yield
        return
    sys.modules["plotly"] = None  # type: ignore[assignment]  # Python's way to make an import fail
    try:
        yield
    finally:
        del sys.modules["plotly"]
