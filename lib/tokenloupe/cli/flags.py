"""Flags, made from the library's records of options.

def run(specs: Specs, inputs: GivenInputs, options: CountOptions) -> None: ...
"""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.core.options import Field, Options, fields_of
from tokenloupe.documents.options import ReadOptions

_INPUT_HELP = "Files, folders, globs, zip and tar archives, URLs, or - for standard input."
_METAVARS = {int: "N", float: "NUMBER", str: "NAME"}


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Each parameter that is a record, or the inputs, becomes its flags. The command gets it whole."""
    own = inspect.signature(command).parameters
    parameters: list[inspect.Parameter] = []
    for each in own.values():
        if _is_record(each.annotation):
            parameters += map(_flag, fields_of(each.annotation).values())
        elif each.annotation is not GivenInputs:
            parameters.append(each.replace(kind=each.KEYWORD_ONLY))
    if any(each.annotation is GivenInputs for each in own.values()):
        parameters += [
            _parameter("paths", list[str] | None, typer.Argument(metavar="INPUT", help=_INPUT_HELP), None),
            _parameter("text", str | None, typer.Option("--text", help="The text itself, instead of INPUT."), None),
            *map(_flag, fields_of(ReadOptions).values()),
        ]

    @functools.wraps(command)
    def run(**given: Any) -> None:
        def record(kind: Any) -> Any:
            return kind.parse({name: given[field.option.keyword] for name, field in fields_of(kind).items()})

        def value(parameter: inspect.Parameter) -> object:
            if parameter.annotation is GivenInputs:
                return GivenInputs(given["paths"] or [], given["text"], record(ReadOptions))
            return record(parameter.annotation) if _is_record(parameter.annotation) else given[parameter.name]

        command(**{name: value(parameter) for name, parameter in own.items()})

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def flag_of(record: type[Options], name: str) -> object:
    """For the `Annotated` of a command that takes just one option of a record."""
    return _flag(fields_of(record)[name]).annotation.__metadata__[0]


def _is_record(annotation: object) -> bool:
    return annotation in Options.__subclasses__()


def _flag(field: Field) -> inspect.Parameter:
    option, default = field.option, None if field.repeats else field.default
    sentences, metavar = [option.help], option.metavar or _METAVARS.get(field.kind)
    kind: Any = field.kind
    if option.notation:
        kind, default = str, default and option.notation.spell(default)
        if field.choices:
            sentences.append(f"One of {', '.join(field.choices)}.")
    elif field.choices:
        kind, metavar = Literal[field.choices], None
    if field.repeats:
        kind = list[kind]
        sentences.append("Repeat for more.")
    if option.unset:
        sentences.append(f"Default: {option.unset}.")
    flag = typer.Option(option.flag, metavar=metavar, help=" ".join(sentences))
    return _parameter(option.keyword, kind | None if default is None else kind, flag, default)


def _parameter(name: str, kind: Any, how: object, default: object) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, how])
