"""The one reader behind every page and command."""

from collections.abc import Iterable, Iterator

from tokenloupe.documents.document import Document
from tokenloupe.documents.encoding import NotTextError
from tokenloupe.documents.fields import UnclearTextFieldError
from tokenloupe.documents.formats import choice
from tokenloupe.documents.formats.names import named_format
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.report import ReadReport
from tokenloupe.documents.source import OpenFile
from tokenloupe.documents.tars import is_tar_name


def read_inputs(
    files: Iterable[InputFile], options: ReadOptions, report: ReadReport | None = None
) -> Iterator[Document]:
    """The documents of `files`, in order, as a stream."""
    report = report or ReadReport()
    unclear: UnclearTextFieldError | None = None
    any_read = False
    for file in files:
        if file.left_out:
            report.note(file.name, f"passed over, because {file.left_out}.")
            report.bytes_read += file.size
            continue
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
            nested = file.name.lower().endswith(".zip") or is_tar_name(file.name)
            cause = "it is an archive inside an archive. Unpack the outer one" if nested else "it is not text"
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
