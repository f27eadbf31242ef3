"""Chunks as the rows that every face gives out."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from operator import attrgetter

from tokenloupe.chunking.chunker import Chunk
from tokenloupe.chunking.output.options import RowOptions
from tokenloupe.chunking.run import ChunkingRun
from tokenloupe.core.wording import quoted
from tokenloupe.documents.document import Document
from tokenloupe.documents.report import ReadReport

Row = dict[str, object]
HEADING_COLUMNS = ("context", "context_shortened", "embed_text")  # only with `with_headings`
CHUNK_COLUMNS = tuple(field.name for field in fields(Chunk) if field.name not in HEADING_COLUMNS)
FIELDS = "fields"  # the column of kept fields. The rows of one document share one dict

_NAMES_SHOWN = 30


class ChunkRows:
    """The rows of one run. Read its documents with the `kept` fields."""

    def __init__(self, run: ChunkingRun, options: RowOptions, *, with_headings: bool) -> None:
        self.run = run
        self.kept = tuple(dict.fromkeys(options.keep_field))
        self.chunk_columns = CHUNK_COLUMNS + HEADING_COLUMNS if with_headings else CHUNK_COLUMNS
        self.columns = (*self.chunk_columns, FIELDS) if self.kept else self.chunk_columns
        self._never_found = list(self.kept)

    def of(self, documents: Iterable[Document]) -> Iterator[Row]:
        """A row for each chunk of these documents."""
        values_of = attrgetter(*self.chunk_columns)
        for document in documents:
            kept = {name: document.fields.get(name) for name in self.kept}
            if self._never_found:
                self._never_found = [name for name in self._never_found if kept[name] is None]
            for chunk in self.run.chunks([document]):
                row: Row = dict(zip(self.chunk_columns, values_of(chunk), strict=True))
                if kept:
                    row[FIELDS] = kept
                yield row

    def warnings(self, report: ReadReport) -> list[str]:
        """Once all rows are out. `report` is the reader's."""
        if not self._never_found or not self.run.given:
            return self.run.warnings
        names = list(report.field_names)
        shown = ", ".join(map(quoted, names[:_NAMES_SHOWN])) + (" …" if len(names) > _NAMES_SHOWN else "")
        advice = f"The first records have {shown}." if names else "Only records, such as JSON or a table, have fields."
        missing = " or ".join(map(quoted, self._never_found))
        return [*self.run.warnings, f"--keep-field: no record has a value for {missing}, so it is null. {advice}"]
