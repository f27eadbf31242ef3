"""Controls, made from the library's records of options.

form = Form(ExportOptions, "export")
form.ask("seed")
options = form.options()
"""

import re
from collections.abc import Sequence
from typing import Annotated, Any, Generic, TypeVar

import msgspec
import streamlit as st

from tokenloupe.core.options import EncodeOptions, Field, Options, fields_of
from tokenloupe.ui.parts import page

_Record = TypeVar("_Record", bound=Options)
_LARGEST = 2**53 - 1  # a browser's largest whole number


class Form(Generic[_Record]):
    """Draws the controls that a page asks for, wherever it stands, and gathers their values."""

    def __init__(self, record: type[_Record], prefix: str) -> None:
        self._record, self._prefix = record, prefix
        self.values: dict[str, Any] = {}

    def ask(
        self,
        name: str,
        *,
        among: Sequence[str] = (),
        start: object = None,
        off: bool = False,
        key: str = "",
        scope: object = None,
        **look: Any,
    ) -> Any:
        """Draw one option's control, and give its value. One that is `off` gives the default.

        `among` narrows the choices, `start` is the value at first, and `look` goes to the widget.
        The control is kept, by `page.kept`, which takes `key` and `scope`.
        """
        field = fields_of(self._record)[name]
        choices, start = among or field.choices, field.default if start is None else start
        is_open = look.get("accept_new_options")
        holds = _holds(field, bool(choices or is_open), start)
        look = {
            "label": field.option.label,
            "help": help_of(self._record, name),
            "disabled": off,
            **page.kept(
                key or f"{self._prefix}-{name}", holds=holds, among=None if is_open else choices or None, scope=scope
            ),
            **look,
        }
        value = _draw(field, choices, start, look)
        if off or value in ("", None):
            return field.default
        self.values[name] = value
        return value

    def options(self, **more: object) -> _Record:
        """Raises InputError for a value that cannot be used, so call it once every control is drawn."""
        return self._record.parse(self.values | more)


def special_switches(prefix: str) -> tuple[bool, bool]:
    """Draws Parse special and Add special, and gives their values."""

    def switch(label: str, name: str) -> bool:
        return st.toggle(label, help=help_of(EncodeOptions, name), **page.kept(f"{prefix}-{name}", holds=bool))

    return switch("Parse special", "parse_special"), switch("Add special", "add_special")


def help_of(record: type[Options], name: str) -> str:
    """An option's help, escaped, since a tooltip is Markdown."""
    return re.sub(r"[\\`*_<>\[\]|$]", r"\\\g<0>", fields_of(record)[name].option.help)


def _holds(field: Field, has_choices: bool, start: object) -> object:
    """The values that `_draw`'s control can take."""
    if field.kind is bool:
        return bool
    if has_choices and field.repeats:
        return list[str]
    holds: Any = str
    if not (has_choices or field.kind is str or field.option.notation):
        least, most = _limits(field)
        holds = Annotated[field.kind, msgspec.Meta(ge=least, le=most)]
    return holds | None if start is None else holds


def _limits(field: Field) -> tuple[float, float]:
    return field.kind(field.option.least or 0), field.kind(field.option.most or _LARGEST)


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
    least, most = _limits(field)
    if field.kind is float:
        look.setdefault("format", "%g")
    return st.number_input(min_value=least, max_value=most, value=start, **look)
