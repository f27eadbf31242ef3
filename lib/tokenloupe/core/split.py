"""The central type: a text cut into tokens, as columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import regex
from numpy.typing import NDArray

from tokenloupe.core.display import split_html
from tokenloupe.core.spans import Offsets, as_spans, merged_ranges
from tokenloupe.core.vocabulary import Kind, show_bytes
from tokenloupe.core.wording import counted, quoted_token

if TYPE_CHECKING:
    from tokenloupe.core.tokenizer import Tokenizer

_NOT_SPACE = regex.compile(r"\S+")
_NOT_BLANK = bytes(byte not in b" \t\n\r" for byte in range(256))


@dataclass(frozen=True, eq=False, repr=False)
class Split:
    """Token `i` has `ids[i]` and `kinds[i]`, and comes from `data[starts[i]:ends[i]]`.

    `data` is `text` in UTF-8. `unknown`, `dropped`, `changed` and `lost` are (n, 2) arrays of byte ranges in it.
    """

    tokenizer: "Tokenizer"
    text: str
    data: bytes
    ids: NDArray[np.int32]
    kinds: NDArray[np.uint8]
    starts: Offsets
    ends: Offsets
    unknown: Offsets
    dropped: Offsets
    changed: Offsets

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        shown = ", ".join(quoted_token(show_bytes(self.tokenizer.vocabulary.token_bytes[i])) for i in self.ids[:12])
        more = "…" if len(self) > 12 else ""
        return f"<Split by {self.tokenizer.name}, {counted(len(self), 'token')}: {shown}{more}>"

    def _repr_html_(self) -> str:
        return split_html(self)

    @cached_property
    def pieces(self) -> list[str]:
        r"""What each token stands for, for display, with \xNN for parts of characters."""
        ids, token_bytes = self.ids.tolist(), self.tokenizer.vocabulary.token_bytes
        shown = {token_id: show_bytes(token_bytes[token_id]) for token_id in set(ids)}
        return [shown[token_id] for token_id in ids]

    @property
    def spellings(self) -> list[str]:
        """Each token as its vocabulary writes it, such as `Ġthe` or `##ing`."""
        ids = self.ids.tolist()
        spelled = {token_id: self.tokenizer.vocabulary.spelling(token_id) for token_id in set(ids)}
        return [spelled[token_id] for token_id in ids]

    @cached_property
    def lost(self) -> Offsets:
        """The ranges that are unknown, or dropped and not whitespace."""
        if not len(self.dropped):
            return self.unknown
        # Most dropped ranges are skipped spaces, and there can be one for every word.
        not_blank = np.frombuffer(self.data.translate(_NOT_BLANK) + b"\0", bool)
        ranges = []
        for start, end in self.dropped[np.logical_or.reduceat(not_blank, self.dropped.ravel())[::2]].tolist():
            text, seen = self.data[start:end].decode(errors="surrogateescape"), 0
            for match in _NOT_SPACE.finditer(text):
                left = start + len(text[seen : match.start()].encode())
                start, seen = left + len(match[0].encode(errors="surrogateescape")), match.end()
                ranges.append((left, start))
        return merged_ranges(np.concatenate([self.unknown, as_spans(ranges)]))

    @property
    def lost_bytes(self) -> int:
        return _size(self.lost)

    @property
    def bytes_per_token(self) -> float:
        return len(self.data) / len(self) if len(self) else 0.0

    @cached_property
    def round_trip(self) -> bool:
        """Whether decoding the ids, less the added ones, gives the text back exactly."""
        return not self.lost_bytes and self.tokenizer.decode(self.ids[self.kinds != Kind.ADDED]) == self.text

    @property
    def warnings(self) -> list[str]:
        """What would harm a model that was given these ids."""
        found = []
        if unknown := _size(self.unknown):
            found.append(f"{counted(unknown, 'byte')} of the text became unknown tokens.")
        if dropped := self.lost_bytes - unknown:
            found.append(f"{counted(dropped, 'byte')} of the text vanished, with no token at all.")
        own = self.ids[self.kinds != Kind.ADDED]
        if 0 < len(own) < len(self):
            sides = (("starts", self.tokenizer.added_before, own[0]), ("ends", self.tokenizer.added_after, own[-1]))
            found += [
                f"{self.tokenizer.vocabulary.spelling(int(edge))} is doubled: the text {side} with it, "
                "and the model adds it too."
                for side, added, edge in sides
                if edge in added
            ]
        return found

    @property
    def notes(self) -> list[str]:
        """What is worth knowing but is how the tokenizer is meant to work."""
        found = []
        if changed := _size(self.changed):
            found.append(f"The tokenizer changed {counted(changed, 'byte')} (case, accents, width or whitespace).")
        if skipped := _size(self.dropped) + _size(self.unknown) - self.lost_bytes:
            found.append(f"It skipped {counted(skipped, 'byte')} of whitespace.")
        added = self.tokenizer.added_before + self.tokenizer.added_after
        if added and not (self.kinds == Kind.ADDED).any():
            names = " ".join(map(self.tokenizer.vocabulary.spelling, added))
            found.append(f"The count leaves out {counted(len(added), 'token')} that the model adds: {names}")
        return found

    def to_json(self) -> dict[str, Any]:
        """The split as plain lists, in the form that `tokenloupe split --json` prints."""
        kind_names = [kind.name.lower() for kind in Kind]
        return {
            "tokenizer": self.tokenizer.name,
            "ids": self.ids.tolist(),
            "pieces": self.pieces,
            "spans": np.column_stack([self.starts, self.ends]).tolist(),
            "kinds": [kind_names[kind] for kind in self.kinds.tolist()],
            "round_trip": self.round_trip,
            "lost": self.lost_bytes,
            "unknown": self.unknown.tolist(),
            "dropped": self.dropped.tolist(),
            "changed": self.changed.tolist(),
            "warnings": self.warnings,
            "notes": self.notes,
            "spellings": self.spellings,
        }


def _size(ranges: Offsets) -> int:
    return int(np.diff(ranges).sum())
