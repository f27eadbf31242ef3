"""Vocabularies as tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
import pandas as pd

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.options import SearchBy, VocabOptions
from tokenloupe.analysis.vocabularies.report import Report, vocabulary_report
from tokenloupe.analysis.vocabularies.table import Entry, VocabularyTable
from tokenloupe.api.calls import tokenizers_of
from tokenloupe.core.frames import as_frame
from tokenloupe.core.option_names import keywords_in_errors
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.loading.several import Tokenizers

_DEFAULTS = VocabOptions()
_TABLES = (
    "tokenizers",
    "overlaps",
    "matches",
    "facts",
    "composition",
    "longest",
    "unreachable",
    "added",
    "removed",
    "renumbered",
    "settings",
)


class Vocabularies:
    """What `vocab` found, as DataFrames. Those that were not asked for are empty."""

    def __init__(self, tokenizers: Sequence[Tokenizer], report: Report) -> None:
        self._loaded, self._report = tokenizers, report
        described, changes = report["tokenizers"], report.get("diff", {})
        self.tokenizers = as_frame(described, ["tokenizer", "size"])
        self.overlaps = as_frame(report["overlaps"], ["a", "b", "shared"])
        self.matches, self.longest, self.unreachable = map(self._entries, ("matches", "longest", "unreachable"))
        self.added, self.removed = (as_frame(changes.get(name, []), ["id", "token"]) for name in ("added", "removed"))
        self.renumbered = as_frame(changes.get("renumbered", []), ["id", "token", "new_id"])
        self.settings = as_frame(changes.get("settings", []), ["setting", "old", "new"])
        audited = [each for each in described if "audit" in each]
        self.facts = as_frame(
            [{"tokenizer": each["tokenizer"]} | each["facts"] | each["audit"].lines() for each in audited]
        )
        shares = [
            (each["tokenizer"], by, value, tokens)
            for each in audited
            for by, counts in each["composition"].items()
            for value, tokens in counts.items()
        ]
        self.composition = pd.DataFrame(shares, columns=["tokenizer", "by", "value", "tokens"])

    @cached_property
    def tokens(self) -> pd.DataFrame:
        """Every entry of every vocabulary."""
        tables = [VocabularyTable(each) for each in self._loaded]
        frames = [table.frame(table.search()).assign(tokenizer=table.tokenizer.name) for table in tables]
        return pd.concat(frames, ignore_index=True)[["tokenizer", *Entry._fields]]

    def to_json(self) -> dict[str, Any]:
        """What `tokenloupe vocab --json` prints."""
        return msgspec.json.decode(msgspec.json.encode(self._report), type=dict[str, Any])

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}:\n{table}" for name, table in self._filled())

    def _repr_html_(self) -> str:
        spaces_shown = {"token": visible, "spelling": visible}
        return "".join(
            f"<h4>{name}</h4>{table.to_html(max_rows=20, index=False, formatters=spaces_shown)}"
            for name, table in self._filled()
        )

    def _filled(self) -> list[tuple[str, pd.DataFrame]]:
        searched = ["matches"] if "matches" in self._report["tokenizers"][0] else []
        return [(name, getattr(self, name)) for name in _TABLES if name in searched or len(getattr(self, name))]

    def _entries(self, name: str) -> pd.DataFrame:
        rows = [
            {"tokenizer": each["tokenizer"]} | row for each in self._report["tokenizers"] for row in each.get(name, [])
        ]
        return as_frame(rows, ["tokenizer", *Entry._fields])


@keywords_in_errors()
def vocab(
    tokenizers: Tokenizers,
    *,
    search: str | None = None,
    search_by: SearchBy = _DEFAULTS.search_by,
    ignore_case: bool = False,
    script: str | Sequence[str] = (),
    kind: str | Sequence[str] = (),
    min_length: int = _DEFAULTS.min_length,
    max_length: int | None = None,
    audit: bool = False,
    diff: bool = False,
    limit: int = _DEFAULTS.limit,
) -> Vocabularies:
    """Compare, search and audit vocabularies, by the bytes that tokens stand for.

        vocab(["gpt2", "t5"]).overlaps
        vocab("gpt2", search="token").matches

    The result has the DataFrames `tokenizers`, `overlaps` and `tokens`; after a search, `matches`; with `audit`,
    `facts`, `composition`, `longest` and `unreachable`; with `diff`, `added`, `removed`, `renumbered` and `settings`.
    `limit` is the length of `longest`; the other tables are whole.
    """
    options = VocabOptions.of(
        search=search,
        search_by=search_by,
        ignore_case=ignore_case,
        script=script,
        kind=kind,
        min_length=min_length,
        max_length=max_length,
        audit=audit,
        diff=diff,
        limit=limit,
    )
    loaded = tokenizers_of(tokenizers)
    return Vocabularies(loaded, vocabulary_report(loaded, options))
