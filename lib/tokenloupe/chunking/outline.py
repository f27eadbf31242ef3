"""A document's headings and blocks: those that its file format declared, or else Markdown's."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from tokenloupe.chunking import languages, markdown
from tokenloupe.chunking.languages import Language
from tokenloupe.chunking.markdown import MAX_TITLE, Heading
from tokenloupe.documents.document import Block, Document

_ONE_HEADING = re.compile(r"[^\n]*(?:\n[=-]+)?\s*")
_BLANKS = re.compile(r"\s{0,1000}")
_MARKDOWN_KINDS = {"md", "markdown", "mdx", "mkd", "qmd", "rmd"}
_PROSE_KINDS = {*_MARKDOWN_KINDS, "rst", "pdf", "docx", "epub"}


class Outline:
    """`starts` are the places to cut. A heading and the subheading right under it count as one, and stay together."""

    def __init__(self, document: Document, *, with_blocks: bool = False) -> None:
        self._text = text = document.text
        headings, self.blocks, self.language = _read(document, with_blocks)
        self.starts: list[int] = []
        self._trails: list[tuple[Heading, ...]] = [()]
        trail: tuple[Heading, ...] = ()
        for start, level, title in headings:
            if trail and trail[-1][1] < level and _is_one_heading(text, trail[-1][0], start):
                self._trails.pop()
            else:
                self.starts.append(start)
            trail = (*(above for above in trail if above[1] < level), (start, level, title))
            self._trails.append(trail)

    def path_at(self, offset: int) -> tuple[str, ...]:
        """The headings that a character stands under, outermost first."""
        return tuple([title for _, _, title in self._trails[bisect_right(self.starts, offset)]])

    def path_before(self, start: int) -> tuple[str, ...]:
        """The path of a chunk from `start`, without the headings that it opens with."""
        blanks = _BLANKS.match(self._text, start)
        trail = self._trails[bisect_right(self.starts, blanks.end() if blanks else start)]
        return tuple(title for offset, _, title in trail if offset < start)


def _read(document: Document, with_blocks: bool) -> tuple[Sequence[Heading], Sequence[Block], Language | None]:
    """Source code has a language and no headings: there, a line that starts with # is a comment or a directive."""
    text = document.text
    if document.headings or document.blocks:
        return document.headings, document.blocks, None
    if not with_blocks and not markdown.may_have_headings(text):
        return (), (), None
    kind = languages.file_kind(document.source)
    if kind not in _PROSE_KINDS and (language := languages.named(kind) or languages.recognised(text)):
        return (), (), language
    return *markdown.parse(text, is_markdown=kind in _MARKDOWN_KINDS, with_blocks=with_blocks), None


def _is_one_heading(text: str, start: int, end: int) -> bool:
    return end - start <= 2 * MAX_TITLE and bool(_ONE_HEADING.fullmatch(text, start, end))
