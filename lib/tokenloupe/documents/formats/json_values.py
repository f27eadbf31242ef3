"""JSON: an array of records, an object around such an array, or objects one after another.

The standard library parses each value, and only the walk between values is ours, because the streaming parsers lose
records that Python writes. ijson 3.6 refuses NaN and silently turns a lone surrogate into `?`; json-stream 2.5 stops at
one. Neither gives a record's line, or goes on after a record with a bad byte.
"""

import codecs
import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents import limits
from tokenloupe.documents.document import Bad, Document
from tokenloupe.documents.encoding import count_line_ends
from tokenloupe.documents.example_shapes import is_one_example
from tokenloupe.documents.fields import field_names, lookup, names_text
from tokenloupe.documents.formats import json_lines, json_tables
from tokenloupe.documents.options import TextField
from tokenloupe.documents.records import Records, are_messages, to_documents
from tokenloupe.documents.source import OpenFile

# An object up to this size is seen whole before its layout is judged. A larger one streams its first list of records.
_WHOLE_OBJECT_CHARACTERS = 1 << 22
_SPACE = re.compile(r"[ \t\r\n\ufeff\x1a]*")
_BAD_BYTE = re.compile("[\udc80-\udcff]")
_TOO_LARGE = object()


class _Cursor:
    """Walks a stream of JSON, keeping only the value at hand in memory."""

    def __init__(self, source: OpenFile) -> None:
        self.source, self.line = source, 1
        self.unit = "line"  # of a record's number: the rows of a table have no lines of their own
        self._blocks = codecs.iterdecode(source.utf8_blocks(), "utf-8", "surrogateescape")
        self._text, self._at = "", 0
        self._decode = json.JSONDecoder().raw_decode

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while True:
            if (space := _SPACE.match(self._text, self._at)) and space[0]:
                self._advance(space.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def take(self, expected: str) -> str:
        if not (found := self.peek()) or found not in expected:
            raise self._broken(f"Expecting {' or '.join(map(repr, expected))}" if found else "It is cut short")
        self._at += 1
        return found

    def value(self, *, look_only: bool = False) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self._text, self._at)
                # A number at the edge of the buffer may go on.
                if not isinstance(value, int | float) or end + 2 < len(self._text) or not self._read_more():
                    break
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if may_go_on and look_only and len(self._text) - self._at > _WHOLE_OBJECT_CHARACTERS:
                    return _TOO_LARGE
                if not (may_go_on and self._read_more()):
                    self._advance(error.pos)
                    raise self._broken(json_lines.syntax_fault(error)) from None
            except ValueError:
                raise self._broken("A number has too many digits") from None
            except RecursionError:
                raise InputError(f"{self.source.name}, line {self.line}: {limits.TOO_DEEP}") from None
        if look_only:
            return value
        spelling = self._text[self._at : end]
        self._advance(end)
        if not spelling.isascii() and _BAD_BYTE.search(spelling):
            return Bad(self.source.encoding.complaint)
        return json_lines.repair_surrogates(value, spelling, self.source)

    def members(self, brackets: str) -> Iterator[None]:
        """Stops before each member of an array or object, for the caller to take it."""
        self.take(brackets[0])
        if self.peek() == brackets[1]:
            self.take(brackets[1])
            return
        while True:
            self.peek()
            yield
            if self.take("," + brackets[1]) != ",":
                return

    def _advance(self, to: int) -> None:
        self.line += count_line_ends(self._text[self._at : to].encode(errors="replace"))
        self._at = to

    def _read_more(self) -> bool:
        """Doubles what is held, so that retrying a large value stays linear."""
        held, added, size = len(self._text) - self._at, [], 0
        limits.check_document_size(held, f"{self.source.name}, line {self.line}")
        for block in self._blocks:
            added.append(block)
            size += len(block)
            if size >= min(held, limits.MAX_DOCUMENT_BYTES - held) and not block.endswith("\r"):
                break
        if added:
            self._text, self._at = "".join([self._text[self._at :], *added]), 0
        return bool(added)

    def _broken(self, cause: str) -> InputError:
        return InputError(
            f"{self.source.name}, line {self.line}: this is not valid JSON ({cause}), so nothing after it can be "
            "read. Repair it, or take the file as it is with --input-format text."
        )


def read(source: OpenFile) -> Iterator[Document]:
    cursor = _Cursor(source)
    records = _records(cursor)
    first = list(islice(records, 1))  # which settles the unit
    return to_documents(chain(first, records), source, unit=cursor.unit)


def _records(cursor: _Cursor) -> Records:
    is_first = True
    while start := cursor.peek():
        if _is_conversation(cursor):
            yield cursor.line, cursor.value()
        elif start == "[":
            items = ((cursor.line, cursor.value()) for _ in cursor.members("[]"))
            yield from json_tables.with_named_cells(items, cursor.source) if is_first else items
        elif start == "{":
            yield from _object_records(cursor, is_first=is_first)
        else:
            yield cursor.line, cursor.value()
        is_first = False


def _record_or_rows(cursor: _Cursor, line: int, value: Any, *, is_first: bool) -> Records:
    """An object that is the whole file may be a table."""
    is_alone = is_first and isinstance(value, dict) and not cursor.peek()
    if is_alone and (rows := json_tables.rows_of(value, cursor.source)) is not None:
        cursor.unit = "row"
        yield from enumerate(rows, 1)
    else:
        yield line, value


def _is_conversation(cursor: _Cursor) -> bool:
    """Then it is one record, and not a list of them."""
    options = cursor.source.options
    if options.chat:
        return is_one_example(cursor.value(look_only=True), options.text_field)
    if not options.conversations or "messages" not in (field_names(options.text_field) or ["messages"]):
        return False
    value = cursor.value(look_only=True)
    return are_messages(value.get("messages") if isinstance(value, dict) else value)


def _object_records(cursor: _Cursor, *, is_first: bool) -> Records:
    """An object is one record, unless it is a wrapper such as `{"version": 1, "data": [...]}`."""
    wanted, line = cursor.source.options.text_field, cursor.line
    whole = cursor.value(look_only=True)
    chosen = None if whole is _TOO_LARGE else _wrapped_key(whole, wanted)
    if whole is not _TOO_LARGE and chosen is None:
        yield from _record_or_rows(cursor, line, cursor.value(), is_first=is_first)
        return
    others: dict[str, Any] = {}
    streamed = False
    for _ in cursor.members("{}"):
        key = str(cursor.value())
        cursor.take(":")
        is_split = key in ("index", "data") and json_tables.are_cells(others.get("columns"))
        if cursor.peek() == "[" and chosen is None and not is_split and not _has_text(others, wanted):
            value = cursor.value(look_only=True)
            chosen = key if value is _TOO_LARGE or _wrapped_key({key: value}, wanted) else None
        if key == chosen and cursor.peek() == "[":
            cursor.source.note(f"the records were taken from its list {quoted(key)}.")
            yield from ((cursor.line, cursor.value()) for _ in cursor.members("[]"))
            streamed = True
        else:
            others[key] = cursor.value()
    if not streamed:
        record = next((value for value in others.values() if isinstance(value, Bad)), others)
        yield from _record_or_rows(cursor, line, record, is_first=is_first)
    elif _has_text(others, wanted) or _wrapped_key(others, wanted):
        cursor.source.note(f"there is more text outside the list {quoted(str(chosen))}, which was not read.")


def _has_text(record: Any, wanted: TextField) -> bool:
    if wanted or not isinstance(record, dict):
        return any(isinstance(lookup(record, name), str) for name in field_names(wanted) or ["text"])
    return any(names_text(key, None) and isinstance(value, str) for key, value in record.items())


def _wrapped_key(record: dict[str, Any], wanted: TextField) -> str | None:
    """The key of the only list that holds the records."""
    if _has_text(record, wanted):
        return None
    lists = {key: value[0] for key, value in record.items() if isinstance(value, list) and value}
    keys = [key for key, first in lists.items() if _has_text(first, wanted) or names_text(key, wanted)]
    keys = keys or [key for key, first in lists.items() if isinstance(first, dict)]
    return keys[0] if len(keys) == 1 else None
