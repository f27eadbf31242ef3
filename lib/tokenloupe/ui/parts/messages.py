"""Ways to show users' own words as they are. Streamlit's messages and labels would read them as Markdown."""

import html
import re
import shlex
from collections.abc import Mapping, Sequence

import msgspec
import streamlit as st

from tokenloupe.ui.parts.streamlit_internals import Container


def escaped(text: str) -> str:
    """For `st.html`, which would also trim the indentation of real lines."""
    return html.escape(text).replace("\n", "&#10;")


def literal(text: str) -> str:
    """For a label that has to be Markdown: a code span, the one place where nothing is rewritten."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {' '.join(text.splitlines())} {fence}"


def error(text: str) -> None:
    st.html(f'<div class="loupe-message loupe-error" role="alert">{escaped(text)}</div>')


def warning(text: str) -> None:
    st.html(f'<div class="loupe-message loupe-warning" role="status">{escaped(text)}</div>')


def success(text: str) -> None:
    st.html(f'<div class="loupe-message loupe-success" role="status">{escaped(text)}</div>')


def note(text: str) -> None:
    st.html(f'<div class="loupe-message loupe-note">{escaped(text)}</div>')


def flags(options: msgspec.Struct, renamed: Mapping[str, str]) -> list[str]:
    """The options that are not at their default, as a command takes them. `renamed` has the irregular flags."""
    words, defaults = [], type(options)()
    for name, value in msgspec.structs.asdict(options).items():
        if value != getattr(defaults, name):
            flag = renamed.get(name, f"--{name.replace('_', '-')}")
            for each in value if isinstance(value, tuple) else [value]:
                words += [flag] if isinstance(each, bool) else [flag, str(each)]
    return words


def command_line(arguments: Sequence[str], *, key: str = "command") -> Container | None:
    """The command that does what the page does, quoted for a POSIX shell. Returns its fold while that is open."""
    # Drawn only when open, as highlighting it would slow every keystroke.
    fold = st.expander("The same on the command line", key=key, on_change="rerun")
    if not fold.open:
        return None
    fold.code(shlex.join(["tokenloupe", *arguments]), language="bash", wrap_lines=True)
    return fold
