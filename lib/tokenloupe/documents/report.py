"""What happened on the way, for the user to see."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from tokenloupe.core.wording import counted

_PLACES_KEPT = 10
_NAMES_KEPT = 3
_FIELDS_KEPT = 200


@dataclass
class ReadReport:
    """Filled in while documents are read. Its size does not grow with the corpus."""

    bytes_read: int = 0  # ends at the sum of the inputs' sizes
    skipped: int = 0
    skipped_places: list[str] = field(default_factory=list)  # the first few, each with its cause
    replaced_surrogates: int = 0
    empty_texts: int = 0
    first_empty: str = ""
    field_names: dict[str, None] = field(default_factory=dict)  # of each file's first records, in order
    _remarks: dict[str, tuple[int, list[str]]] = field(default_factory=dict)

    def skip(self, message: str) -> None:
        self.skipped += 1
        if len(self.skipped_places) < _PLACES_KEPT:
            self.skipped_places.append(message)

    def empty(self, place: str) -> None:
        self.empty_texts += 1
        self.first_empty = self.first_empty or place

    def saw_fields(self, records: Iterable[Mapping[str, object]]) -> None:
        """Keeps the names of their fields, and then those of the fields inside, as `meta.lang`."""
        outer = [(str(name), value) for record in records for name, value in record.items()]
        inner = (f"{name}.{key}" for name, value in outer if isinstance(value, dict) for key in value)
        for name in chain((name for name, _ in outer), inner):
            if len(self.field_names) < _FIELDS_KEPT:
                self.field_names[name] = None

    def note(self, name: str, remark: str) -> None:
        """Files with the same remark share one note."""
        files, names = self._remarks.get(remark, (0, []))
        if name not in names:
            self._remarks[remark] = files + 1, [*names, name][:_NAMES_KEPT]

    def add(self, other: "ReadReport") -> None:
        """Takes in what happened to other files, but not their progress."""
        self.skipped += other.skipped
        self.skipped_places = [*self.skipped_places, *other.skipped_places][:_PLACES_KEPT]
        self.replaced_surrogates += other.replaced_surrogates
        self.empty_texts += other.empty_texts
        self.first_empty = self.first_empty or other.first_empty
        for remark, (files, names) in other._remarks.items():
            before, known = self._remarks.get(remark, (0, []))
            self._remarks[remark] = before + files, [*known, *names][:_NAMES_KEPT]

    @property
    def notes(self) -> list[str]:
        notes = []
        for remark, (files, names) in self._remarks.items():
            more = f" and {files - len(names):,} more" if files > len(names) else ""
            notes.append(f"{', '.join(names)}{more}: {remark}")
        if self.empty_texts:
            notes.append(f"The text is empty in {counted(self.empty_texts, 'record')}, first at {self.first_empty}.")
        if self.replaced_surrogates:
            replaced = counted(self.replaced_surrogates, "lone surrogate")
            notes.append(f"Replaced {replaced} with U+FFFD, because UTF-8 cannot hold them.")
        return notes

    @property
    def skipped_summary(self) -> str | None:
        if not self.skipped:
            return None
        more = [f"and {self.skipped - _PLACES_KEPT:,} more"] if self.skipped > _PLACES_KEPT else []
        return "\n  ".join([f"Skipped {counted(self.skipped, 'bad record')}:", *self.skipped_places, *more])
