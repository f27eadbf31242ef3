"""Chunks for a stream of documents, and what the user should know about them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from tokenloupe.chunking.chunker import Chunk, Chunker
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document


@dataclass
class ChunkingRun:
    chunker: Chunker
    given: int = 0
    _broken: int = 0
    _trimmed: int = 0

    def __post_init__(self) -> None:
        self._losses = self.chunker._new_losses()

    def chunks(self, documents: Iterable[Document]) -> Iterator[Chunk]:
        for document in documents:
            for chunk in self.chunker.chunks(document):
                yield chunk
                self.given += 1
                self._broken += chunk.boundary in ("byte", "code point")
                self._trimmed += chunk.trimmed
                self._losses.see(chunk.ids)
            self._losses.finish(document)

    @property
    def warnings(self) -> list[str]:
        found = self._losses.warnings
        if self._broken:
            found.append(f"{counted(self._broken, 'chunk')} had to end inside a character; see the boundary field.")
        if self._trimmed:
            found.append(f"Trimming threw away {counted(self._trimmed, 'token')}.")
        return found
