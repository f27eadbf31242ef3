"""The headings and blocks of a Markdown text, as CommonMark with tables has them.

pyromark parses: it streams, gives offsets, and is several times faster than markdown-it-py.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal

import pyromark

from tokenloupe.documents.document import Block

Heading = tuple[int, int, str]  # offset, level, title
MAX_TITLE = 200

_KINDS: dict[str, Literal["code", "table", "header row", "row", "item"]] = {
    "CodeBlock": "code",
    "Table": "table",
    "TableHead": "header row",
    "TableRow": "row",
    "Item": "item",
}
_VERBATIM = ("CodeBlock", "HtmlBlock")
_FRONT_MATTER = re.compile(r"---\r?\n(?=[\w#])(?:.*\n){1,200}?---\r?\n")
# It starts with a line end, not with ^, because a literal is found several times faster.
_LIKE_A_HEADING = re.compile(r"\n {0,3}+(?:#{1,6}+[ \t]|(?:=++|-++)[ \t]*+\r?$)", re.MULTILINE)
_OPENS_MARKUP = re.compile(r"\n[ \t]*+(?:#{1,6}+[ \t]|```|~~~|<[A-Za-z/!?])")
_UNDERLINE = re.compile(r"\n(={2,}+|-{3,}+)[ \t]*+$", re.MULTILINE)
_TILDE_UNDERLINE = re.compile(r"(\n\n[^\s~`].*\n)(~{4,}+)(?= *\n)")
_BEFORE_NON_ASCII = re.compile(r"<(?=[^\0-\x7f])")


def may_have_headings(text: str) -> bool:
    """A quick look, which spares most plain texts the parser."""
    return bool(_LIKE_A_HEADING.match(f"\n{text[:1000]}") or _LIKE_A_HEADING.search(text))


def parse(text: str, *, is_markdown: bool, with_blocks: bool) -> tuple[list[Heading], list[Block]]:
    """Blocks are whole lines. Where a text only may be Markdown, its underlines are read as those of plain text."""
    plain = _stand_in(text, is_markdown)
    headings, blocks, verbatim = [], [], []
    # Plain text with underlined titles is common, and the parser would take a quarter of its time to find nothing.
    needs_parser = is_markdown or with_blocks or _OPENS_MARKUP.search(f"\n{plain}")
    for tag, start, end in _elements(plain) if needs_parser else ():
        if tag == "Heading" and (heading := _heading(text, plain, start, end, is_markdown)):
            headings.append(heading)
        if tag in _VERBATIM:
            verbatim += [start, end]
        if with_blocks and tag in _KINDS:
            start, end = _whole_lines(plain, start, end)
            if tag == "TableHead":  # with the line of dashes under it
                end = plain.find("\n", end) + 1 or len(plain)
            blocks.append(Block(start, end, _KINDS[tag]))
    if not is_markdown:
        headings = sorted([*headings, *_underlined_titles(text, plain, verbatim)])
    return headings, blocks


def _stand_in(text: str, is_markdown: bool) -> str:
    """An ASCII text with the same blocks at the same offsets, since the parser counts bytes."""
    if front_matter := _FRONT_MATTER.match(text):
        text = "\n" * front_matter.end() + text[front_matter.end() :]
    if not text.isascii():  # "<?" would open an HTML block
        text = _BEFORE_NON_ASCII.sub("?", text).encode("ascii", "replace").decode()
    text = text.replace("\r\n", " \n").replace("\r", "\n")
    if not is_markdown and "~~~~" in text:  # under a title, as in reStructuredText, they open no fence
        text = _TILDE_UNDERLINE.sub(lambda match: match[1] + "?" * len(match[2]), f"\n\n{text}")[2:]
    return text


def _elements(plain: str) -> Iterator[tuple[str, int, int]]:
    for event, span in pyromark.events_with_range(plain, options=pyromark.Options.ENABLE_TABLES):
        if isinstance(event, dict) and (opened := event.get("Start")):
            tag = next(iter(opened)) if isinstance(opened, dict) else str(opened)
            if tag == "Heading" or tag in _KINDS or tag in _VERBATIM:
                yield tag, span["start"], span["end"]


def _whole_lines(plain: str, start: int, end: int) -> tuple[int, int]:
    # The parser's range may take in the blanks and quote marks of the lines around.
    while start < end - 1 and plain[start] in " \t\n>":
        start += 1
    while end > start + 1 and plain[end - 1] in " \t\n>":
        end -= 1
    return plain.rfind("\n", 0, start) + 1, plain.find("\n", end - 1) + 1 or len(plain)


def _heading(text: str, plain: str, start: int, end: int, is_markdown: bool) -> Heading | None:
    line_start = plain.rfind("\n", 0, start) + 1
    if plain[line_start:start].strip():  # in a quote, or after a list's bullet, it opens no section
        return None
    *lines, last = re.split(r"\r\n?|\n", text[start:end].strip(" \t\r\n"))
    if not lines:
        level = len(last) - len(last.lstrip("#"))
        title = last[level:].lstrip(" \t")[:MAX_TITLE].rstrip()
        closed = title.rstrip("#")
        title = closed.rstrip() if closed.endswith((" ", "\t")) or not closed else title
    elif is_markdown:
        level, title = 1 if "=" in last else 2, " ".join(line.strip() for line in lines)
    else:
        return None
    return (line_start, level, title[:MAX_TITLE]) if title else None


def _underlined_titles(text: str, plain: str, verbatim: list[int]) -> Iterator[Heading]:
    """One line after a blank one. CommonMark would take "3. Results" for a list, and a paragraph for a title.

    `verbatim` holds the start and then the end of each block of code or HTML.
    """
    for underline in _UNDERLINE.finditer(plain):
        start = plain.rfind("\n", 0, underline.start()) + 1
        title = text[start : underline.start()].strip()
        after_blank = not plain[plain.rfind("\n", 0, max(start - 1, 0)) + 1 : start].strip()
        is_verbatim = bisect_right(verbatim, underline.start(1)) % 2
        if after_blank and not is_verbatim and 0 < len(title) <= MAX_TITLE and title[0] not in "#=-`~":
            yield start, 1 if underline[1][0] == "=" else 2, title
