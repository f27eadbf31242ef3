"""One pass over the user's inputs, which keeps what happened on the way."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.progress import Progress, no_progress
from tokenloupe.documents.document import Document
from tokenloupe.documents.inputs import InputFile, find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reader import read_inputs
from tokenloupe.documents.report import ReadReport

_STEP = 100_000


@dataclass
class Reading:
    """What each face hands to the library. Afterwards it shows the `notes` and `warnings`."""

    files: list[InputFile]
    options: ReadOptions
    progress: Progress = no_progress
    report: ReadReport = field(default_factory=ReadReport)
    _left_out: str = ""

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @property
    def notes(self) -> list[str]:
        return self.report.notes

    @property
    def warnings(self) -> list[str]:
        return list(filter(None, [self.report.skipped_summary, self._left_out]))

    def documents(
        self, *keep_fields: str | None, conversations: bool = False, chat: bool = False, keep_blank: bool = False
    ) -> Iterator[Document]:
        kept = tuple(filter(None, keep_fields))
        chat = chat or self.options.chat
        options = msgspec.structs.replace(
            self.options, keep_fields=kept, conversations=conversations, chat=chat, keep_blank=keep_blank
        )
        shown, total, characters = -1, self.size, 0
        for document in read_inputs(self.files, options, self.report):
            characters += len(document.text)
            # A table or a generator has no size, so its progress is the text so far, in steps.
            done = self.report.bytes_read if total else characters - characters % _STEP
            if done != shown:
                self.progress("Reading", shown := done, total)
            yield document

    def one_text(self, number: int | None) -> str:
        """The text of that document. Without a `number`, the first."""
        documents = self.documents()
        chosen = next((each for place, each in enumerate(documents) if place == (number or 0)), None)
        if chosen is None:
            raise InputError(
                f"The input has no document {number or 0}, counting from 0. `tokenloupe count` says how many it has."
            )
        if number is None and next(documents, None) is not None:
            self._left_out = (
                f"The input holds several documents, and this is only the first ({chosen.source}, line {chosen.line}). "
                "--document 1 shows the next; --input-format text takes a file as it is."
            )
        return chosen.text

    def holds(self, path: str | Path) -> bool:
        """Whether that file, which exists, is among the inputs."""
        return any(
            file.kind == "path" and not file.archive and Path(file.location).samefile(path) for file in self.files
        )

    def include(self, path: str) -> None:
        if not self.holds(path):
            self.files[:0] = find_inputs([path])
