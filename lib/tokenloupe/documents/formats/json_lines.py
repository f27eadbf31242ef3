"""JSON Lines: one record a line."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from tokenloupe.core.wording import quoted
from tokenloupe.documents.document import Bad, Document
from tokenloupe.documents.example_shapes import is_one_example
from tokenloupe.documents.limits import TOO_DEEP
from tokenloupe.documents.records import Records, to_documents
from tokenloupe.documents.source import OpenFile
from tokenloupe.documents.streams import split_lines

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def read(source: OpenFile) -> Iterator[Document]:
    return to_documents(parse_lines(split_lines(source.utf8_blocks(), source.name), source), source)


def holds_lines(source: OpenFile) -> bool:
    """Whether one of the first two lines is a whole object, unindented, with more lines to come."""
    lines = re.split(r"[\r\n]\s*(?=\S)", source.head_text.strip(), maxsplit=2)
    if len(lines) == 1 or lines[0].strip() in ("[", "{"):
        return False
    whole = [isinstance(_parse_slowly(line.encode(), source, count=False), dict) for line in lines[:2]]
    return whole[0] or (whole[1] and not lines[0].startswith("["))


def holds_lists_of_messages(source: OpenFile) -> bool:
    """Whether the first line is a whole conversation. Read by lines, a broken one does not end the file."""
    first = _parse_slowly(re.split(r"[\r\n]", source.head_text.strip(), maxsplit=1)[0].encode(), source, count=False)
    return isinstance(first, list) and is_one_example(first)


def parse_lines(lines: Iterable[bytes], source: OpenFile, first_line: int = 1) -> Records:
    decode = msgspec.json.Decoder().decode
    for number, line in enumerate(lines, first_line):
        try:
            record = decode(line)
        except (ValueError, msgspec.DecodeError, RecursionError):
            # Files joined with `cat` have marks in the middle, and DOS tools leave a Ctrl-Z.
            if not (line := line.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\x1a")):
                continue
            record = _parse_slowly(line, source)
        yield number, record


def _parse_slowly(line: bytes, source: OpenFile, *, count: bool = True) -> Any:
    """Python's own parser also takes what Python writes: NaN, Infinity and lone surrogates."""
    try:
        text = line.decode()
        return repair_surrogates(json.loads(text), text, source) if count else json.loads(text)
    except UnicodeDecodeError:
        return Bad(source.encoding.complaint)
    except json.JSONDecodeError as error:
        return Bad(f"this is not valid JSON at column {error.pos + 1} ({syntax_fault(error)}).")
    except ValueError:
        return Bad("a number there has too many digits.")
    except RecursionError:
        return Bad(TOO_DEEP)


def syntax_fault(error: json.JSONDecodeError) -> str:
    """The parser's complaint, or a plainer one for what hand-edited files and chat replies often hold."""
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos : error.pos + 31]
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments"
    if rest.startswith("```"):
        return "a Markdown fence stands around it"
    if before.endswith(",") and rest.startswith(("}", "]")):
        return "no comma may follow the last item"
    return f"{error.msg.removesuffix(' at')} at {quoted(rest, 30) if rest else 'the end'}"


def repair_surrogates(record: Any, spelling: str, source: OpenFile) -> Any:
    if not _SURROGATE_ESCAPE.search(spelling):
        return record
    return json.loads(source.without_surrogates(json.dumps(record, ensure_ascii=False)))
