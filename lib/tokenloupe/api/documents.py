"""Reading documents."""

from collections.abc import Iterable, Iterator, Sequence

from tokenloupe.api.calls import READING, read_options, watched
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.progress import Progress
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import Inputs, named_inputs
from tokenloupe.documents.options import InputFormat, Per, Quoting
from tokenloupe.documents.reading import Reading


@keywords_in_errors()
def read_documents(
    *inputs: Inputs,
    texts: str | Iterable[str] | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    per: Per = READING.per,
    separator: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    input_format: InputFormat | None = None,
    no_header: bool = False,
    quoting: Quoting | None = None,
    keep_fields: Sequence[str] = (),
    progress: bool | Progress = False,
) -> Iterator[Document]:
    """Stream the documents in files, folders, globs, archives, URLs, DataFrames and records.

        for document in read_documents("corpus/*.jsonl.gz", keep_fields=["meta.language"]):
            print(document.id, document.fields["meta.language"], len(document.text))

    Bad input raises `InputError`. Guesses and skipped records are logged as warnings when reading ends.
    """
    how = read_options(text_field, id_field, per, separator, encoding, skip_bad, input_format, no_header, quoting)
    kept = [keep_fields] if isinstance(keep_fields, str) else list(keep_fields)
    reading = Reading(named_inputs(*inputs, texts=texts), how)

    def documents() -> Iterator[Document]:
        with keywords_in_errors(), watched(reading, progress):
            yield from reading.documents(*kept)

    return documents()
