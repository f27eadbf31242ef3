"""Every `python` and `sh` example in the manual runs, and every link in it leads somewhere."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tokenloupe
from tokenloupe.cli import application
from tokenloupe.workspace.paths import APP_FOLDER

PAGES = [APP_FOLDER / "README.md", *sorted((APP_FOLDER / "docs").glob("*.md"))]
SLOW_PAGES = ("adapting", "agreement", "comparing", "python")


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def with_speed(page):
    return pytest.param(page, marks=pytest.mark.slow) if page.stem in SLOW_PAGES else page


@pytest.mark.parametrize("page", [with_speed(page) for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    for folder in ("sample_data", "docs"):
        shutil.copytree(APP_FOLDER / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {"__name__": "example"}
    for language, code in examples(page):
        lines = code.replace("\\\n", " ").splitlines()
        if language == "python":
            exec(code, names)
        elif all(line.startswith("tokenloupe ") and not re.search(r"[*|>$#]", line) for line in lines):
            for line in lines:  # in this process, which saves a second on each
                done = cli(*shlex.split(line)[1:])
                assert done.status == 0, (line, done.err)
        else:
            subprocess.run(["bash", "-ec", code], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_to_headings(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.MULTILINE)
        return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", page.read_text())
    assert [(target, anchor) for target, anchor in links if anchor not in anchors(target)] == []


def test_help_lists_the_commands_in_the_order_of_the_reference():
    table = (APP_FOLDER / "docs/reference.md").read_text().partition("| Exit status")[0]
    names = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| ([^|]*)", table, re.MULTILINE)))
    assert names == [each.name for each in application().registered_commands]


def test_the_manual_names_every_page_command_and_public_name():
    readme, reference = PAGES[0].read_text(), (APP_FOLDER / "docs/reference.md").read_text()
    assert all(f"docs/{page.name}" in readme for page in PAGES[1:])
    assert all(
        f"`{name}" in reference
        for name in [*tokenloupe.__all__, *(each.name for each in application().registered_commands)]
    )
    assert all(getattr(tokenloupe, name).__doc__ for name in tokenloupe.__all__)
