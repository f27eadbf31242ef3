"""Work that is put off for a quicker start is still done, once it is needed."""

import subprocess
import sys

import pytest

CHART = """
from tokenloupe.ui.parts import charts
print(charts.figure().to_json())
"""
START = """
import sys
from tokenloupe.ui.frame.quick_start import plotly_hidden
with plotly_hidden():
    import tokenloupe.ui.frame.server
assert not any(name.startswith("plotly") for name in sys.modules)
"""


@pytest.mark.slow
def test_a_chart_has_the_same_theme_after_a_quick_start():
    quick, usual = (subprocess.check_output([sys.executable, "-c", code], text=True) for code in (START + CHART, CHART))
    assert quick == usual
    assert "#000001" in quick  # the first colour of Streamlit's theme
