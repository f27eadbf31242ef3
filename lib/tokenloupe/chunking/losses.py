"""The text that chunks hold, but that their tokenizers lose."""

from collections.abc import Sequence

from tokenloupe.chunking.options import ChunkOptions
from tokenloupe.chunking.text import Limit
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import place_of
from tokenloupe.engines.losses import Losses, LossFinder


class ChunkLosses:
    """Counts the documents that lose text, for each tokenizer that the chunks must fit."""

    def __init__(self, limits: Sequence[Limit], options: ChunkOptions) -> None:
        parse_special = options.parse_special
        self._adds_text = bool(options.prefix or options.with_headings)
        self._finders = [LossFinder(limit.encoder.tokenizer, parse_special=parse_special) for limit in limits]
        self._losses = [Losses() for _ in limits]
        self._saw_unknown = False

    def see(self, ids: Sequence[int]) -> None:
        """The ids of a chunk, which are the first tokenizer's."""
        self._saw_unknown = self._saw_unknown or self._finders[0].has_unknown(ids)

    def finish(self, document: Document) -> None:
        """After a document's chunks."""
        # An unknown token may come from a prefix, so then the text is encoded alone.
        has_unknown = None if self._saw_unknown and self._adds_text else self._saw_unknown
        for finder, losses in zip(self._finders, self._losses, strict=True):
            if finder.loses(document.text, has_unknown):
                finder.note(losses, document.text, place_of(document))
            has_unknown = None
        self._saw_unknown = False

    @property
    def warnings(self) -> list[str]:
        pairs = zip(self._finders, self._losses, strict=True)
        return [warning for finder, losses in pairs for warning in losses.warnings(finder.tokenizer.name)]
