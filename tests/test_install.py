"""The wheel holds the whole app, and runs it from outside the checkout."""

import os
import subprocess
import sys
import zipfile

from tokenloupe.paths import APP_FOLDER

FIRST_SCREEN = """
import tokenloupe.paths as paths
from streamlit.testing.v1 import AppTest
app = AppTest.from_file(str(paths.APP_FOLDER / "app.py"), default_timeout=60).run()
print(paths.APP_FOLDER, len(app.exception), len(app.error), len(list(paths.SAMPLE_FOLDER.rglob("*.txt"))))
"""


def test_the_wheel_runs_the_app(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, APP_FOLDER]
    subprocess.run(build, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", FIRST_SCREEN], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    samples = len(list((APP_FOLDER / "sample_data").rglob("*.txt")))
    assert done.stdout.split() == [str(tmp_path / "site/tokenloupe/_app"), "0", "0", str(samples)], done.stderr
    assert (tmp_path / "site/tokenloupe/_app/.streamlit/config.toml").is_file()
