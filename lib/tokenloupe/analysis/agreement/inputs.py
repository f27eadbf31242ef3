"""Texts to check on, other than documents as they are read."""

from collections.abc import Iterable, Iterator

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress
from tokenloupe.documents.document import Document, utf8_size
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.report import ReadReport
from tokenloupe.documents.source import OpenFile
from tokenloupe.engines.hard_cases import HARD_CASES

DEFAULT_SEPARATOR = "<|endoftext|>"
HARD_CASES_SOURCE = "hard cases"


def hard_cases() -> list[Document]:
    return [Document(name, text, HARD_CASES_SOURCE, line) for line, (name, text) in enumerate(HARD_CASES.items(), 1)]


def reported(documents: Iterable[Document], stage: str, progress: Progress, total: int = 0) -> Iterator[Document]:
    """With progress, for texts that pass through no `Reading`. `total` is their bytes, if that is known."""
    done = 0
    for document in documents:
        progress(stage, done, total)
        yield document
        done += utf8_size(document.text)
    progress(stage, done, total)


def first_block(file: InputFile, size: int, options: ReadOptions) -> Document:
    """At most `size` bytes from the file's start, cut before their last separator and never inside a character."""
    data = bytearray()
    for block in OpenFile(file, options, ReadReport()).utf8_blocks():
        data += block
        if len(data) > size:
            break
    while size < len(data) and data[size] & 0xC0 == 0x80 and size:
        size -= 1
    end = data.rfind((options.separator or DEFAULT_SEPARATOR).encode(), 0, size)
    if not size or not data:
        raise InputError(f"No whole character of {file.name} lies within --bytes, so nothing would be proved.")
    try:
        return Document(file.name, data[: end if end > 0 else size].decode(), file.name)
    except UnicodeDecodeError as error:
        raise InputError(f"{file.name} is not UTF-8 at byte {error.start:,}. Name its --encoding.") from None
