"""A vocabulary as columns, for searching it and seeing what it is made of."""

import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tokenloupe.analysis.characters import SCRIPTS, Trait, code_points, scripts_of, traits_of
from tokenloupe.analysis.options import SearchBy, VocabOptions
from tokenloupe.analysis.vocabularies.spellings import SpelledQuery, read_spelling
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind, show_bytes
from tokenloupe.core.wording import as_typed, quoted

if TYPE_CHECKING:
    import pandas as pd

KINDS = ["words", "digits", "whitespace", "punctuation", "mixed", "parts of characters", "special"]
Places = NDArray[np.intp]  # rows of the table, which are in order of id


class Entry(NamedTuple):
    """One token, as a row of the vocabulary's table."""

    id: int
    token: str  # for display, with \xNN for parts of characters
    spelling: str  # in the tokenizer's own file
    length: int  # in bytes
    kind: str
    script: str


class VocabularyTable:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer, vocabulary = tokenizer, tokenizer.vocabulary
        self.ids = vocabulary.ids
        self.lengths = vocabulary.lengths[self.ids]
        pieces = list(map(vocabulary.token_bytes.__getitem__, self.ids.tolist()))
        texts = list(map(show_bytes, pieces))
        self._bytes, self._texts = pa.array(pieces, pa.binary()), pa.array(texts, pa.string())

        own_kinds = vocabulary.kinds[self.ids]
        for place in np.flatnonzero(own_kinds == Kind.PARTIAL).tolist():
            texts[place] = pieces[place].decode(errors="ignore")
        # A space before each token keeps empty ones from having no characters to reduce over.
        codes = code_points(" " + " ".join(texts))
        sizes = np.fromiter(map(len, texts), np.int64, len(texts)) + 1
        starts, scripts = np.cumsum(sizes) - sizes, scripts_of(codes)
        visible = np.bitwise_or.reduceat(traits_of(codes), starts) & (Trait.LETTER | Trait.DIGIT | Trait.SYMBOL)
        tests = {
            "special": own_kinds > Kind.PARTIAL,
            "parts of characters": own_kinds == Kind.PARTIAL,
            "whitespace": visible == 0,
            "words": visible == Trait.LETTER,
            "digits": visible == Trait.DIGIT,
            "punctuation": visible == Trait.SYMBOL,
        }
        self.kinds = np.select(list(tests.values()), [KINDS.index(name) for name in tests], KINDS.index("mixed"))
        highest, lowest = (
            np.maximum.reduceat(scripts, starts),
            np.minimum.reduceat(np.where(scripts, scripts, 255), starts),
        )
        self.scripts = np.select(
            [tests["special"] | (highest == 0), highest == lowest], [0, highest.astype(int)], SCRIPTS.index("Mixed")
        )

    def entries(self, places: Places) -> list[Entry]:
        spelling = self.tokenizer.vocabulary.spelling
        columns = (column[places].tolist() for column in (self.ids, self.lengths, self.kinds, self.scripts))
        return [
            Entry(token_id, text, spelling(token_id), length, KINDS[kind], SCRIPTS[script])
            for text, token_id, length, kind, script in zip(self._texts.take(places).to_pylist(), *columns, strict=True)
        ]

    def places_of(self, ids: Collection[int] | NDArray[np.int64]) -> Places:
        return self.ids.searchsorted(np.fromiter(ids, np.int64, len(ids)))

    def frame(self, places: Places) -> "pd.DataFrame":
        from tokenloupe.core.frames import as_frame

        return as_frame([entry._asdict() for entry in self.entries(places)], Entry._fields)

    def find(self, options: VocabOptions, spelled: SpelledQuery | None = None) -> Places:
        return self.search(
            options.search or "",
            options.search_by,
            spelled=spelled,
            ignore_case=options.ignore_case,
            scripts=options.script,
            kinds=options.kind,
            lengths=(options.min_length, options.max_length or 2**62),
        )

    def search(
        self,
        query: str = "",
        by: SearchBy = "text",
        *,
        spelled: SpelledQuery | None = None,
        ignore_case: bool = False,
        scripts: Collection[str] = (),
        kinds: Collection[str] = (),
        lengths: tuple[int, int] | None = None,
    ) -> Places:
        """The entries that match `query` or `spelled`, and pass the filters: shortest first, unless by regex or id."""
        found = self._matches(query, by, ignore_case) if query else np.ones(len(self.ids), bool)
        if spelled:
            found = found | self._spelled_matches(spelled, ignore_case)
        for column, names, wanted in ((self.scripts, SCRIPTS, scripts), (self.kinds, KINDS, kinds)):
            if unknown := [name for name in wanted if name not in names]:
                raise InputError(f"There is no {quoted(unknown[0])} to filter by. Choose from: {', '.join(names)}.")
            if wanted:
                found = found & np.isin(column, [names.index(name) for name in wanted])
        if lengths:
            found = found & (lengths[0] <= self.lengths) & (self.lengths <= lengths[1])
        places = np.flatnonzero(found)
        if not query or by in ("regex", "id"):
            return places
        return places[np.argsort(self.lengths[places], kind="stable")]

    def _matches(self, query: str, by: SearchBy, ignore_case: bool) -> NDArray[np.bool_]:
        if by == "id":
            return _in_ranges(self.ids, query)
        found: Any
        if by == "regex":
            try:  # RE2 takes time in proportion to the text, whatever the pattern
                found = pc.match_substring_regex(self._texts, query, ignore_case=ignore_case)
            except pa.ArrowInvalid as error:
                raise InputError(f"{as_typed(query)} is not a regex that RE2 takes: {error}") from None
        elif by != "bytes" and ignore_case:
            found = pc.match_substring(self._texts, query, ignore_case=True)
        else:
            found = pc.match_substring(
                self._bytes, _hex_bytes(query) if by == "bytes" else query.encode(errors="replace")
            )
        return np.asarray(found.to_numpy(zero_copy_only=False), bool)

    def _spelled_matches(self, spelled: SpelledQuery, ignore_case: bool) -> NDArray[np.bool_]:
        match = pc.match_substring if spelled.relation == "hold" else pc.starts_with
        if ignore_case and spelled.is_text:
            found = match(self._texts, spelled.piece.decode(), ignore_case=True)
        else:
            found = match(self._bytes, spelled.piece)
        matches = np.asarray(found.to_numpy(zero_copy_only=False), bool)
        return matches & (self.lengths == len(spelled.piece)) if spelled.relation == "are" else matches

    def composition(self) -> dict[str, dict[str, int]]:
        """The number of entries by kind, by script, and by length in bytes."""

        def counts(column: NDArray[Any], names: list[str]) -> dict[str, int]:
            return {name: count for name, count in zip(names, np.bincount(column).tolist(), strict=False) if count}

        return {
            "kind": counts(self.kinds, KINDS),
            "script": dict(sorted(counts(self.scripts, SCRIPTS).items(), key=lambda item: -item[1])),
            "length": counts(np.minimum(self.lengths, 17), [*map(str, range(17)), "17+"]),
        }

    def longest(self, count: int) -> list[Entry]:
        lengths = np.where(self.kinds == KINDS.index("special"), 0, self.lengths)
        return self.entries(np.argsort(-lengths, kind="stable")[:count])


def search_all(tables: Sequence[VocabularyTable], options: VocabOptions) -> tuple[list[Places], str | None]:
    """The matches in each table, and a note if the query was read as a file's spelling. All read it alike."""
    query = options.search or ""
    spelled = read_spelling(query) if options.search_by == "text" else None
    if spelled and spelled.is_doubtful:
        is_a_token = any(table.tokenizer.vocabulary.find(spelled.piece) is not None for table in tables)
        if not is_a_token or any(len(table.search(query, ignore_case=options.ignore_case)) for table in tables):
            spelled = None
    return [table.find(options, spelled) for table in tables], spelled.note(query) if spelled else None


def _hex_bytes(query: str) -> bytes:
    try:
        return bytes.fromhex(re.sub(r"0x|\\x|[,<>]", " ", query.lower()))
    except ValueError:
        raise InputError(f"{as_typed(query)} is not bytes. Write pairs of hex digits, such as f0 9f.") from None


def _in_ranges(ids: NDArray[np.int64], query: str) -> NDArray[np.bool_]:
    found = np.zeros(len(ids), bool)
    for word in re.findall(r"[^\s,\[\]]+", query):
        if not (match := re.fullmatch(r"([0-9]{1,10})(?:-([0-9]{1,10}))?", word)):
            raise InputError(f"{quoted(word)} is not an id or a range of ids, such as 100-120.")
        found[ids.searchsorted(int(match[1])) : ids.searchsorted(int(match[2] or match[1]), "right")] = True
    return found
