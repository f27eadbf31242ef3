"""Any number of vocabularies as sets of byte strings: who has each token."""

from collections.abc import Collection, Iterator, Sequence
from itertools import compress, repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Vocabulary, show_bytes
from tokenloupe.core.wording import counted, quoted

if TYPE_CHECKING:
    import pandas as pd

HOW_TOKENS_ARE_MATCHED = (
    "Tokens are matched by the bytes that they stand for. A word-start mark (Ġ, ▁, or WordPiece's lack of ##) "
    "counts as a space. Case is never folded, so a lower-casing tokenizer shares only lower-case tokens."
)
_ABSENT = -1
TokenRow = dict[str, str | int | None]


class Intersection(NamedTuple):
    """How many tokens these tokenizers all have, and no other has."""

    tokenizers: tuple[str, ...]
    tokens: int


class TokenSet:
    """Some tokens, with the id that each tokenizer gives them."""

    def __init__(self, title: str, vocabularies: dict[str, Vocabulary], ids: NDArray[np.int32]) -> None:
        """`ids` has a row for each of `vocabularies`, and a column for each token."""
        self.title, self._vocabularies, self._ids = title, vocabularies, ids
        own_columns = (f"{name} {column}" for name in vocabularies for column in ("id", "spelling"))
        self.columns = ["token", "hex", *own_columns]

    def __len__(self) -> int:
        return int(self._ids.shape[1])

    def narrowed(self, matches: dict[str, NDArray[np.int64]]) -> "TokenSet":
        """Those whose id in some tokenizer is among that tokenizer's `matches`."""
        found = [np.isin(ids, matches[name]) for name, ids in zip(self._vocabularies, self._ids, strict=True)]
        return TokenSet(f"{self.title}, and found by the search", self._vocabularies, self._ids[:, np.any(found, 0)])

    def rows(self, limit: int | None = None) -> Iterator[TokenRow]:
        """`hex` is the token exactly. Its id and spelling are None in a tokenizer that lacks it."""
        for ids in self._ids[:, :limit].T.tolist():
            cells: list[str | int | None] = []
            for vocabulary, token_id in zip(self._vocabularies.values(), ids, strict=True):
                if token_id == _ABSENT:
                    cells += [None, None]
                else:
                    piece = vocabulary.token_bytes[token_id]
                    cells += [token_id, vocabulary.spelling(token_id)]
            yield dict(zip(self.columns, [show_bytes(piece), piece.hex(" "), *cells], strict=True))

    def frame(self, limit: int | None = None) -> "pd.DataFrame":
        return self.frame_of(list(self.rows(limit)))

    def frame_of(self, rows: Sequence[TokenRow]) -> "pd.DataFrame":
        """For rows that are already at hand."""
        from tokenloupe.core.frames import as_frame

        return as_frame(rows, self.columns).astype({f"{name} id": "Int64" for name in self._vocabularies})


class VocabularySets:
    """The ordinary tokens of these tokenizers, each byte string once, grouped by which of them have it."""

    def __init__(self, tokenizers: Sequence[Tokenizer], names: Sequence[str] = ()) -> None:
        """`names` stand in for the tokenizers' own."""
        self.tokenizers = tokenizers
        self.names = _distinct(names or [each.name for each in tokenizers])
        self._vocabularies = [each.vocabulary for each in tokenizers]
        self._ids = _matched_ids(self._vocabularies)
        self._groups, self._owners = _grouped(self._ids != _ABSENT)
        self._sizes = np.bincount(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def intersections(self) -> list[Intersection]:
        """Every one that has tokens, the largest first. Each token is in exactly one."""
        found = zip(self._owners.T.tolist(), self._sizes.tolist(), strict=True)
        ordered = sorted(found, key=lambda each: (each[1], each[0]), reverse=True)
        return [Intersection(tuple(compress(self.names, owners)), size) for owners, size in ordered]

    def shared_counts(self) -> list[list[int]]:
        """What each pair shares, whoever else has it. The diagonal holds the size of each set."""
        counts: list[list[int]] = ((self._owners * self._sizes) @ self._owners.T).tolist()
        return counts

    def summary(self) -> str:
        """The answer in a few sentences, for two tokenizers or more."""
        sizes, shared = dict(self.intersections()), self.shared_counts()
        own = [sizes.get((name,), 0) for name in self.names]
        common = sizes.get(tuple(self.names), 0)
        of_all = f"{common:,} of their {counted(len(self), 'different token')}"
        if len(self.names) == 2:
            a, b = self.names
            return f"{a} and {b} share {of_all}. {a} has {own[0]:,} of its own, and {b} has {own[1]:,}."
        sentences = [f"All {len(self.names)} share {of_all}."]
        pairs = [(one, other) for one in range(len(own)) for other in range(one + 1, len(own))]
        one, other = max(pairs, key=lambda pair: shared[pair[0]][pair[1]])
        if shared[one][other] > common:
            sentences.append(
                f"No pair shares more than {self.names[one]} and {self.names[other]} do: {shared[one][other]:,}."
            )
        if most := max(own):
            leaders = [name for name, count in zip(self.names, own, strict=True) if count == most]
            verb = "has" if len(leaders) == 1 else "each have"
            sentences.append(f"{_in_words(leaders)} {verb} the most that no other has: {most:,}.")
        return " ".join(sentences)

    def only_in(self, names: Collection[str]) -> TokenSet:
        """The tokens that all of these have and the others lack."""
        chosen = self._marked(names)
        groups = (chosen == self._owners.T).all(axis=1)
        return self._tokens("In" if chosen.all() else "Only in", groups, chosen, shown=chosen)

    def shared_by(self, names: Collection[str]) -> TokenSet:
        """The tokens that all of these have, whoever else does."""
        chosen = self._marked(names)
        return self._tokens("In", np.all(self._owners[chosen], axis=0), chosen, shown=np.ones_like(chosen))

    def _marked(self, names: Collection[str]) -> NDArray[np.bool_]:
        for name in names:
            if name not in self.names:
                choices = ", ".join(self.names)
                raise InputError(f"{quoted(name)} is not among the tokenizers compared. Choose from: {choices}.")
        return np.array([name in names for name in self.names])

    def _tokens(
        self, lead: str, groups: NDArray[np.bool_], chosen: NDArray[np.bool_], shown: NDArray[np.bool_]
    ) -> TokenSet:
        """The chosen tokenizers come first, and the tokens are in the order of the ids in the earliest of them."""
        places = [*np.flatnonzero(chosen).tolist(), *np.flatnonzero(shown & ~chosen).tolist()]
        tokens = np.flatnonzero(groups[self._groups])
        tokens = tokens[np.argsort(self._ids[places[0], tokens])]
        vocabularies = {self.names[place]: self._vocabularies[place] for place in places}
        title = f"{lead} {_in_words(list(compress(self.names, chosen)))}"
        return TokenSet(title, vocabularies, self._ids[:, tokens][places])


def _matched_ids(vocabularies: Sequence[Vocabulary]) -> NDArray[np.int32]:
    """A row for each vocabulary, and a column for each byte string that any of them has."""
    tables = [each.id_by_bytes for each in vocabularies]
    # Each looks up its tokens in the larger ones, less those that a smaller one has already found there.
    waiting = sorted(range(len(tables)), key=lambda place: len(tables[place]))
    found = [np.zeros(each.highest_id + 1, bool) for each in vocabularies]
    blocks = []
    while waiting:
        place = waiting.pop(0)
        ids = np.fromiter(tables[place].values(), np.int32, len(tables[place]))
        is_new = ~found[place][ids]
        block = np.full((len(tables), int(is_new.sum())), _ABSENT, np.int32)
        block[place] = ids[is_new]
        for larger in waiting:
            pieces = compress(tables[place], is_new.tolist())
            twins = np.fromiter(map(tables[larger].get, pieces, repeat(_ABSENT)), np.int32, block.shape[1])
            block[larger] = twins
            found[larger][twins[twins != _ABSENT]] = True
        blocks.append(block)
    return np.hstack(blocks)


def _grouped(has: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """A group number for each column, and the column that each group stands for. `np.unique` is far slower."""
    groups = np.zeros(has.shape[1], np.intp)
    for row in has:
        halves = groups * 2 + row
        groups = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
    examples = np.zeros(groups.max(initial=-1) + 1, np.intp)
    examples[groups] = np.arange(len(groups))
    return groups, has[:, examples]


def _distinct(names: Sequence[str]) -> list[str]:
    """A name that is taken gets a number: `gpt2`, `gpt2 (2)`."""
    taken: list[str] = []
    for name in names:
        free, number = name, 1
        while free in taken:
            number += 1
            free = f"{name} ({number})"
        taken.append(free)
    return taken


def _in_words(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
