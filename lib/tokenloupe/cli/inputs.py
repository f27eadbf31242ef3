"""The documents that a command was given."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tokenloupe.core.errors import InputError
from tokenloupe.documents.options import ReadOptions

if TYPE_CHECKING:
    from tokenloupe.documents.reading import Reading


@dataclass
class GivenInputs:
    paths: list[str]
    text: str | None
    options: ReadOptions

    @contextmanager
    def reading(self, *, required: bool = True) -> Iterator["Reading"]:
        """Under a progress bar. Notes and skipped records are printed at the end."""
        from tokenloupe.cli.output import progress_bar, tell
        from tokenloupe.documents.inputs import find_inputs, text_input
        from tokenloupe.documents.reading import Reading

        if self.text is not None and self.paths:
            raise InputError("Give either INPUT or --text, not both.")
        if required and self.text is None and not self.paths:
            raise InputError("Give a file, a folder, a glob, - or --text.")
        reading = Reading(find_inputs(self.paths) if self.text is None else [text_input(self.text)], self.options)
        try:
            with progress_bar() as reading.progress:
                yield reading
        finally:
            tell(reading.notes, reading.warnings)

    def one_text(self, number: int | None) -> str:
        with self.reading() as reading:
            return reading.one_text(number)
