"""What each released version stored and answered. The folders in stored/ are never regenerated."""

import shutil
from pathlib import Path

import pytest


@pytest.fixture(params=sorted((Path(__file__).parents[1] / "stored").iterdir()), ids=lambda path: path.name)
def stored(request, workspace, monkeypatch):
    """A copy, as the workspace and the working folder."""
    monkeypatch.chdir(shutil.copytree(request.param, workspace, dirs_exist_ok=True))
    return workspace
