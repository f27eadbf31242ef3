"""Lays out a page's elements as text.

`pre` keeps its spaces, a tab stands between cells, and each row or list item starts a line.

Lexbor parses the markup as a browser does, however broken it is. The layout is ours, because the libraries that turn
HTML into text give no offsets for headings and blocks, or add markup of their own.
"""

import re
from collections import Counter
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tokenloupe.core.errors import InputError
from tokenloupe.documents.formats.html import mathml
from tokenloupe.documents.formats.layout import LINE, PARAGRAPH, SPACE, BlockKind, TextLayout
from tokenloupe.documents.formats.symbol_fonts import as_drawn, symbol_font

MAX_OPEN_ELEMENTS = 10_000  # parsing takes time in the square of the depth


def _tags(names: str) -> frozenset[str]:
    return frozenset(names.split())


_UNSEEN = _tags("script style template title desc metadata rp noembed noframes datalist")
_LEFT_OUT = {"img": "pictures", "iframe": "frames", "frame": "frames", "rt": "ruby readings"}
_PARAGRAPHS = _tags(
    "p h1 h2 h3 h4 h5 h6 address article aside blockquote details dl fieldset figure footer form header hgroup hr "
    "main nav section table pre listing xmp plaintext"
)
_LINES = _tags("div center caption dd dt dialog figcaption legend li optgroup option search summary textarea text tr")
_VERBATIM = _tags("pre listing xmp plaintext")
_LISTS = _tags("ul ol menu dir")
_VOID = _tags("area base br col embed frame hr img input link meta param source track wbr")
_SELF_ENDING = _VOID | _tags("p li dd dt td th tr tbody thead tfoot option a rb rp rt html head body")
_KINDS: dict[str, BlockKind | int] = {
    "table": "table",
    "li": "item",
    **dict.fromkeys(_VERBATIM, "code"),
    **dict.fromkeys([*_LISTS, "dl"], "list"),
    **{f"h{level}": level for level in range(1, 7)},
}
_SPACES = re.compile(r"[ \t\n\r\f]+")
_EMPTY_ELEMENT = re.compile(r"<([a-zA-Z][\w:-]*+)((?:\s[^<>]*)?)/>")
_TAG = re.compile(r"<(/?)([a-zA-Z][\w:-]*+)[^<>]*+(?<!/)>")
_FONT_FAMILY = re.compile(r"(?<![\w-])font-family\s*:([^;]*)", re.IGNORECASE)
_XHTML = re.compile(r"\s*<\?xml")


def write_page(markup: str, layout: TextLayout, name: str, *, xhtml: bool = False) -> None:
    if xhtml or _XHTML.match(markup):
        markup = _as_html(markup)
    _check_depth(markup, name)
    tree = LexborHTMLParser(markup)
    if tree.root is None:
        return
    try:
        _Page(layout).write(tree.root)
    except RecursionError:
        raise InputError(f"{name} has a formula that is nested too deeply. Try --input-format text.") from None
    layout.gap(PARAGRAPH)


def _as_html(xhtml: str) -> str:
    """HTML would take `<script/>` or `<title/>` for a start, and all the rest of the page for its content."""
    html = _EMPTY_ELEMENT.sub(lambda tag: tag[0] if tag[1] in _VOID else f"<{tag[1]}{tag[2]}></{tag[1]}>", xhtml)
    html = re.sub(r"<(/?)(?:m|mml):", r"<\1", html)
    return re.sub(
        r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)",
        lambda section: section[1].replace("&", "&amp;").replace("<", "&lt;"),
        html,
        flags=re.DOTALL,
    )


def _check_depth(markup: str, name: str) -> None:
    if markup.count("<") <= MAX_OPEN_ELEMENTS:
        return
    depths: Counter[str] = Counter()
    total = 0
    for match in _TAG.finditer(markup):
        tag = match[2].lower()
        if tag in ("td", "tr") or (match[1] and tag == "table"):  # a cell's end closes all that is open in it
            depths.clear()
            total = 0
        elif tag not in _SELF_ENDING and (depths[tag] or not match[1]):
            step = -1 if match[1] else 1
            depths[tag] += step
            total += step
            if total > MAX_OPEN_ELEMENTS:
                raise InputError(
                    f"{name} has over {MAX_OPEN_ELEMENTS:,} elements open at once, which is past the limit. "
                    "Close them, or read it as it is with --input-format text."
                )


class _Page:
    def __init__(self, layout: TextLayout) -> None:
        self._layout = layout
        self._verbatim = 0  # how many `pre` elements are open
        self._lists = 0
        self._held = ""  # space in `pre`, which is written once text follows it
        self._group_starts: list[int] = []  # the text's size when each open list or table began

    def write(self, root: LexborNode) -> None:
        """With a stack of its own, as pages nest deeper than Python recurses."""
        stack: list[tuple[Iterator[LexborNode], str | None]] = [(self._visit(root), None)]
        while stack:
            children, font = stack[-1]
            node = next(children, None)
            if node is None:
                stack.pop()
            elif node.is_text_node:
                text = node.text_content or ""
                self._text(as_drawn(text, font) if font else text)
            elif node.is_element_node:
                stack.append((self._visit(node), _symbol_font_in(node, font)))

    def _text(self, text: str) -> None:
        if self._verbatim:
            if body := text.rstrip("\n"):
                self._layout.write(self._held + body)
                self._held = ""
            self._held += text[len(body) :]
            return
        text = _SPACES.sub(" ", text)
        if text.startswith(" "):
            self._layout.gap(SPACE)
        self._layout.write(text.strip(" "))
        if text.endswith(" "):
            self._layout.gap(SPACE)

    def _visit(self, node: LexborNode) -> Iterator[LexborNode]:
        """Yields the children that are to be written, between what comes before them and after them."""
        tag, layout = node.tag or "", self._layout
        if tag in _LEFT_OUT:
            layout.leave_out(_LEFT_OUT[tag])
        elif tag == "br" and self._verbatim:
            self._text("\n")
        elif tag == "br":
            layout.line_break()
        elif tag == "math":
            gap = LINE if node.attrs.get("display") == "block" else ""
            layout.gap(gap)
            layout.write(mathml.linear(node))
            layout.gap(gap)
        elif tag == "tr":
            yield from self._row(node)
        elif tag in _PARAGRAPHS or tag in _LINES or tag in _LISTS:
            yield from self._block(node, tag)
        elif tag not in _UNSEEN and not _is_permalink(node):
            if tag in ("sup", "sub") and node.first_child is not None:
                layout.mark_script("^" if tag == "sup" else "_", node.first_child.text_content or "")
            yield from node.iter(include_text=True)

    def _block(self, node: LexborNode, tag: str) -> Iterator[LexborNode]:
        layout = self._layout
        is_group, is_list, is_verbatim = tag in _LISTS or tag == "table", tag in _LISTS, tag in _VERBATIM
        gap = LINE if tag in _LINES or (is_list and self._lists) else PARAGRAPH
        if self._verbatim:
            gap = "" if self._held else LINE
        if tag == "li":
            self._next_line()
        if tag == "ol":
            layout.leave_out("automatic list numbers")
        layout.gap(gap)
        stretch = layout.open(_KINDS[tag]) if tag in _KINDS else None
        if is_group:
            self._group_starts.append(layout.size)
        self._lists += is_list
        self._verbatim += is_verbatim
        yield from node.iter(include_text=True)
        self._verbatim -= is_verbatim
        self._lists -= is_list
        if is_group:
            self._group_starts.pop()
        if stretch:
            layout.close(stretch)
        if not self._verbatim:
            self._held = ""
        if not self._held:
            layout.gap(gap)

    def _row(self, node: LexborNode) -> Iterator[LexborNode]:
        cells = [child for child in node.iter() if child.tag in ("td", "th")]
        in_head = node.parent is not None and node.parent.tag == "thead"
        # The corner above a column of row names is often an empty `td`.
        names_columns = all(cell.tag == "th" or cell.first_child is None for cell in cells)
        is_first = bool(self._group_starts) and node.parent is not None and _first_element(node.parent) == node.mem_id
        self._next_line()
        stretch = self._layout.open("header row" if in_head or (names_columns and is_first) else "row")
        for place, cell in enumerate(cells):
            if place:
                self._layout.next_cell()
            yield cell
        self._layout.close(stretch)
        self._layout.end_row()

    def _next_line(self) -> None:
        """The first row or item keeps the gap before its table or list."""
        if self._group_starts and self._layout.size > self._group_starts[-1]:
            self._layout.next_line()


def _symbol_font_in(node: LexborNode, inherited: str | None) -> str | None:
    """Word and Outlook save μ as an `m` in a `span` or `font` that names the font Symbol."""
    if node.tag not in ("span", "font"):
        return inherited
    style = _FONT_FAMILY.search(node.attrs.get("style") or "")
    families = style[1] if style else node.attrs.get("face")
    return symbol_font(families.partition(",")[0].strip(" \t\r\n\"'")) if families else inherited


def _first_element(parent: LexborNode) -> int | None:
    return next((child.mem_id for child in parent.iter() if child.is_element_node), None)


def _is_permalink(node: LexborNode) -> bool:
    """The sign that manuals put after each heading, and show only under the pointer."""
    return (
        node.tag == "a"
        and (node.attrs.get("href") or "").startswith("#")
        and node.first_child is not None
        and node.first_child.next is None
        and node.first_child.text_content in ("¶", "#", "§", "🔗", "\uf0c1", "\u200b")
    )
