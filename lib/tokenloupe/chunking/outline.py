"""A document's headings: Markdown's, or those that its file format declared."""

import re
from bisect import bisect_right

from tokenloupe.documents.document import Document

_LINE = re.compile(
    r"^(?: {0,3}(?P<fence>`{3,}|~{3,}).*"
    r"|(?P<hashes>#{1,6})[ \t]+(?P<title>\S.*)"
    r"|(?P<underline>={3,}|-{3,})[ \t]*\r?)$",
    re.MULTILINE,
)
# In these files a line that starts with # is a comment.
_CODE_SUFFIXES = (".py", ".pyi", ".sh", ".bash", ".rb", ".pl", ".r", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf")
_MAX_TITLE = 200


class Outline:
    def __init__(self, document: Document) -> None:
        is_code = document.source.lower().endswith(_CODE_SUFFIXES)
        headings = document.headings or ([] if is_code else _markdown_headings(document.text))
        self.starts = [start for start, _, _ in headings]
        self._paths: list[tuple[str, ...]] = [()]
        trail: list[tuple[int, str]] = []
        for _, level, title in headings:
            trail = [*(above for above in trail if above[0] < level), (level, title)]
            self._paths.append(tuple(name for _, name in trail))

    def path_at(self, offset: int) -> tuple[str, ...]:
        """The headings that a character stands under, outermost first."""
        return self._paths[bisect_right(self.starts, offset)]


def _markdown_headings(text: str) -> list[tuple[int, int, str]]:
    """Offset, level and title of each heading outside fenced code."""
    headings, open_fence = [], ""
    if not any(mark in text for mark in ("# ", "#\t", "\n===", "\n---")):
        return []
    for line in _LINE.finditer(text):
        if fence := line["fence"]:
            if open_fence:
                open_fence = "" if fence.startswith(open_fence) else open_fence
            elif fence[0] == "`" or len(fence) == 3:  # a longer run of tildes underlines a title
                open_fence = fence
        elif open_fence:
            continue
        elif line["hashes"]:
            title = line["title"][:_MAX_TITLE].rstrip()
            closed = title.rstrip("#")
            headings.append((line.start(), len(line["hashes"]), closed.rstrip() if closed.endswith(" ") else title))
        elif line.start():
            start = text.rfind("\n", 0, line.start() - 1) + 1
            title = text[start : line.start()].strip()
            after_blank = not text[text.rfind("\n", 0, max(start - 1, 0)) + 1 : start].strip()
            if after_blank and 0 < len(title) <= _MAX_TITLE and title[0] not in "#=-`~":
                headings.append((start, 1 if line["underline"][0] == "=" else 2, title))
    return headings
