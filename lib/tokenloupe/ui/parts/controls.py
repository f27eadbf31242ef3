"""Controls, made from the library's records of options.

form = Form(ExportOptions, "export")
form.ask("seed")
options = form.options()
"""

import re
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

import streamlit as st

from tokenloupe.core.options import Field, Options, fields_of
from tokenloupe.ui.parts import page

_Record = TypeVar("_Record", bound=Options)
_LARGEST = 2**53 - 1  # a browser's largest whole number


class Form(Generic[_Record]):
    """Draws the controls that a page asks for, wherever it stands, and gathers their values."""

    def __init__(self, record: type[_Record], prefix: str) -> None:
        self._record, self._prefix = record, prefix
        self.values: dict[str, Any] = {}

    def ask(self, name: str, *, among: Sequence[str] = (), start: object = None, off: bool = False, **look: Any) -> Any:
        """Draw one option's control, and give its value. One that is `off` gives the default.

        `among` narrows the choices, `start` is the value at first, and `look` goes to the widget.
        """
        field = fields_of(self._record)[name]
        look = {
            "label": field.option.label,
            "help": help_of(self._record, name),
            "disabled": off,
            **page.kept(f"{self._prefix}-{name}"),
            **look,
        }
        value = _draw(field, among or field.choices, field.default if start is None else start, look)
        if off or value in ("", None):
            return field.default
        self.values[name] = value
        return value

    def options(self, **more: object) -> _Record:
        """Raises InputError for a value that cannot be used, so call it once every control is drawn."""
        return self._record.parse(self.values | more)


def help_of(record: type[Options], name: str) -> str:
    """An option's help, escaped, since a tooltip is Markdown."""
    return re.sub(r"[\\`*_<>\[\]|$]", r"\\\g<0>", fields_of(record)[name].option.help)


def _draw(field: Field, choices: Sequence[str], start: Any, look: dict[str, Any]) -> Any:
    option = field.option
    if field.kind is bool:
        return st.checkbox(value=start, **look)
    look.setdefault("placeholder", option.unset)
    if choices and field.repeats:
        return st.multiselect(options=choices, default=start, select_all=False, **look)
    if choices or look.get("accept_new_options"):
        return st.selectbox(options=choices, index=choices.index(start) if start in choices else None, **look)
    if field.kind is str or option.notation:
        return st.text_input(value=option.notation.spell(start) if option.notation and start else start or "", **look)
    least, most = field.kind(option.least or 0), field.kind(option.most or _LARGEST)
    if field.kind is float:
        look.setdefault("format", "%g")
    return st.number_input(min_value=least, max_value=most, value=start, **look)
