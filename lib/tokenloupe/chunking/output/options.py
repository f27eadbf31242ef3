"""What goes with each chunk."""

from typing import Annotated

from tokenloupe.core.errors import InputError
from tokenloupe.core.options import Option, Options

_KEEP_HELP = "A field or column to copy from each record into its chunks, under `fields`. Dots reach nested fields."


class RowOptions(Options, frozen=True, kw_only=True):
    keep_field: Annotated[tuple[str, ...], Option("Keep fields", _KEEP_HELP)] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if "" in self.keep_field:
            raise InputError("--keep-field is empty. Give the name of a field.")
