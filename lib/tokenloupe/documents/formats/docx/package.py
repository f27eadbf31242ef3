"""The parts of a Word file, and how they name each other."""

import posixpath
import re
import zipfile
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree


class _Link(NamedTuple):
    kind: str
    part: str


class Package:
    """Parts are found by their links, and else by the names that Word gives them."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._names = {name.lower(): name for name in archive.namelist()}  # links ignore letter case
        linked = [link.part for link in self._links_of("").values() if link.kind == "officeDocument"]
        self.main = [*linked, *self._named("document"), "word/document.xml"][0]
        self._links = self._links_of(self.main)

    def parts(self, kind: str) -> list[str]:
        return list(dict.fromkeys(link.part for link in self._links.values() if link.kind == kind)) or self._named(kind)

    def take(self, link: str) -> str | None:
        """The part that the link names, the first time that it is asked for."""
        found = self._links.pop(link, None)
        return found.part if found else None

    def tree(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.archive.read(name))

    def _named(self, kind: str) -> list[str]:
        return [name for lower, name in self._names.items() if re.fullmatch(rf"word/{kind}\d*\.xml", lower)]

    def _links_of(self, part: str) -> dict[str, _Link]:
        folder, name = posixpath.split(part)
        listing = self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower())
        links = {}
        for link in self.tree(listing) if listing else ():
            target = posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/")
            if found := self._names.get(target.lower()):
                links[link.get("Id", "")] = _Link(link.get("Type", "").rpartition("/")[2], found)
        return links
