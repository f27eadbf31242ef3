"""Plain text: one document a file, a line, a paragraph, or between separators."""

import re
from collections.abc import Iterator

from tokenloupe.documents.document import BLANK, Blank, Document
from tokenloupe.documents.encoding import count_line_ends
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile
from tokenloupe.documents.streams import split_lines

Pieces = Iterator[tuple[int, bytes, Blank | None]]  # each with the line where it starts

_ADVICE = "Cut the file into documents with --per line, --per paragraph or --separator."


def read(source: OpenFile) -> Iterator[Document]:
    options = source.options
    cut = _between_separators if options.separator else {"file": _whole, "line": _lines}.get(options.per, _paragraphs)
    typed = source.file.kind == "text"
    previous_line = repeats = 0
    for line, data, blank in cut(source):
        if blank and not options.keep_blank:
            continue
        try:
            text = source.without_surrogates(data.decode(errors="surrogatepass")) if typed else data.decode()
        except UnicodeDecodeError as error:
            source.bad(line + count_line_ends(data[: error.start]), source.encoding.complaint)
            continue
        fields = dict.fromkeys(options.keep_fields)
        if blank:  # it takes no number, so that the others keep their ids
            yield Document(f"{source.name}:{line}", text, source.name, line, fields | {BLANK: blank})
            continue
        repeats, previous_line = (repeats + 1 if line == previous_line else 1), line
        made_id = f"{source.name}:{line}" + (f"#{repeats}" if repeats > 1 else "")
        yield Document(made_id, text, source.name, line, fields)


def _whole(source: OpenFile) -> Pieces:
    data = bytearray()
    for block in source.utf8_blocks():
        data += block
        check_document_size(len(data), source.name, _ADVICE)
    yield 1, bytes(data), None


def _lines(source: OpenFile) -> Pieces:
    for number, line in enumerate(split_lines(source.utf8_blocks(), source.name), 1):
        yield number, line.rstrip(b"\r\n"), "case" if line.isspace() else None


def _paragraphs(source: OpenFile) -> Pieces:
    start, paragraph = 0, bytearray()
    for number, line in enumerate(split_lines(source.utf8_blocks(), source.name), 1):
        if not line.isspace():
            start = start if paragraph else number
            paragraph += line
            check_document_size(len(paragraph), source.name, "It has too few blank lines: try --per line.")
        elif paragraph:
            yield start, bytes(paragraph.rstrip(b"\r\n")), None
            paragraph.clear()
    if paragraph:
        yield start, bytes(paragraph.rstrip(b"\r\n")), None


def _between_separators(source: OpenFile) -> Pieces:
    separator = (source.options.separator or "").encode(errors="surrogateescape")
    # A line end in the separator also matches the one that Windows writes.
    pattern = re.compile(rb"\r?\n".join(map(re.escape, separator.split(b"\n"))))
    line, pending, found = 1, bytearray(), False
    for block in source.utf8_blocks():
        resume = max(0, len(pending) - 2 * len(separator))
        pending += block
        start = 0
        for end, after in [match.span() for match in pattern.finditer(pending, resume)]:
            piece = bytes(pending[start:end])
            yield line, piece, None if piece.strip() else "case"
            line += pending.count(b"\n", start, after)
            start, found = after, True
        del pending[:start]
        check_document_size(len(pending), f"{source.name}, line {line}", "Check the spelling of --separator.")
    if not found:
        source.note("the separator does not occur, so it is one document.")
    yield line, bytes(pending), None if pending.strip() else "end" if found else "case"
