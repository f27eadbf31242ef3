"""Files of JSON, a record a line or in any other layout. Either name may hold either."""

import re
from collections.abc import Iterator

from tokenloupe.documents.document import Document
from tokenloupe.documents.formats import json_lines, json_values
from tokenloupe.documents.formats.names import named_format
from tokenloupe.documents.source import OpenFile

# Exports from jq and from databases are called .jsonl too, with records that span lines or sit in a list.
_OTHER_LAYOUT = re.compile(r'\s*(\[\s*[{"]|\{[ \t]*[\r\n]\s*")')


def read(source: OpenFile) -> Iterator[Document]:
    called_lines = (source.options.format or named_format(source.name)) == "jsonl"
    if source.options.chat and json_lines.holds_lists_of_messages(source):
        return json_lines.read(source)
    if (called_lines and not _OTHER_LAYOUT.match(source.head_text)) or json_lines.holds_lines(source):
        return json_lines.read(source)
    return json_values.read(source)
