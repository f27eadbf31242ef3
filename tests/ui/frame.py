"""Runs one page in the app's frame, with no server and no browser."""

from streamlit.testing.v1 import AppTest


def page_test(name):
    def script(name):
        import streamlit as st

        from tokenloupe.ui.frame import shell
        from tokenloupe.workspace.paths import APP_FOLDER

        shell.run([st.Page(APP_FOLDER / "pages" / f"{name}.py")])

    return AppTest.from_function(script, args=(name,), default_timeout=120)
