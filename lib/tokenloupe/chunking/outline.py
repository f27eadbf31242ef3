"""A document's headings: Markdown's, or those that its file format declared."""

import re
from bisect import bisect_right

from tokenloupe.documents.document import Document
from tokenloupe.documents.streams import PACKED_SUFFIXES

# It starts with a line end, not with ^, because a literal is found several times faster.
_LINE = re.compile(
    r"\n(?=[ \t`~#=-])(?:[ \t]*(?P<fence>`{3,}+(?!.*`)|~{3,})(?P<language>.*)"
    r"| {0,3}(?P<hashes>#{1,6})[ \t]+(?P<title>\S.*)"
    r"|(?P<underline>={3,}|-{3,})[ \t]*\r?)$",
    re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"---\r?\n(?=[\w#])(?:.*\n){1,200}?---\r?\n")
_ONE_HEADING = re.compile(r"[^\n]*(?:\n[=-]+)?\s*")
# In these files a line that starts with # is a comment or a directive.
_CODE_NAME = re.compile(
    r"(?:\.(?:pyi?|sh|bash|zsh|ps1|rb|pl|r|jl|tf|ya?ml|toml|ini|cfg|conf|mk|cmake|[ch](?:pp)?|cc)|makefile|dockerfile)"
    rf"(?:{'|'.join(map(re.escape, PACKED_SUFFIXES))})?$",
    re.IGNORECASE,
)
_MAX_TITLE = 200


class Outline:
    """`starts` are the places to cut. A heading and the subheading right under it count as one, and stay together."""

    def __init__(self, document: Document) -> None:
        text = document.text
        headings = document.headings or ([] if _CODE_NAME.search(document.source) else _markdown_headings(text))
        self.starts: list[int] = []
        self._paths: list[tuple[str, ...]] = [()]
        trail: list[tuple[int, str]] = []
        previous = 0
        for start, level, title in headings:
            if trail and trail[-1][0] < level and _is_one_heading(text, previous, start):
                self._paths.pop()
            else:
                self.starts.append(start)
            trail, previous = [*(above for above in trail if above[0] < level), (level, title)], start
            self._paths.append(tuple(name for _, name in trail))

    def path_at(self, offset: int) -> tuple[str, ...]:
        """The headings that a character stands under, outermost first."""
        return self._paths[bisect_right(self.starts, offset)]


def _is_one_heading(text: str, start: int, end: int) -> bool:
    return end - start <= 2 * _MAX_TITLE and bool(_ONE_HEADING.fullmatch(text, start, end))


def _markdown_headings(text: str) -> list[tuple[int, int, str]]:
    """Offset, level and title of each heading outside front matter and fenced code."""
    headings, open_fence = [], ""
    front_matter = _FRONT_MATTER.match(text)
    # With a line end put first, each match starts at its line's offset in `text`.
    for line in _LINE.finditer(f"\n{text}", front_matter.end() if front_matter else 0):
        if fence := line["fence"]:
            language = line["language"].strip()
            if open_fence:
                open_fence = "" if fence.startswith(open_fence) and not language else open_fence
            elif fence[0] == "`" or len(fence) == 3 or language:  # a longer run of tildes underlines a title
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
