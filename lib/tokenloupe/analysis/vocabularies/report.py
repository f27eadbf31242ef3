"""All that `vocab` can say, in the form that `--json` prints."""

from itertools import combinations
from typing import TYPE_CHECKING, Any

from tokenloupe.analysis.options import VocabOptions
from tokenloupe.analysis.vocabularies.audit import audit
from tokenloupe.analysis.vocabularies.difference import difference
from tokenloupe.analysis.vocabularies.facts import fact_sheet
from tokenloupe.analysis.vocabularies.sets import TokenSet, VocabularySets
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes

if TYPE_CHECKING:
    from tokenloupe.analysis.vocabularies.table import Entry, VocabularyTable

Report = dict[str, Any]


def vocabulary_report(sets: VocabularySets, options: VocabOptions) -> Report:
    tokenizers = sets.tokenizers
    if options.diff and len(tokenizers) != 2:
        raise InputError("--diff takes two tokenizers: the old one, then the new one.")
    listed = chosen_set(sets, options)
    shared = sets.shared_counts()
    report: Report = {
        "tokenizers": [{"tokenizer": each.name, "size": len(each.vocabulary)} for each in tokenizers],
        "overlaps": [
            {"a": a.name, "b": b.name, "shared": shared[row][column]}
            for (row, a), (column, b) in combinations(enumerate(tokenizers), 2)
        ],
        "intersections": [{"tokenizers": list(names), "tokens": size} for names, size in sets.intersections()],
    }
    if options.searches or options.audit:
        from tokenloupe.analysis.vocabularies.table import VocabularyTable, search_all  # PyArrow is slow to import

        tables = [VocabularyTable(each) for each in tokenizers]
        if options.searches:
            found, report["search_note"] = search_all(tables, options)
            for described, table, places in zip(report["tokenizers"], tables, found, strict=True):
                described["matches"] = _listed(table.entries(places))
            if listed is not None:
                matches = (table.ids[places] for table, places in zip(tables, found, strict=True))
                listed = listed.narrowed(dict(zip(sets.names, matches, strict=True)))
        if options.audit:
            for described, table in zip(report["tokenizers"], tables, strict=True):
                described.update(_audited(table, options.limit))
    if listed is not None:
        report |= {"set_title": listed.title, "set_tokens": list(listed.rows())}
    if options.diff:
        report["diff"] = _diff(*tokenizers)
    return report


def chosen_set(sets: VocabularySets, options: VocabOptions) -> TokenSet | None:
    """The tokens that `--only-in` or `--shared-by` asks for."""
    if options.only_in:
        return sets.only_in(options.only_in)
    return sets.shared_by(options.shared_by) if options.shared_by else None


def _audited(table: "VocabularyTable", longest: int) -> Report:
    found = audit(table.tokenizer)
    return {
        "facts": fact_sheet(table.tokenizer),
        "composition": table.composition(),
        "audit": found,
        "unreachable": _listed(table.entries(table.places_of(found.unreachable))),
        "longest": _listed(table.longest(longest)),
    }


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
