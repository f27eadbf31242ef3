"""Ways to show users' own words as they are. Streamlit's messages and labels would read them as Markdown."""

import html
import re
import shlex
from collections.abc import Sequence

import streamlit as st

from tokenloupe.ui.parts.page_wording import for_page, without_paths
from tokenloupe.ui.parts.short_names import short
from tokenloupe.ui.parts.streamlit_internals import Container


def escaped(text: str) -> str:
    """For `st.html`, which would also trim the indentation of real lines."""
    return html.escape(text).replace("\n", "&#10;")


def literal(text: str) -> str:
    """For a label that has to be Markdown: a code span, the one place where nothing is rewritten."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {' '.join(text.splitlines())} {fence}"


def plain(text: str) -> str:
    """For a sentence that has to be Markdown: all its punctuation is escaped."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))


def error(text: str) -> None:
    """Here, and in a warning or a note, the library's words are fitted to a page by `for_page`."""
    st.html(f'<div class="loupe-message loupe-error" role="alert">{escaped(for_page(text))}</div>')


def warning(text: str) -> None:
    st.html(f'<div class="loupe-message loupe-warning" role="status">{escaped(for_page(short(text)))}</div>')


def success(text: str) -> None:
    st.html(f'<div class="loupe-message loupe-success" role="status">{escaped(without_paths(short(text)))}</div>')


def note(text: str) -> None:
    st.html(f'<div class="loupe-message loupe-note">{escaped(for_page(short(text)))}</div>')


def command_line(arguments: Sequence[str], *, key: str = "command") -> Container | None:
    """The command that does what the page does, quoted for a POSIX shell. Returns its fold while that is open."""
    # Drawn only when open, as highlighting it would slow every keystroke.
    fold = st.expander("The same on the command line", key=key, on_change="rerun")
    if not fold.open:
        return None
    fold.code(shlex.join(["tokenloupe", *arguments]), language="bash", wrap_lines=True)
    return fold
