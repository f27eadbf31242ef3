"""Short runs of what `make stress` runs at length."""

import subprocess
import sys
from pathlib import Path

import pytest

from sweeps import slow_except


@pytest.mark.parametrize("command", slow_except(["fuzz.py 15", "kills.py 1 export masks train"], "fuzz.py 15"))
def test_a_short_run(command):
    script, *rest = command.split()
    done = subprocess.run([sys.executable, Path(__file__).with_name(script), *rest], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
