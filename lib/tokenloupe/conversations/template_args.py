"""A template's own variables, such as `enable_thinking`."""

import json
from collections.abc import Iterable, Mapping
from typing import NoReturn

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

TemplateArgs = Mapping[str, object]
_OURS = ("messages", "tools", "add_generation_prompt")


def parse_template_args(pairs: Iterable[str]) -> dict[str, object]:
    """From NAME=VALUE, where a value is JSON or else text. The last of a name wins."""
    found: dict[str, object] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--template-arg: {quoted(pair)} has no value. Write it like enable_thinking=false.")
        check_name(name := name.strip(), "--template-arg")
        found[name] = _value_of(value)
    return found


def spell_template_args(given: TemplateArgs | None) -> tuple[str, ...]:
    """The pairs that `parse_template_args` reads back as `given`."""
    if not isinstance(given, Mapping | None):
        raise InputError('--template-arg must be a dict, such as {"enable_thinking": False}.')
    pairs = []
    for name, value in (given or {}).items():
        check_name(name, "--template-arg")
        try:
            pairs.append(f"{name}={json.dumps(value, ensure_ascii=False, allow_nan=False)}")
        except (TypeError, ValueError) as error:
            raise InputError(f"--template-arg: the value of {quoted(name)} cannot be JSON ({error}).") from None
    return tuple(pairs)


def check_name(name: object, place: str) -> None:
    """Refuses what cannot be a template's variable, and those that hold the conversation itself."""
    if not (isinstance(name, str) and name.isidentifier()):
        raise InputError(f"{place}: {quoted(str(name))} is not a variable's name, such as enable_thinking.")
    if name in _OURS:
        raise InputError(f"{place}: {quoted(name)} is set from the conversation. Leave it out.")


def _value_of(text: str) -> object:
    def refuse(constant: str) -> NoReturn:  # Python's parser takes NaN, which JSON lacks
        raise ValueError(constant)

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError):
        return text
