"""One open file, as the formats see it."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import IO

from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates
from tokenloupe.documents.compression import BLOCK_BYTES
from tokenloupe.documents.encoding import Charset, detect_encoding, to_utf8
from tokenloupe.documents.inputs import InputFile
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.report import ReadReport
from tokenloupe.documents.streams import read_blocks


class OpenFile:
    """A format takes the content once: by `utf8_blocks` or by `seekable`."""

    def __init__(self, file: InputFile, options: ReadOptions, report: ReadReport) -> None:
        self.file, self.name, self.options, self.report = file, file.name, options, report
        self._start = report.bytes_read
        self._noted: set[str] = set()
        self._rest = iter([b""]) if file.kind == "objects" else read_blocks(file, report)
        self.head = next(self._rest, b"")
        self.head_is_all = len(self.head) < BLOCK_BYTES

    @cached_property
    def encoding(self) -> Charset:
        encoding = detect_encoding(self.head, self.name, whole=self.head_is_all, given=self.options.encoding)
        if encoding.guessed:
            self.note(f"{encoding.remark} If that is wrong, give --encoding.")
        return encoding

    @cached_property
    def head_text(self) -> str:
        """For judging the layout only."""
        return next(to_utf8([self.head], self.encoding)).decode(errors="replace")

    def utf8_blocks(self) -> Iterator[bytes]:
        return to_utf8(chain([self.head], self._rest), self.encoding)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """For formats that keep their index at the end. Pipes and packed files go through a temporary file."""
        if self.file.fingerprint and self.file.archive is None:
            with self.file.open() as stream:
                if stream.read(16) == self.head[:16]:
                    stream.seek(0)
                    yield stream
                    return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(chain([self.head], self._rest))
            copy.seek(0)
            yield copy

    def progress(self, share: float) -> None:
        self.report.bytes_read = max(self.report.bytes_read, self._start + int(share * self.file.size))

    def note(self, remark: str) -> None:
        if remark not in self._noted:
            self._noted.add(remark)
            self.report.note(self.name, remark)

    def without_surrogates(self, text: str) -> str:
        text, replaced = replace_surrogates(text)
        self.report.replaced_surrogates += replaced
        return text

    def bad(self, line: int, cause: str, unit: str = "line") -> None:
        """Stop at a bad record, or note it if they are to be skipped."""
        message = f"{self.name}, {unit} {line}: {cause}"
        if not self.options.skip_bad:
            raise InputError(f"{message} --skip-bad leaves such records out.")
        self.report.skip(message)
