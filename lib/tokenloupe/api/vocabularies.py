"""Vocabularies as tables."""

import html
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import msgspec
import pandas as pd

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.options import SearchBy, VocabOptions
from tokenloupe.analysis.vocabularies.report import chosen_set, vocabulary_report
from tokenloupe.analysis.vocabularies.sets import VocabularySets
from tokenloupe.analysis.vocabularies.table import Entry, VocabularyTable
from tokenloupe.api.calls import tokenizers_of
from tokenloupe.core.frames import as_frame
from tokenloupe.core.option_names import keywords_in_errors, with_keywords
from tokenloupe.loading.several import Tokenizers

_DEFAULTS = VocabOptions()
_TABLES = (
    "tokenizers",
    "overlaps",
    "intersections",
    "set_tokens",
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

    def __init__(self, sets: VocabularySets, options: VocabOptions) -> None:
        report = vocabulary_report(sets, options)
        self._sets, self._report = sets, report
        described, changes = report["tokenizers"], report.get("diff", {})
        self.tokenizers = as_frame(described, ["tokenizer", "size"])
        self.overlaps = as_frame(report["overlaps"], ["a", "b", "shared"])
        self.intersections = as_frame(report["intersections"], ["tokenizers", "tokens"])
        listed = chosen_set(sets, options)
        self.set_tokens = as_frame([], ["token", "hex"]) if listed is None else listed.frame_of(report["set_tokens"])
        self.search_note = with_keywords(report["search_note"]) if report.get("search_note") else None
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
        tables = [VocabularyTable(each) for each in self._sets.tokenizers]
        frames = [table.frame(table.search()).assign(tokenizer=table.tokenizer.name) for table in tables]
        return pd.concat(frames, ignore_index=True)[["tokenizer", *Entry._fields]]

    def only_in(self, name: str, *more: str) -> pd.DataFrame:
        """The tokens that the named tokenizers all have and the others lack, with each one's id and spelling."""
        return self._sets.only_in([name, *more]).frame()

    def shared_by(self, name: str, *more: str) -> pd.DataFrame:
        """The tokens that the named tokenizers all have, whoever else does."""
        return self._sets.shared_by([name, *more]).frame()

    def to_json(self) -> dict[str, Any]:
        """What `tokenloupe vocab --json` prints."""
        return msgspec.json.decode(msgspec.json.encode(self._report), type=dict[str, Any])

    def __repr__(self) -> str:
        tables = "\n\n".join(f"{name}:\n{table}" for name, table in self._filled())
        return f"{self.search_note}\n\n{tables}" if self.search_note else tables

    def _repr_html_(self) -> str:
        spaces_shown = {"token": visible, "spelling": visible}
        note = f"<p>{html.escape(self.search_note)}</p>" if self.search_note else ""
        return note + "".join(
            f"<h4>{name}</h4>{table.to_html(max_rows=20, index=False, formatters=spaces_shown)}"
            for name, table in self._filled()
        )

    def _filled(self) -> list[tuple[str, pd.DataFrame]]:
        asked = ({"matches"} & self._report["tokenizers"][0].keys()) | ({"set_tokens"} & self._report.keys())
        return [(name, getattr(self, name)) for name in _TABLES if name in asked or len(getattr(self, name))]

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
    only_in: str | Sequence[str] = (),
    shared_by: str | Sequence[str] = (),
    limit: int = _DEFAULTS.limit,
) -> Vocabularies:
    """Compare, search and audit vocabularies, by the bytes that tokens stand for.

        vocab(["gpt2", "t5"]).overlaps
        vocab(["gpt2", "t5", "bert"]).only_in("t5")
        vocab("gpt2", search="token").matches

    The result has the DataFrames `tokenizers`, `overlaps`, `intersections` and `tokens`; with `only_in` or
    `shared_by`, `set_tokens`; after a search, `matches` (and `search_note` if it was read as a spelling); with `audit`,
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
        only_in=only_in,
        shared_by=shared_by,
        limit=limit,
    )
    return Vocabularies(VocabularySets(tokenizers_of(tokenizers)), options)
