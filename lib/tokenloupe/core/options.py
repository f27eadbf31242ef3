"""Options, each declared once. The flag, the keyword's check, the control and the stored job all come from here.

    class ChunkOptions(Options, frozen=True, kw_only=True):
        overlap: Annotated[int, Option("Overlap", "Tokens repeated from the chunk before.", least=0)] = 0

`tokenloupe --help` imports every record of options, so their modules import nothing slow.
"""

import math
import os
import re
import reprlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Self, Union, get_args, get_origin, get_type_hints

import msgspec

from tokenloupe.core.errors import InputError

_KIND_NAMES = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "0": "\0", "\\": "\\"}


class Notation(NamedTuple):
    """How a value is typed in a terminal or on a page, where that is not the value itself."""

    parse: Callable[[Any], object]
    spell: Callable[[Any], str]


@dataclass(frozen=True)
class Option:
    """What goes in a field's `Annotated`. A field without one is internal."""

    label: str  # of its control on a page
    help: str
    _: KW_ONLY
    flag: str = ""  # where it is not the field's name. A switch may have two: --eos/--no-eos
    keyword: str = ""  # where it is not the field's name
    metavar: str = ""
    unset: str = ""  # what None means
    least: float | None = None
    most: float | None = None
    notation: Notation | None = None


@dataclass(frozen=True)
class Field:
    """An option, with what its record says of it."""

    name: str
    option: Option
    kind: type  # of one value: bool, int, float or str
    choices: tuple[str, ...]
    repeats: bool
    optional: bool
    default: Any

    @property
    def flags(self) -> list[str]:
        return self.option.flag.split("/")

    def accept(self, value: object) -> object:
        """A value from a Python call as the field's own type, such as "500MB" or NumPy's 3 for an int."""
        if value is None and (self.optional or self.repeats or self.kind is bool):
            return self.default
        if not self.repeats:
            return self._accept_one(value)
        several = value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
        return tuple(map(self._accept_one, several))

    def parse(self, typed: object) -> object:
        """The same for what a flag or a control gave."""
        notation = self.option.notation
        return self.accept(self._read(notation, typed) if notation and typed is not None else typed)

    def check(self, value: Any) -> None:
        least, most = self.option.least, self.option.most
        if self.choices and value not in self.choices:
            raise InputError(f"{self.flags[0]} cannot be {value!r}. Choose from {', '.join(self.choices)}.")
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{self.flags[0]} must be a number, not {value}.")
        if least is not None and not least <= value <= (math.inf if most is None else most):
            allowed = f"at least {least:,}" if most is None else f"from {least:,} to {most:,}"
            raise InputError(f"{self.flags[0]} is {value}; it must be {allowed}.")

    def arguments(self, value: Any) -> list[str]:
        """The words that give this value on a command line."""
        if self.kind is bool:
            return [self.flags[0] if value else self.flags[-1]]
        spell = self.option.notation.spell if self.option.notation else str
        return [
            word for each in (value if isinstance(value, tuple) else [value]) for word in (self.flags[0], spell(each))
        ]

    def _accept_one(self, value: Any) -> object:
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        elif getattr(value, "shape", None) == ():  # a NumPy scalar
            value = value.item()
        if type(value) in (int, float) and self.kind is not str:
            with suppress(ValueError, OverflowError):
                if self.kind(value) == value:
                    return self.kind(value)
        if isinstance(value, self.kind) and isinstance(value, bool) == (self.kind is bool):
            return value
        if self.option.notation and self.kind is int and isinstance(value, str):
            return self._read(self.option.notation, value)
        raise InputError(f"{self.flags[0]} is {reprlib.repr(value)}; it must be {_KIND_NAMES[self.kind]}.")

    def _read(self, notation: Notation, typed: object) -> object:
        try:
            return notation.parse(typed)
        except InputError as error:
            raise InputError(f"{self.flags[0]}: {error}") from None


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """A record of options. Each value is checked as the record is made."""

    def __post_init__(self) -> None:
        for field in fields_of(type(self)).values():
            if (value := getattr(self, field.name)) is not None:
                for each in value if field.repeats else [value]:
                    field.check(each)

    @classmethod
    def of(cls, **given: object) -> Self:
        """From the arguments of a Python call, which may be of any type."""
        fields = fields_of(cls)
        return cls(**{name: fields[name].accept(value) if name in fields else value for name, value in given.items()})

    @classmethod
    def parse(cls, typed: Mapping[str, object]) -> Self:
        """From the values of flags or controls."""
        fields = fields_of(cls)
        return cls(**{name: fields[name].parse(value) for name, value in typed.items()})

    def arguments(self) -> list[str]:
        """The options that are not at their default, as a command takes them."""
        changed = [field for field in fields_of(type(self)).values() if getattr(self, field.name) != field.default]
        return [word for field in changed for word in field.arguments(getattr(self, field.name))]


@cache
def fields_of(record: type[Options]) -> dict[str, Field]:
    """The record's declared options, by field name."""
    hints = get_type_hints(record, include_extras=True)
    defaults = zip(record.__struct_fields__, record.__struct_defaults__, strict=True)
    return {
        name: _field(name, hints[name], default) for name, default in defaults if get_origin(hints[name]) is Annotated
    }


def _field(name: str, hint: Any, default: object) -> Field:
    kind, option = get_args(hint)
    if optional := get_origin(kind) in (Union, UnionType):
        *_, kind = [each for each in get_args(kind) if each is not NoneType]  # of `str | tuple[str, ...]`, the tuple
    if repeats := get_origin(kind) is tuple:
        kind = get_args(kind)[0]
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    option = replace(option, flag=option.flag or f"--{name.replace('_', '-')}", keyword=option.keyword or name)
    return Field(name, option, str if choices else kind, choices, repeats, optional, default)


def _parse_size(typed: str) -> int:
    from tokenloupe.core.sizes import parse_size

    return parse_size(typed)


SIZE = Notation(_parse_size, lambda size: str(size) if size % 10**6 else f"{size // 10**6}MB")
ESCAPED = Notation(
    lambda typed: re.sub(r"\\([nrtf0\\])", lambda match: _ESCAPES[match[1]], typed),
    lambda text: text.translate({ord(character): f"\\{letter}" for letter, character in _ESCAPES.items()}),
)
ANY_CASE = Notation(str.lower, str)

ParseSpecial = Annotated[bool, Option("Parse special", "Turn text such as <|endoftext|> into its control id.")]
AddSpecial = Annotated[bool, Option("Add special", "Add the model's own BOS, EOS, [CLS] or [SEP].")]


class EncodeOptions(Options, frozen=True, kw_only=True):
    """The two switches of `Tokenizer.encode`."""

    parse_special: ParseSpecial = False
    add_special: AddSpecial = False
