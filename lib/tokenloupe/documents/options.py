"""How to read."""

import io
from typing import Annotated, Literal

from msgspec.structs import force_setattr

from tokenloupe.core.errors import InputError
from tokenloupe.core.options import ANY_CASE, ESCAPED, Option, Options

Per = Literal["file", "line", "paragraph"]
InputFormat = Literal[
    "text", "jsonl", "json", "csv", "tsv", "xlsx", "parquet", "arrow", "pdf", "docx", "html", "rtf", "epub"
]
Quoting = Literal["csv", "none"]
TextField = str | tuple[str, ...] | None  # of several, each file uses the last that it has
_TEXT_FIELD_HELP = (
    "The field or column with the text. Dots reach nested fields. Of several, each file uses the last that it has."
)
_NO_HEADER_HELP = "A table's first row is a record too. Its columns are called 1, 2 and so on."
_QUOTING_HELP = "In CSV and TSV. With csv, double quotes enclose cells; with none, they are text and a line is a row."
_SEPARATOR_HELP = r"What stands between the documents of plain text, or the cells of a table. \n and \t work."


class ReadOptions(Options, frozen=True, kw_only=True):
    """None means that the reader finds it out."""

    text_field: Annotated[TextField, Option("Text field", _TEXT_FIELD_HELP, unset="detected")] = None
    id_field: Annotated[str | None, Option("Id field", "The field or column with the id.", unset="id")] = None
    per: Annotated[Per, Option("One document is a", "What one document is, in plain text.")] = "file"
    separator: Annotated[str | None, Option("Separator", _SEPARATOR_HELP, metavar="TEXT", notation=ESCAPED)] = None
    encoding: Annotated[str | None, Option("Encoding", "Such as cp1252.", unset="detected")] = None
    skip_bad: Annotated[bool, Option("Skip bad records", "Go on past bad records, and report them.")] = False
    format: Annotated[
        InputFormat | None,
        Option(
            "Input format",
            "The kind of file, whatever its name.",
            flag="--input-format",
            keyword="input_format",
            unset="detected",
            notation=ANY_CASE,
        ),
    ] = None
    no_header: Annotated[bool, Option("No header row", _NO_HEADER_HELP)] = False
    quoting: Annotated[Quoting | None, Option("Quoting", _QUOTING_HELP, unset="detected", notation=ANY_CASE)] = None
    keep_fields: tuple[str, ...] = ()
    keep_blank: bool = False  # blank lines, rows and stretches between separators are documents, marked in their fields
    conversations: bool = False  # records of `messages` are documents too, with `messages` and `tools` in their fields
    chat: bool = False  # every record is a fine-tuning example, of any shape. Each command's --chat sets it

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.text_field, tuple):
            # One name is stored as a string, as it is in the records and fingerprints of earlier exports.
            names = tuple(dict.fromkeys(reversed(self.text_field)))[::-1]
            force_setattr(self, "text_field", names if len(names) > 1 else next(iter(names), None))
        if self.separator == "":
            raise InputError("--separator is empty. Give the text that stands between documents.")
        if self.separator and self.per != "file":
            raise InputError(f"--separator and --per {self.per} both say where documents end. Give only one.")
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)  # unlike codecs.lookup, it refuses `zip` and `hex`
            except LookupError:
                raise InputError(
                    f"--encoding is {self.encoding!r}, which is not an encoding. Try utf-8, utf-16 or cp1252."
                ) from None


class OneDocumentOptions(Options, frozen=True, kw_only=True):
    """For what looks at a single text."""

    document: Annotated[int | None, Option("Document", "Which of several documents, counting from 0.", least=0)] = None
