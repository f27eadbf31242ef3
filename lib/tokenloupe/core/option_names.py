"""The library's messages name an option by its flag. Python and the pages put their own name for it in that place."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tokenloupe.core.errors import InputError
from tokenloupe.core.options import Field, Options, fields_of

# What stands in quotes is the user's own text, or a whole command.
_QUOTED = r"""(?<!\w)(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|`[^`]*`)(?!\w)"""
_NAME = r"[a-z]+\d+[a-z]*\b"  # such as o200k, which is a value and no word of the sentence
_NEXT = rf"(?P<next>{_NAME}|[a-z][a-z-]*\b|\d+(?:[.,]\d+)*)"
_FLAG = rf"(?<![^\s(])(?P<flag>--[a-z][a-z-]*)(?![\w/-]| ?[\w-]*\.[a-z])(?: {_NEXT})?"
_MENTION = re.compile(f"{_QUOTED}|{_FLAG}")
_AS_SUBJECT = ""  # in place of a value, where the sentence goes on to give it
_SAYS_ITS_VALUE = ("is", "cannot", "must")


def with_keywords(message: str) -> str:
    """`Try --per line, or --no-eos.` becomes `Try per="line", or add_eos=False.`"""

    def spell(field: Field, value: str | bool | None) -> str:
        if value is None or value == _AS_SUBJECT:
            return field.option.keyword + ("=" if value is None else "")
        is_text = field.choices or field.kind is str
        return f'{field.option.keyword}="{value}"' if is_text else f"{field.option.keyword}={value}"

    return _respell(message, spell)


def with_labels(message: str) -> str:
    """`Try --per line, or --no-eos.` becomes `Try “One document is a: line”, or “Add EOS: off”.`"""

    def spell(field: Field, value: str | bool | None) -> str:
        if value in (None, True, _AS_SUBJECT):
            return f"“{field.option.label}”"
        return f"“{field.option.label}: {value or 'off'}”"

    return _respell(message, spell)


@contextmanager
def keywords_in_errors() -> Iterator[None]:
    """Around what a Python caller asked for."""
    try:
        yield
    except InputError as error:
        error.args = (with_keywords(str(error)),)
        raise


def declared_flags() -> dict[str, Field]:
    """Of every record that has been imported, which includes that of any code that speaks of its options."""
    return {
        flag: field
        for record in Options.__subclasses__()
        for field in fields_of(record).values()
        for flag in field.flags
    }


def _respell(message: str, spell: Callable[[Field, str | bool | None], str]) -> str:
    if "--" not in message:
        return message
    fields = declared_flags()

    def replacement(match: re.Match[str]) -> str:
        if not (field := fields.get(match["flag"])):
            return match[0]
        following = match["next"] or ""
        is_name = field.kind is str and re.fullmatch(_NAME, following)
        if is_name or following in field.choices or (following[:1].isdigit() and field.kind in (int, float)):
            return spell(field, following)
        value: str | bool | None = match["flag"] == field.flags[0] if field.kind is bool else None
        if following in _SAYS_ITS_VALUE or message.startswith(":", match.end("flag")):
            value = _AS_SUBJECT
        return f"{spell(field, value)} {following}".rstrip()

    return _MENTION.sub(replacement, message)
