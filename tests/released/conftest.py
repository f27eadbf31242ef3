"""What each released version stored and answered. The folders in stored/ are never regenerated."""

import shutil
from pathlib import Path

import pytest

RELEASES = Path(__file__).parents[1] / "stored"


@pytest.fixture
def open_release(workspace, monkeypatch):
    """Makes a copy of a release's folder the workspace and the working folder."""

    def opened(name):
        monkeypatch.chdir(shutil.copytree(RELEASES / name, workspace, dirs_exist_ok=True))
        return workspace

    return opened


@pytest.fixture(params=sorted(path.name for path in RELEASES.iterdir()))
def any_release(request, open_release):
    return open_release(request.param)
