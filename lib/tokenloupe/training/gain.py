"""What an adapted tokenizer gains or costs: tokens before and after, and how much of a text changes its ids."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.workspace.paths import SAMPLE_FOLDER

_BATCH_BYTES = 4_000_000


class Gain(NamedTuple):
    """The tokens that one input file takes, before and after. `_asdict()` gives its JSON."""

    source: str
    bytes: int
    before: int
    after: int

    @property
    def saved_share(self) -> float:
        """Of the tokens before. It is negative where the text has become dearer."""
        return 1 - self.after / self.before if self.before else 0.0


def gains(before: Tokenizer, after: Tokenizer, texts_by_source: Mapping[str, Iterable[str]]) -> list[Gain]:
    """A row for each source, as `TrainingSample.by_source` and `.held_out_by_source` give them."""
    old, new = BulkEncoder(before), BulkEncoder(after)
    rows = []
    for source, texts in texts_by_source.items():
        size = old_tokens = new_tokens = 0
        for batch in batched((Document("", text, source) for text in texts), _BATCH_BYTES):
            batch_texts = [document.text for document in batch]
            size += sum(map(utf8_size, batch_texts))
            old_tokens += len(old.encode(batch_texts).ids)
            new_tokens += len(new.encode(batch_texts).ids)
        rows.append(Gain(source, size, old_tokens, new_tokens))
    return rows


def total(rows: Sequence[Gain]) -> Gain:
    """All the rows as one."""
    return Gain("all", sum(row.bytes for row in rows), sum(row.before for row in rows), sum(row.after for row in rows))


def reference_text() -> str:
    """English prose, which stands for the text that a model already knows."""
    return (SAMPLE_FOLDER / "prose.md").read_text(encoding="utf-8")


def changed_share(
    before: Tokenizer, after: Tokenizer, texts: Iterable[str], old_ids: Sequence[int] | None = None
) -> float:
    """The share of the texts' old tokens that are no longer there, with the same id over the same bytes.

    `old_ids` gives the old id of each new one, for a tokenizer that was numbered anew.
    """
    changed = tokens = 0
    for text in texts:
        old, new = before.split(text), after.split(text)
        new_ids = new.ids.tolist() if old_ids is None else [old_ids[each] for each in new.ids.tolist()]
        kept = set(zip(new_ids, new.starts.tolist(), new.ends.tolist(), strict=True))
        old_tokens = zip(old.ids.tolist(), old.starts.tolist(), old.ends.tolist(), strict=True)
        changed += sum(token not in kept for token in old_tokens)
        tokens += len(old)
    return changed / tokens if tokens else 0.0
