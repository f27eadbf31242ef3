"""All that `vocab` can say, in the form that `--json` prints."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any

from tokenloupe.analysis.options import VocabOptions
from tokenloupe.analysis.vocabularies.audit import audit
from tokenloupe.analysis.vocabularies.facts import fact_sheet
from tokenloupe.analysis.vocabularies.overlap import difference, shared_count
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes

if TYPE_CHECKING:
    from tokenloupe.analysis.vocabularies.table import Entry

Report = dict[str, Any]


def vocabulary_report(tokenizers: Sequence[Tokenizer], options: VocabOptions) -> Report:
    if options.diff and len(tokenizers) != 2:
        raise InputError("--diff takes two tokenizers: the old one, then the new one.")
    report: Report = {
        "tokenizers": [_described(each, options) for each in tokenizers],
        "overlaps": [{"a": a.name, "b": b.name, "shared": shared_count(a, b)} for a, b in combinations(tokenizers, 2)],
    }
    if options.diff:
        report["diff"] = _diff(*tokenizers)
    return report


def _described(tokenizer: Tokenizer, options: VocabOptions) -> Report:
    report: Report = {"tokenizer": tokenizer.name, "size": len(tokenizer.vocabulary)}
    if not (options.searches or options.audit):
        return report
    from tokenloupe.analysis.vocabularies.table import VocabularyTable  # PyArrow is slow to import

    table = VocabularyTable(tokenizer)
    if options.searches:
        report["matches"] = _listed(table.entries(table.find(options)))
    if options.audit:
        report |= {"facts": fact_sheet(tokenizer), "composition": table.composition(), "audit": audit(tokenizer)}
        report["unreachable"] = _listed(table.entries(table.places_of(report["audit"].unreachable)))
        report["longest"] = _listed(table.longest(options.limit))
    return report


def _listed(entries: list["Entry"]) -> list[Report]:
    return [entry._asdict() for entry in entries]


def _diff(old: Tokenizer, new: Tokenizer) -> Report:

    def token(tokenizer: Tokenizer, token_id: int) -> Report:
        return {"id": token_id, "token": show_bytes(tokenizer.vocabulary.token_bytes[token_id])}

    found = difference(old, new)
    return {
        "added": [token(new, each) for each in found.added],
        "removed": [token(old, each) for each in found.removed],
        "renumbered": [token(old, before) | {"new_id": after} for before, after in found.renumbered],
        "settings": [
            {"setting": name, "old": before, "new": after} for name, (before, after) in found.settings.items()
        ],
    }
