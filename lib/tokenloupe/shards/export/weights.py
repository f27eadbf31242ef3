"""Which files each --weight is for."""

from collections.abc import Sequence

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.documents.inputs import InputFile
from tokenloupe.shards.export.options import ExportOptions

_NAMES_SAID = 5


def shares_of(options: ExportOptions) -> list[float]:
    """The weights, scaled to a sum of 1."""
    scaled = [weight / max(options.weights) for weight in options.weights]  # the sum of huge ones would overflow
    return [weight / sum(scaled) for weight in scaled]


def by_input(files: Sequence[InputFile]) -> list[list[InputFile]]:
    """The files of each input, in the order in which the inputs were given."""
    found: dict[int, list[InputFile]] = {}
    for file in files:
        found.setdefault(file.input_number, []).append(file)
    return [found[number] for number in sorted(found)]


def files_by_input(files: Sequence[InputFile], options: ExportOptions) -> list[list[InputFile]]:
    """The same, if there is one for each weight."""
    inputs = by_input(files)
    if len(inputs) != len(options.weights):
        raise InputError(
            f"There must be one --weight for each input, but {counted(len(options.weights), 'weight')} came with "
            f"{counted(len(inputs), 'input')}: {some_of([input_name(each) for each in inputs])}. "
            "A folder is one input, and so is a glob in quotes."
        )
    return inputs


def input_name(files: Sequence[InputFile]) -> str:
    """As the user gave it."""
    return files[0].input_name or files[0].name


def some_of(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMES_SAID:,} more" if len(names) > _NAMES_SAID else ""
    return ", ".join(names[:_NAMES_SAID]) + more
