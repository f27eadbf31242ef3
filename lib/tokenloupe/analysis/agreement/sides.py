"""What a tokenizer can be checked against."""

from collections.abc import Callable, Iterable, Sequence
from typing import SupportsIndex

from tokenloupe.analysis.vectorized.encoder import VectorizedEncoder
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.id_lists import parse_ids
from tokenloupe.engines.tokenizer import Tokenizer
from tokenloupe.errors import InputError
from tokenloupe.wording import counted

Ids = list[int]


class Side:
    name: str
    tokenizer: Tokenizer | None = None  # None where its ids are taken to be the first tokenizer's
    takes_any_text = True  # and so a difference can be shrunk

    def ids(self, documents: Sequence[Document], ours: Sequence[Ids]) -> Sequence[Ids | None]:
        """Each document's ids, or None where it says only that they are not `ours`."""
        raise NotImplementedError


class TokenizerSide(Side):
    tokenizer: Tokenizer

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool = False, add_special: bool = False) -> None:
        self.name, self.tokenizer = tokenizer.name, tokenizer
        # The point is to check the tokenizer's own engine, so the fast one never stands in.
        self._encoder = BulkEncoder(tokenizer, parse_special=parse_special, add_special=add_special, fast=False)

    def ids(self, documents: Sequence[Document], ours: Sequence[Ids] = ()) -> list[Ids]:
        return [row.tolist() for row in self._encoder.encode_documents(documents).rows()]


class VectorizedSide(Side):
    name = "the vectorized encoder"

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool = False, add_special: bool = False) -> None:
        self._encoder = VectorizedEncoder(tokenizer, parse_special=parse_special, add_special=add_special)

    def ids(self, documents: Sequence[Document], ours: Sequence[Ids]) -> list[Ids]:
        return [row.tolist() for row in self._encoder.encode([document.text for document in documents]).rows()]


class FunctionSide(Side):
    def __init__(self, encode: Callable[[str], Iterable[SupportsIndex]]) -> None:
        self.name, self._encode = getattr(encode, "__name__", "the function"), encode

    def ids(self, documents: Sequence[Document], ours: Sequence[Ids]) -> list[Ids]:
        return [[int(each) for each in self._encode(document.text)] for document in documents]


class ListedSide(Side):
    """Ids that were saved or pasted: any list for one document, or a line for each of several."""

    takes_any_text = False

    def __init__(self, listing: str, name: str, documents: int) -> None:
        self.name = name
        lines = [listing] if documents == 1 else listing.removesuffix("\n").split("\n")
        if len(lines) != documents:
            raise InputError(
                f"{name} has {counted(len(lines), 'line')} for {counted(documents, 'document')}. Give one for each."
            )
        self._lines = enumerate(lines, 1)

    def ids(self, documents: Sequence[Document], ours: Sequence[Ids]) -> list[Ids]:
        rows = []
        for _, (number, line) in zip(documents, self._lines, strict=False):
            try:
                rows.append(parse_ids(line))
            except InputError as error:
                raise InputError(f"{self.name}, list {number}: {error}") from None
        return rows
