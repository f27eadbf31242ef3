"""From records to documents that each carry one fine-tuning example, as `--chat` asks."""

from tokenloupe.core.errors import InputError
from tokenloupe.documents.document import Bad
from tokenloupe.documents.example_shapes import Parts, Shape, listed, parts_of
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
        self._unread = 0

    def parts(self, record: object) -> Parts | Bad:
        if isinstance(record, Bad):
            return record
        try:
            parts, shape = parts_of(record, self._source.options.text_field)
        except InputError as error:
            return Bad(str(error))
        if shape is not self._last:
            self._last = shape
            self._note(shape)
        return parts

    def _note(self, shape: Shape) -> None:
        if shape.name not in self._shapes:
            fields = f", from {listed(field for _, field in shape.fields)}" if shape.fields else ""
            self._source.note(f"{'some records were ' if self._shapes else ''}read as {shape.name}{fields}.")
            self._shapes.add(shape.name)
        if self._unread < _MOST_NOTED and (new := [n for n in shape.unread if folded(n) not in self._accounted_for]):
            self._source.note(f"these fields are no part of the conversations, and were left out: {listed(new)}.")
            self._accounted_for.update(map(folded, new))
            self._unread += 1
