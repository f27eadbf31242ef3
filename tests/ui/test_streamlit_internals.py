"""Streamlit's internals are used in two files only, so that a new release of it means checking just those."""

import ast
import re
from pathlib import Path
from types import ModuleType

import pytest
import streamlit as st

from tokenloupe import ui
from tokenloupe.workspace.paths import APP_FOLDER

FILES = [*Path(ui.__file__).parent.rglob("*"), *(APP_FOLDER / "pages").glob("*.py"), APP_FOLDER / "app.py"]
DOCUMENTED_MODULES = ("streamlit.column_config", "streamlit.components.v2", "streamlit.typing")
MARKUP = re.compile(r"data-(testid|stale|variant|baseweb)|\.st[A-Z]|st-emotion")


def names_taken(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Attribute) and re.fullmatch(r"st\.[\w.]+", ast.unparse(node)):
            yield ast.unparse(node).replace("st", "streamlit", 1)


def is_internal(name):
    package, *path = name.split(".")
    if package != "streamlit" or not path:
        return False
    if any(part.startswith("_") for part in path):
        return True
    if name == "streamlit.components" or name.startswith(DOCUMENTED_MODULES):
        return False
    found = getattr(st, path[0], None)
    # st.navigation is a command, and hides a package of the same name.
    return found is None or isinstance(found, ModuleType) or (path[0] == "navigation" and len(path) > 1)


def uses_internals(source):
    return any(map(is_internal, names_taken(source)))


def test_one_module_imports_internals():
    users = [path.name for path in FILES if path.suffix == ".py" and uses_internals(path.read_text("utf-8"))]
    assert users == ["streamlit_internals.py"]


def test_one_style_sheet_relies_on_the_markup():
    sources = [path for path in FILES if path.suffix in (".py", ".css", ".js", ".html")]
    users = {path.name for path in sources if MARKUP.search(path.read_text("utf-8"))}
    assert users == {"streamlit_internals.css", "streamlit_internals.py"}


@pytest.mark.parametrize(
    "source",
    [
        "import streamlit.runtime",
        "from streamlit import config",
        "from streamlit.web import cli",
        "from streamlit.navigation.page import Page",
        "st.delta_generator.DeltaGenerator",
        "st._main",
    ],
)
def test_each_way_in_is_seen(source):
    assert uses_internals(source)
