"""Which files the first release read just as we do, so that work which it began on them can be kept."""

import json
import re

from tokenloupe.core.errors import InputError
from tokenloupe.documents.formats import choice
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.report import ReadReport
from tokenloupe.documents.source import OpenFile

_JSON_LINES_NAME = re.compile(r"(?i)\.(jsonl|ndjson|jsonlines|json)(\.(gz|zst|zstd))?$")
_BZ2_OR_XZ = (b"BZh", b"\xfd7zXZ")  # it could stop before their last stream


def reads_as_first_released(file: InputFile, options: ReadOptions) -> bool:
    """True only where that is certain: UTF-8 text, and JSON Lines or Parquet whose text field is no guess."""
    if file.left_out or file.offset is not None:
        return False
    try:
        with file.open() as stream:
            if stream.read(8).startswith(_BZ2_OR_XZ):
                return False
        return _is_plain_case(OpenFile(file, options, ReadReport()))
    except (InputError, OSError, ValueError, RecursionError):
        return False


def _is_plain_case(source: OpenFile) -> bool:
    name, field = choice.format_of(source), source.options.text_field or "text"
    if name == "parquet":
        from pyarrow.parquet import read_schema

        with source.seekable() as stream:
            return field in read_schema(stream).names
    if name not in ("text", "json", "jsonl") or source.encoding.guessed or b"\0" in source.head:
        return False
    if name == "text":
        return True
    if not (source.options.format or _JSON_LINES_NAME.search(source.name)):
        return False
    record = json.loads(source.head_text.partition("\n")[0])
    return isinstance(record, dict) and isinstance(record.get(field), str)
