"""What a tokenizer can be checked against."""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import SupportsIndex

from tokenloupe.analysis.vectorized.encoder import VectorizedEncoder
from tokenloupe.core.blocks import listed_ids
from tokenloupe.core.errors import InputError
from tokenloupe.core.id_lists import parse_ids
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import as_typed, counted
from tokenloupe.documents.document import Document
from tokenloupe.engines.bulk import BulkEncoder, IdArray

IdList = list[int]


class Side:
    """A source of ids for documents: a tokenizer, a function, a program or saved ids."""

    name: str
    tokenizer: Tokenizer | None = None  # None where its ids are taken to be the first tokenizer's
    complaint = ""  # what it said of the first difference
    takes_any_text = True  # and so a difference can be shrunk

    def ids(self, documents: Sequence[Document], ours: Sequence[IdList]) -> Sequence[IdList | None]:
        """Each document's ids, or None where it says only that they are not `ours`."""
        raise NotImplementedError


class TokenizerSide(Side):
    tokenizer: Tokenizer

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool = False, add_special: bool = False) -> None:
        self.name, self.tokenizer = tokenizer.name, tokenizer
        # The point is to check the tokenizer's own engine, so the fast one never stands in.
        self._encoder = BulkEncoder(tokenizer, parse_special=parse_special, add_special=add_special, fast=False)

    def ids(self, documents: Sequence[Document], ours: Sequence[IdList] = ()) -> list[IdList]:
        return list(map(listed_ids, self.arrays(documents)))

    def arrays(self, documents: Sequence[Document]) -> list[IdArray]:
        return self._encoder.encode_documents(documents).rows()


class VectorizedSide(Side):
    name = "the vectorized encoder"

    def __init__(self, tokenizer: Tokenizer, *, parse_special: bool = False, add_special: bool = False) -> None:
        self._encoder = VectorizedEncoder(tokenizer, parse_special=parse_special, add_special=add_special)

    def ids(self, documents: Sequence[Document], ours: Sequence[IdList]) -> list[IdList]:
        return list(map(listed_ids, self._encoder.encode([document.text for document in documents]).rows()))


class FunctionSide(Side):
    def __init__(self, encode: Callable[[str], Iterable[SupportsIndex]]) -> None:
        self.name, self._encode = getattr(encode, "__name__", "the function"), encode

    def ids(self, documents: Sequence[Document], ours: Sequence[IdList]) -> list[IdList]:
        rows = []
        for document in documents:
            given = self._encode(document.text)
            try:
                rows.append(list(map(operator.index, given)))
            except TypeError:
                shown = as_typed(repr(given))
                raise InputError(f"{self.name} returned {shown}. It must return one flat list of ids.") from None
        return rows


class ListedSide(Side):
    """Ids that were saved or pasted: any list for one document, or a line or an inner list for each of several."""

    takes_any_text = False

    def __init__(self, listing: str, name: str, documents: int) -> None:
        self.name = name
        lines = [listing] if documents == 1 else id_rows(listing)
        if not any(line.strip() for line in lines[documents:]):
            del lines[documents:]
        if len(lines) != documents:
            raise InputError(
                f"{name} has {counted(len(lines), 'list')} of ids for {counted(documents, 'document')}. "
                "Give a line for each."
            )
        self._lines = enumerate(lines, 1)

    def ids(self, documents: Sequence[Document], ours: Sequence[IdList]) -> list[IdList]:
        rows = []
        for _, (number, line) in zip(documents, self._lines, strict=False):
            try:
                rows.append(parse_ids(line))
            except InputError as error:
                raise InputError(f"{self.name}, list {number}: {error}") from None
        return rows


def joined_lines(documents: Iterable[Document], listing: str) -> str | None:
    """A warning, if the ids look made for each line of one document. They are joined, and differ at every line end."""
    first = list(islice(documents, 2))
    lists = sum(bool(row.strip()) for row in id_rows(listing))
    if len(first) == 1 and 1 < lists == sum(bool(line.strip()) for line in first[0].text.split("\n")):
        return f"The ids have a list for each of the {lists:,} lines, but the text is read as one document."
    return None


def id_rows(listing: str) -> list[str]:
    """Its inner lists, or else its lines."""
    if re.fullmatch(r"\s*\[(?:\s*\[[^\[\]]*\]\s*+,?)+\s*\]\s*", listing):
        return re.findall(r"\[[^\[\]]*\]", listing)
    return listing.removesuffix("\n").split("\n")
