"""An EPUB book: the pages of its spine, in order, as one document. EbookLib would do, but its licence is the AGPL."""

import posixpath
import zipfile
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree import ElementTree

from tokenloupe.documents.document import Document
from tokenloupe.documents.formats.html.charset import decode_page
from tokenloupe.documents.formats.html.page import write_page
from tokenloupe.documents.formats.layout import Layout
from tokenloupe.documents.formats.office import office_file
from tokenloupe.documents.limits import check_document_size
from tokenloupe.documents.source import OpenFile

_PAGE_TYPES = ("application/xhtml+xml", "text/html", "text/x-oeb1-document", "image/svg+xml")


def read(source: OpenFile) -> Iterator[Document]:
    layout = Layout(source)
    with office_file(source, "an EPUB book") as stream, zipfile.ZipFile(stream) as archive:
        pages = list(dict.fromkeys(_spine(archive, layout)))
        if "META-INF/sinf.xml" in archive.namelist() or not _encrypted(archive).isdisjoint(pages):
            source.bad(1, "the book is locked by DRM. Get a copy without it.", "page")
            return
        for number, name in enumerate(pages, 1):
            check_document_size(archive.getinfo(name).file_size, source.name)
            write_page(decode_page(archive.read(name), source), layout, source.name, xhtml=True)
            source.progress(number / len(pages))
    yield layout.document()


def _spine(archive: zipfile.ZipFile, layout: Layout) -> Iterator[str]:
    root = ElementTree.fromstring(archive.read("META-INF/container.xml")).find(".//{*}rootfile")
    if root is None:
        raise ValueError("it names no package")
    path = root.get("full-path", "")
    package = ElementTree.fromstring(archive.read(path))
    items = {item.get("id"): item for item in package.iterfind("{*}manifest/{*}item")}
    for reference in package.iterfind("{*}spine/{*}itemref"):
        item = items.get(reference.get("idref"))
        if item is not None and item.get("media-type") not in _PAGE_TYPES:
            item = items.get(item.get("fallback", ""))
        if item is None or item.get("media-type") not in _PAGE_TYPES:
            layout.leave_out("pages that are not HTML, or not in the book's manifest,")
        else:
            yield _member(posixpath.dirname(path), item.get("href", ""))


def _encrypted(archive: zipfile.ZipFile) -> set[str]:
    """Books without DRM list their fonts here too."""
    if "META-INF/encryption.xml" not in archive.namelist():
        return set()
    references = ElementTree.fromstring(archive.read("META-INF/encryption.xml")).iterfind(".//{*}CipherReference")
    return {_member("", reference.get("URI", "")) for reference in references}


def _member(folder: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(folder, unquote(link.partition("#")[0]))).lstrip("/")
