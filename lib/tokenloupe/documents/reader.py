"""The one reader behind every page and command."""

import logging
from collections.abc import Iterable, Iterator, Sequence

from tokenloupe.documents.document import Document
from tokenloupe.documents.encoding import NotTextError
from tokenloupe.documents.fields import UnclearTextFieldError
from tokenloupe.documents.formats import choice
from tokenloupe.documents.formats.names import named_format
from tokenloupe.documents.inputs import InputFile, named_inputs
from tokenloupe.documents.options import InputFormat, Per, ReadOptions
from tokenloupe.documents.report import ReadReport
from tokenloupe.documents.source import OpenFile
from tokenloupe.workspace.paths import PathLike


def read_inputs(
    files: Iterable[InputFile], options: ReadOptions, report: ReadReport | None = None
) -> Iterator[Document]:
    """The documents of `files`, in order, as a stream."""
    report = report or ReadReport()
    unclear: UnclearTextFieldError | None = None
    any_read = False
    for file in files:
        try:
            source = OpenFile(file, options, report)
            documents = choice.read(source)
            if (first := next(documents, None)) is None:
                source.note("it holds no documents.")
            else:
                any_read = True
                yield first
                yield from documents
        except NotTextError:
            if not file.listed or named_format(file.name):
                raise
            nested = file.name.lower().endswith(".zip")
            cause = "it is a zip inside a zip. Unpack the outer one" if nested else "it is not text"
            report.note(file.name, f"passed over, because {cause}.")
        except UnclearTextFieldError as error:  # such as a manifest.json among the documents
            if not file.listed or options.text_field:
                raise
            if not options.skip_bad:
                raise UnclearTextFieldError(f"{error} --skip-bad leaves the file out.", error.candidates) from None
            unclear = unclear or error
            report.skip(f"{file.name}: the whole file, because it has no clear text field.")
        source.progress(1)
    if unclear and not any_read:
        raise unclear


def read_documents(
    *inputs: PathLike | Sequence[PathLike],
    text_field: str | None = None,
    id_field: str | None = None,
    per: Per = "file",
    separator: str | None = None,
    encoding: str | None = None,
    skip_bad: bool = False,
    input_format: InputFormat | None = None,
    keep_fields: Sequence[str] = (),
) -> Iterator[Document]:
    """Stream the documents in files, folders, globs, zip archives and URLs.

        for document in read_documents("corpus/*.jsonl.gz", keep_fields=["meta.language"]):
            print(document.id, document.fields["meta.language"], len(document.text))

    Bad input raises `InputError`. Guesses and skipped records are logged as warnings when reading ends.
    """
    options = ReadOptions(
        text_field=text_field,
        id_field=id_field,
        per=per,
        separator=separator,
        encoding=encoding,
        skip_bad=skip_bad,
        format=input_format,
        keep_fields=(keep_fields,) if isinstance(keep_fields, str) else tuple(keep_fields),
    )
    return read_logged(named_inputs(*inputs), options)


def read_logged(files: list[InputFile], options: ReadOptions) -> Iterator[Document]:
    """For library calls, where there is no report to show: its lines are logged as warnings."""
    report = ReadReport()
    try:
        yield from read_inputs(files, options, report)
    finally:
        for message in filter(None, [*report.notes, report.skipped_summary]):
            logging.getLogger("tokenloupe").warning("%s", message)
