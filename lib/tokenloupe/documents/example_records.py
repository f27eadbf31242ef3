"""From records to documents that each carry one fine-tuning example, as `--chat` asks."""

from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Bad
from tokenloupe.documents.example_shapes import PLACE, Parts, Shape, listed, parts_of
from tokenloupe.documents.fields import folded
from tokenloupe.documents.source import OpenFile

_MOST_NOTED = 20  # shapes and unread fields, of one file


class ExampleFinder:
    """Takes the parts out of one file's records, and notes which shapes it met and which fields it left."""

    def __init__(self, source: OpenFile) -> None:
        self._source = source
        self._last: Shape | None = None
        options = source.options
        self._accounted_for = {folded(name) for name in ("id", options.id_field or "", *options.keep_fields)}
        self._shapes: set[str] = set()
        self._unread = self._line = self._on_line = 0

    def parts(self, record: object, line: int) -> Parts | Bad:
        self._line, self._on_line = line, (self._on_line + 1 if line == self._line else 1)
        place = f"Record {self._on_line:,} of that line. " if self._on_line > 1 else ""  # JSON without line ends
        if isinstance(record, Bad):
            return record
        try:
            parts, shape = parts_of(record, self._source.options.text_field)
        except InputError as error:
            return Bad(f"{place}{error}")
        if shape is not self._last:
            self._last = shape
            self._note(shape)
        return parts | {PLACE: place} if place else parts

    def _note(self, shape: Shape) -> None:
        if shape.name not in self._shapes:
            self._source.note(f"{'some records were ' if self._shapes else ''}read as {shape.name}.")
            self._shapes.add(shape.name)
        if self._unread < _MOST_NOTED and (new := [n for n in shape.unread if folded(n) not in self._accounted_for]):
            self._source.note(f"these fields are no part of the conversations, and were left out: {listed(new)}.")
            self._accounted_for.update(map(folded, new))
            self._unread += 1
