"""How to read."""

import io
from typing import Any, Literal, get_args

import msgspec

from tokenloupe.core.errors import InputError

Per = Literal["file", "line", "paragraph"]
InputFormat = Literal["text", "jsonl", "json", "csv", "tsv", "xlsx", "parquet", "pdf", "docx"]


class ReadOptions(msgspec.Struct, frozen=True, kw_only=True):
    """None means that the reader finds it out. Dots in a field's name reach nested fields."""

    text_field: str | None = None
    id_field: str | None = None
    per: Per = "file"
    separator: str | None = None  # between the documents of plain text, or the cells of a table
    encoding: str | None = None
    skip_bad: bool = False
    format: InputFormat | None = None
    keep_fields: tuple[str, ...] = ()
    conversations: bool = False  # records of `messages` are documents too, with `messages` and `tools` in their fields

    def __post_init__(self) -> None:
        for name in ("text_field", "id_field", "separator", "encoding"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} is {value!r}. Give it as a string.")
        if self.per not in get_args(Per):
            raise InputError(f"--per cannot be {self.per!r}. Choose from {', '.join(get_args(Per))}.")
        if self.format not in (None, *get_args(InputFormat)):
            raise InputError(f"{self.format!r} is not an input format. Choose from {', '.join(get_args(InputFormat))}.")
        if self.separator == "":
            raise InputError("--separator is empty. Give the text that stands between documents.")
        if self.separator and self.per != "file":
            raise InputError(f"--separator and --per {self.per} both say where documents end. Give only one.")
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)  # unlike codecs.lookup, it refuses `zip` and `hex`
            except LookupError:
                raise InputError(f"{self.encoding!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None


def take_read_options(keywords: dict[str, Any]) -> ReadOptions:
    """Remove from a call's keywords those that say how to read. They have the names of the commands' flags."""
    names = ("text_field", "id_field", "per", "separator", "encoding", "skip_bad")
    given = {name: keywords.pop(name) for name in names if name in keywords}
    return ReadOptions(**given, format=keywords.pop("input_format", None))
