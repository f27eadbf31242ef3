"""The rows of `details.py` as tables to read."""

import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.corpora.comparison import MetricRow
from tokenloupe.analysis.corpora.details import PERCENTILES
from tokenloupe.analysis.corpora.tables import Cell, Table, document_cell
from tokenloupe.analysis.corpora.verdict import percent
from tokenloupe.core.differences import first_difference
from tokenloupe.documents.document import Document

_LOOKS: dict[Literal["NFC", "NFKC"], str] = {"NFC": "the same", "NFKC": "alike"}
_WORD_SHOWN = 20  # characters


def changes(rows: Sequence[MetricRow], label: Callable[[str], str] = str) -> Table:
    cells = [
        [
            Cell(row["tokenizer"], f"{percent(row['share'])} {row['harm']}"),
            Cell(visible(row["before"])),
            Cell(visible(row["after"]) or "(nothing)", _unseen_change(row["before"], row["after"])),
            Cell(row["place"].replace(row["source"], label(row["source"]))),
        ]
        for row in rows
    ]
    meaning = "An example of each. A space is shown as ·, and a line end as ↵."
    return Table("Changed and lost text", meaning, ["", "The text", "What comes back", "Where"], cells)


def words(rows: Sequence[MetricRow]) -> Table:
    cells = [
        [_word(row["word"]), *_pair(row), Cell(f"{'' if row['complete'] else '≥ '}{row['occurrences']:,}")]
        for row in rows
    ]
    return Table(_title("Words", rows), "Tokens in all their occurrences.", ["", *_pair_headers(rows), "Times"], cells)


def documents(rows: Sequence[MetricRow], label: Callable[[str], str] = str) -> Table:
    cells = [
        [document_cell(Document(row["id"], row["text"], row["source"], row["line"]), label), *_pair(row)]
        for row in rows
    ]
    return Table(_title("Documents", rows), "Tokens in each.", ["", *_pair_headers(rows)], cells)


def spread(rows: Sequence[MetricRow]) -> Table:
    cells = [[_name(row), *(_number(row[key]) for key in PERCENTILES)] for row in rows]
    return Table("Tokens for 1,000 bytes, across documents", "", ["", *PERCENTILES], cells)


def sizes(rows: Sequence[MetricRow]) -> Table:
    columns = {"vocabulary_size": "Vocabulary", "tokens": "Tokens", "tokens_per_1000_bytes": "For 1,000 bytes"}
    cells = [[_name(row), *(_number(row[key]) for key in columns)] for row in rows]
    return Table("Cost against vocabulary size", "", ["", *columns.values()], cells)


def _unseen_change(before: str, after: str) -> str:
    """For texts that look the same, as after NFC, or nearly so, as after NFKC."""
    forms = [form for form in _LOOKS if unicodedata.normalize(form, before) == unicodedata.normalize(form, after)]
    if before == after or not forms:
        return ""
    at = first_difference(before, after)
    old, new = (" ".join(f"U+{ord(char):04X}" for char in text[at : at + 2]) for text in (before, after))
    return f"It looks {_LOOKS[forms[0]]}, but has {new} where the text has {old}."


def _title(what: str, rows: Sequence[MetricRow]) -> str:
    return f"{what} that cost {rows[0]['tokenizer']} most against {rows[0]['against']}" if rows else what


def _pair_headers(rows: Sequence[MetricRow]) -> list[str]:
    return [rows[0]["tokenizer"], rows[0]["against"], "More"] if rows else []


def _pair(row: MetricRow) -> list[Cell]:
    return [_number(row["tokens"]), _number(row["against_tokens"]), Cell(f"{row['extra_tokens']:+,}")]


def _word(word: str) -> Cell:
    """In a script without spaces, a word is a whole clause."""
    return Cell(visible(word) if len(word) <= _WORD_SHOWN else f"{visible(word[:_WORD_SHOWN])}…")


def _name(row: MetricRow) -> Cell:
    return Cell(row["tokenizer"], flagged=row["flagged"])


def _number(value: float | None) -> Cell:
    return Cell("–" if value is None else f"{value:,.0f}")
