"""Which format a file has. A format's module is imported when it is met."""

import re
from collections.abc import Iterator
from importlib import import_module

from tokenloupe.core.errors import InputError
from tokenloupe.documents import spool
from tokenloupe.documents.document import Document
from tokenloupe.documents.encoding import NotTextError
from tokenloupe.documents.example_shapes import header_names, looks_like_examples
from tokenloupe.documents.fields import names_text
from tokenloupe.documents.formats import markup
from tokenloupe.documents.formats.names import content_suffix, named_format
from tokenloupe.documents.options import InputFormat
from tokenloupe.documents.source import OpenFile

# The other formats have modules of their own names.
_MODULES = {"jsonl": "json_files", "json": "json_files", "csv": "delimited", "tsv": "delimited"}
_STARTS_AS_JSON = re.compile(rb'(\xef\xbb\xbf)?[\s\[]*\{\s*"')
_RECORD_LINES = re.compile(rb'\{"[^\n]*\}\r?\n\{"')
_WITH_RECORDS = ("rows", "jsonl", "json", "csv", "tsv", "xlsx", "parquet", "arrow")
_BINARY = ("xlsx", "parquet", "pdf", "docx", "epub")


def read(source: OpenFile) -> Iterator[Document]:
    options = source.options
    are_rows = source.file.kind == "objects" or source.head.startswith(spool.SIGNATURE)
    name = "rows" if are_rows else format_of(source)
    if options.chat and name not in _WITH_RECORDS:
        if source.file.listed:  # such as a README beside the data
            source.note("passed over, because --chat needs records, and this has none.")
            return iter(())
        raise InputError(
            f"{source.name} was taken for {name}, but --chat needs records, as in JSON, JSON Lines, Parquet or CSV. "
            "--input-format names its format."
        )
    if name != "text" and (options.per != "file" or (options.separator and name not in ("csv", "tsv"))):
        source.note(f"--per and --separator cut only plain text, and this was read as {name}.")
    documents: Iterator[Document] = import_module(f"{__package__}.{_MODULES.get(name, name)}").read(source)
    return documents


def format_of(source: OpenFile) -> str:
    """The format that was asked for, or else the one that the file shows."""
    asked = source.options.format
    if asked in ("html", "rtf"):
        return markup.markup_to_read(source, asked) or _detect(source)
    if asked:
        return asked
    if (found := _detect(source)) == "text":
        markup.note_markup(source)
    return found


def _detect(source: OpenFile) -> InputFormat:
    """By content where that is certain, then by name, then by the first line."""
    if source.options.chat and not source.file.listed and _STARTS_AS_JSON.match(source.head):
        return "jsonl" if named_format(source.name) == "jsonl" else "json"
    if source.file.kind == "text":
        return "text"
    named = named_format(source.name)
    if found := _by_signature(source, named):
        return found
    if named and named != "text":
        return named
    wanted = source.options.text_field
    # Scrapy calls JSON Lines so, and no Julia source starts like this.
    if content_suffix(source.name) == ".jl" and re.match(r'\s*(\[\s*)?\{\s*"', source.head_text):
        return "jsonl"
    # Source code and notes stay text, however much they look like data.
    if wanted or (not content_suffix(source.name) and not source.options.separator and source.options.per == "file"):
        start = source.head_text[:65536].lstrip()
        keys = re.findall(r'"([^"\\\n]{1,200})"\s*:', start) if re.match(r'(\[\s*)?\{\s*"', start) else []
        if keys and (wanted or source.options.chat or any(names_text(key, None) for key in keys)):
            source.note("read as JSON records. --input-format text takes it as it is.")
            return "json"
        cells = re.split(r"[,;\t|]", re.split(r"[\r\n]", start, maxsplit=1)[0])
        if (named_by := header_names(source.options)) and any(names_text(cell.strip('" '), named_by) for cell in cells):
            return "csv"
        if looks_like_examples(keys) or {"from", "value"} <= set(keys):
            source.note("read as plain text, though it looks like fine-tuning data, which --chat reads.")
        if wanted:
            source.note("read as plain text, which has no fields. --input-format names another format.")
    elif source.options.per == "file" and _RECORD_LINES.match(source.head):
        source.note("read as plain text, though it looks like JSON Lines. --input-format jsonl reads its records.")
    elif source.options.per == "file" and _starts_as_tsv(source):
        source.note("read as plain text, though it looks like a table. --input-format tsv reads its rows.")
    return "text"


def _starts_as_tsv(source: OpenFile) -> bool:
    """Excel calls such a file "Unicode text", and names it .txt."""
    if b"\t" not in source.head[:200]:
        return False
    cells = re.split(r"[\r\n]", source.head_text[:2000], maxsplit=1)[0].split("\t")
    return len(cells) > 1 and any(names_text(cell, None) for cell in cells)


def _by_signature(source: OpenFile, named: InputFormat | None) -> InputFormat | None:
    head, name = source.head, source.name
    if re.match(rb"%PDF-\d", head):
        return "pdf"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if re.match(rb"(?s)ARROW1\0\0|FEA1\0|\xff{4}...\0\x10\0\0\0", head):
        return "arrow"
    if head.startswith(b"PK\x03\x04"):
        if named in _BINARY:
            return named
        if b"mimetypeapplication/epub+zip" in head[:100] or b"META-INF/container.xml" in head:
            return "epub"
        if b"word/document" in head or b"xl/workbook" in head:
            return "docx" if b"word/document" in head else "xlsx"
        raise NotTextError(
            f"{name} is a zip archive or a file built on one. An archive is read when it is a file whose name "
            "ends in .zip, and not inside another. Save other documents as docx, xlsx, PDF or text."
        )
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise NotTextError(f"{name} is an old or password-protected Office file. Save it as plain xlsx or docx.")
    if head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]:
        raise NotTextError(
            f"{name} is a tar archive. An archive is read when it is a file with a name such as .tar or .tar.gz, "
            "and not inside another. Rename it or unpack it."
        )
    if head.startswith(b"version https://git-lfs.github.com/spec/"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull` first.")
    return None
