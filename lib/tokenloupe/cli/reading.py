"""What the commands that read documents share.

@reads_documents
def run(specs: Specs, reading: Reading) -> None:
    with reading.documents() as documents:
        ...
"""

import functools
import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_type_hints

from typer import Argument, Option

from tokenloupe.cli.options import Text
from tokenloupe.core.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.documents.document import Document
    from tokenloupe.documents.inputs import InputFile
    from tokenloupe.documents.options import ReadOptions
    from tokenloupe.documents.report import ReadReport

_INPUT_HELP = "Files, folders, globs, zip archives, URLs, or - for standard input."
_SEPARATOR_HELP = r"What stands between the documents of plain text, or the cells of a table. \n and \t work."


@dataclass
class Reading:
    """The shared options, as the user gave them."""

    inputs: Annotated[list[str] | None, Argument(metavar="INPUT", help=_INPUT_HELP)] = None
    text: Text = None
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="The field or column with the text. Dots reach nested fields.")
    ] = None
    id_field: Annotated[str | None, Option(metavar="NAME", help="The field or column with the id. Default: id.")] = None
    per: Annotated[Literal["file", "line", "paragraph"], Option(help="What one document is, in plain text.")] = "file"
    separator: Annotated[str | None, Option(metavar="TEXT", help=_SEPARATOR_HELP)] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Such as cp1252. Default: found out.")] = None
    skip_bad: Annotated[bool, Option("--skip-bad", help="Go on past bad records, and report them.")] = False
    input_format: Annotated[
        str | None,
        Option(metavar="NAME", help="text, jsonl, json, csv, tsv, xlsx, parquet, pdf or docx. Default: found out."),
    ] = None

    @functools.cached_property
    def files(self) -> list["InputFile"]:
        from tokenloupe.documents.inputs import find_inputs, text_input

        if self.text is not None and self.inputs:
            raise InputError("Give either INPUT or --text, not both.")
        if self.text is None and not self.inputs:
            raise InputError("Give a file, a folder, a glob, - or --text.")
        return find_inputs(self.inputs or ()) if self.text is None else [text_input(self.text)]

    def include(self, path: str) -> None:
        """Read this file too, unless it is among the inputs already."""
        from tokenloupe.documents.inputs import find_inputs

        if not any(
            file.kind == "path" and not file.archive and Path(file.location).samefile(path) for file in self.files
        ):
            self.files[:0] = find_inputs([path])

    def adopt(self, inputs: list[str], options: "ReadOptions") -> None:
        """Read as an earlier run did. Inputs given now win, since files get moved."""
        from tokenloupe.documents.inputs import find_inputs

        if not self.inputs and self.text is None:
            # A folder was recorded as its files, with any that were passed over.
            self.files = [replace(file, listed=True) for file in find_inputs(inputs)]
        for name in ("text_field", "id_field", "per", "encoding", "skip_bad"):
            setattr(self, name, getattr(options, name))
        self.separator = options.separator and options.separator.replace("\\", "\\\\")
        self.input_format = options.format

    def options(self, *keep_fields: str, conversations: bool = False) -> "ReadOptions":
        from tokenloupe.documents.options import ReadOptions

        escapes = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "0": "\0", "\\": "\\"}
        input_format: Any = self.input_format and self.input_format.lower()  # ReadOptions checks it
        return ReadOptions(
            text_field=self.text_field,
            id_field=self.id_field,
            per=self.per,
            separator=self.separator and re.sub(r"\\([nrtf0\\])", lambda match: escapes[match[1]], self.separator),
            encoding=self.encoding,
            skip_bad=self.skip_bad,
            format=input_format,
            keep_fields=keep_fields,
            conversations=conversations,
        )

    @contextmanager
    def documents(
        self, *keep_fields: str, conversations: bool = False, report: "ReadReport | None" = None
    ) -> Iterator[Iterator["Document"]]:
        """The documents, under a progress bar. Notes and skipped records are printed at the end."""
        from tokenloupe.cli.output import progress_bar, say
        from tokenloupe.documents.reader import read_inputs
        from tokenloupe.documents.report import ReadReport

        report, options = report or ReadReport(), self.options(*keep_fields, conversations=conversations)
        total = sum(file.size for file in self.files)

        def watched(show: Callable[[str, int, int], object]) -> Iterator["Document"]:
            shown = -1
            for document in read_inputs(self.files, options, report):
                if report.bytes_read != shown:
                    show("Reading", shown := report.bytes_read, total)
                yield document

        try:
            with progress_bar() as show:
                yield watched(show)
        finally:
            for note in report.notes:
                say(note)
            if report.skipped_summary:
                say(report.skipped_summary, style="yellow")

    def one_text(self, number: int | None) -> str:
        """For commands that take a single document. Without a `number`, the first."""
        from tokenloupe.cli.output import say

        with self.documents() as documents:
            chosen = next((each for place, each in enumerate(documents) if place == (number or 0)), None)
            more = number is None and next(documents, None) is not None
        if chosen is None:
            raise InputError(
                f"The input has no document {number or 0}, counting from 0. `tokenloupe count` says how many it has."
            )
        if more:
            say(
                f"The input holds several documents, and this is only the first ({chosen.source}, line {chosen.line}). "
                "--document 1 shows the next; --input-format text takes a file as it is.",
                style="yellow",
            )
        return chosen.text


def reads_documents(command: Callable[..., None]) -> Callable[..., None]:
    """Put the shared options in place of a command's `reading` parameter, and pass them to it as one object."""
    hints, keyword = get_type_hints(Reading, include_extras=True), inspect.Parameter.KEYWORD_ONLY
    shared = [
        inspect.Parameter(each.name, keyword, default=each.default, annotation=hints[each.name])
        for each in fields(Reading)
    ]
    own = [each.replace(kind=keyword) for each in inspect.signature(command).parameters.values()]
    parameters = [each for each in own if each.name != "reading"] + shared

    @functools.wraps(command)
    def run(**given: Any) -> None:
        reading = Reading(**{each.name: given.pop(each.name) for each in shared})
        command(reading=reading, **given)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
