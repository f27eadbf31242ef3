"""Short runs of what `make stress` runs at length."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("script", "count"), [("fuzz.py", "40"), ("kills.py", "1")])
def test_a_short_run(script, count):
    done = subprocess.run([sys.executable, Path(__file__).with_name(script), count], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
