"""Source code as nested statements, found by indentation. A function or a class is one, with its comments.

Parsers lost on real code: tree-sitter took twice as long as encoding the text, and 22 MB for twelve grammars, and
Pygments was 13 times slower still. Indentation also serves fragments, and languages for which we have no grammar.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tokenloupe.chunking.languages import Language
from tokenloupe.chunking.units import Unit

_DEEPEST = 16  # each level reads its lines again
_FINISHED = re.compile(r"[;{},][ \t]*(?://.*|/\*.*)?\s*$")


class _Code(NamedTuple):
    """The line ends inside strings and comments are blanked, so each line starts with real code."""

    text: str
    offset: int  # of `text` in the document
    language: Language


@dataclass(slots=True)
class _Statement(Unit):
    code: _Code
    depth: int
    head: int  # where it starts without the comments above it
    body: int  # the end of its decorators and its first line
    _parts: Sequence[Unit] | None = None

    def parts(self) -> Sequence[Unit]:
        if self._parts is None:
            if self.start < self.head:  # it may still fit without its comments
                self._parts = [_Statement(self.head, self.end, self.kind, self.code, self.depth, self.head, self.body)]
            elif self.depth < _DEEPEST:
                self._parts = list(_statements(self.code, self.body, self.end, self.depth + 1))
        return self._parts or ()


def statements(text: str, start: int, end: int, language: Language) -> list[Unit]:
    """The outermost statements of the code in `text[start:end]`."""

    def on_one_line(match: re.Match[str]) -> str:
        return match.string[match.start() : match.start("spanning")] + match["spanning"].replace("\n", " ")

    code = _Code(language.literals.sub(on_one_line, text[start:end]), start, language)
    return list(_statements(code, start, end, 0))


def _statements(code: _Code, start: int, end: int, depth: int) -> Iterator[_Statement]:
    text, offset, language = code
    current: _Statement | None = None
    indent, decorated = 0, False  # of `current`
    comments_start = comments_end = -1  # the latest run of lines that are no code
    last_line = (0, 0)
    for line in language.lines.finditer(text, start - offset, end - offset):
        (low, high), kind = line.span(), line.lastgroup
        width = line.end("indent") - low
        if kind == "aside":
            if low != comments_end:
                comments_start = low
            comments_end = high
            if current and width > indent and current.end == low + offset:
                current.end, comments_end = high + offset, -1
            continue
        if current and (width > indent or (kind == "closer" and width == indent)):
            current.end = high + offset
        elif current and width == indent and _runs_on(code, last_line, low, decorated):
            current.end = current.body = high + offset
            decorated = kind == "decorator"
        else:
            if current:
                yield current
                current = None
            if kind != "closer":  # which belongs to the statement around these
                first = comments_start if comments_end == low else low
                current = _Statement(
                    first + offset, high + offset, "statement", code, depth, low + offset, high + offset
                )
                indent, decorated = width, kind == "decorator"
        last_line = (low, high)
    if current:
        yield current


def _runs_on(code: _Code, last_line: tuple[int, int], next_start: int, decorated: bool) -> bool:
    """Whether a line such as a decorator or a return type belongs to the line after it."""
    low, high = last_line
    if not (decorated or (code.language.has_semicolons and high == next_start)):
        return False
    return not _FINISHED.search(code.text, max(low, high - 400), high)
