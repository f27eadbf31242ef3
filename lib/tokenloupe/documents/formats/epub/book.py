"""What an EPUB says of its own parts."""

import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree import ElementTree

_PAGE_TYPES = ("application/xhtml+xml", "text/html", "text/x-oeb1-document", "image/svg+xml")
_NCX_TYPE = "application/x-dtbncx+xml"


class Book:
    """`pages` names the archive's members in reading order."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        root = self._tree("META-INF/container.xml").find(".//{*}rootfile")
        if root is None:
            raise ValueError("it names no package")
        self._path = root.get("full-path", "")
        package = self._tree(self._path)
        self._items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
        pages = [self._page(reference.get("idref", "")) for reference in package.iterfind("{*}spine/{*}itemref")]
        self.pages = list(dict.fromkeys(filter(None, pages)))
        self.has_other_pages = None in pages

    def is_locked(self) -> bool:
        """Books without DRM list their fonts as encrypted too."""
        names = self._archive.namelist()
        if "META-INF/encryption.xml" not in names:
            return "META-INF/sinf.xml" in names
        references = self._tree("META-INF/encryption.xml").iterfind(".//{*}CipherReference")
        return not {_member("", reference.get("URI", "")) for reference in references}.isdisjoint(self.pages)

    def titles(self) -> dict[str, tuple[int, str]]:
        """The level and title of each page's first entry in the table of contents."""
        titles: dict[str, tuple[int, str]] = {}
        for item in self._items.values():
            if item.get("media-type") == _NCX_TYPE or "nav" in item.get("properties", "").split():
                path = _member(self._path, item.get("href", ""))
                try:
                    contents = self._tree(path)
                except (KeyError, ElementTree.ParseError):  # the text is whole without it
                    continue
                for listing in contents.findall(".//{*}navMap") or contents.findall(".//{*}nav")[:1]:
                    for link, level, title in _entries(listing, 1):
                        titles.setdefault(_member(path, link), (level, title))
        return titles

    def _page(self, item_id: str) -> str | None:
        item = self._items.get(item_id)
        if item is not None and item.get("media-type") not in _PAGE_TYPES:
            item = self._items.get(item.get("fallback", ""))
        if item is None or item.get("media-type") not in _PAGE_TYPES:
            return None
        return _member(self._path, item.get("href", ""))

    def _tree(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(name))


def _entries(listing: ElementTree.Element, level: int) -> Iterator[tuple[str, int, str]]:
    """Each one's link, level and title, as EPUB 2 or EPUB 3 writes them."""
    for entry in listing.findall("{*}navPoint") or listing.findall("{*}ol/{*}li"):
        label = next(iter(entry.findall("{*}navLabel") or entry.findall("{*}a")), None)
        content = entry.find("{*}content")
        if label is not None and (title := " ".join("".join(label.itertext()).split())):
            yield label.get("href", "") if content is None else content.get("src", ""), level, title
        yield from _entries(entry, level + 1)


def _member(linked_from: str, link: str) -> str:
    path = posixpath.join(posixpath.dirname(linked_from), unquote(link.partition("#")[0]))
    return posixpath.normpath(path).lstrip("/")
