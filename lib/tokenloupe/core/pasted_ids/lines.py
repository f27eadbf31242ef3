"""Ids with no square brackets: plain lines, log lines and tables."""

import csv
import io
import re

from tokenloupe.core.errors import InputError
from tokenloupe.core.id_lists import ids_in
from tokenloupe.core.pasted_ids.rows import IdRow, Likelihood, PastedIds, likelihood
from tokenloupe.core.wording import quoted

_NUMBERS = re.compile(r"""[-\d\s,;\[\](){}>"'`]*""")
_TIME = r"\d{4}[-/]\d\d[-/]\d\dT?|\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_LOG_PREFIX = re.compile(rf"(?:\s*(?:{_TIME}|\[[^\[\]]*\]|DEBUG|INFO|WARNING|WARN|ERROR|[-|](?=\s)))*")
# The colons of a time end no label.
_LABELLED = re.compile(r"(.*(?:=|(?<!\d):|:(?!\d)))(.*)")
_LAST_NAME = re.compile(r"""([A-Za-z_][\w.]{0,100})(?:\[\d+\])?["']?\s*[:=]\Z""")


def read_lines(text: str, found: PastedIds, *, indexed: bool) -> None:
    """Adds the rows of a text without lists. `indexed` says that it is a printed pandas Series."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if all(_is_numbers(line) for line in lines):
        _read_plain(lines, found, indexed=indexed)
    elif not _read_table(text.strip("\r\n"), found):
        _read_log(lines, found)


def _is_numbers(line: str) -> bool:
    return bool(_NUMBERS.fullmatch(line)) and not re.search(rf"{_TIME}|\[.*\]", line)


def _read_plain(lines: list[str], found: PastedIds, *, indexed: bool = False) -> None:
    if len(tuples := re.findall(r"\(([^()]*,[^()]*)\)", whole := "\n".join(lines))) > 1:
        if re.search(r"\d", re.sub(r"\([^()]*,[^()]*\)", "", whole)):
            raise InputError("Numbers stand both inside and outside the brackets here. Put each row in brackets.")
        found.rows += [IdRow(ids_in(each, masks=True)) for each in tuples]
        return
    if len(lines) > 1 and all(re.fullmatch(r"[1-9]\d?,\d{3}|\d{1,3}", line) for line in lines) and "," in whole:
        raise InputError("These lines may be rows, or ids with thousands marks. Use brackets, or drop the marks.")
    rows = [row for line in lines if (row := ids_in(line, masks=True))]
    several = len(rows) > 1 and any(len(row) > 1 for row in rows)
    firsts = [row[0] for row in rows]
    counts_up = several and firsts[0] <= 1 and firsts == list(range(firsts[0], firsts[0] + len(rows)))
    if indexed and rows and all(len(row) == 2 for row in rows):
        found.pass_over("the index column")
        found.rows.append(IdRow([row[1] for row in rows]))
    elif counts_up and (len(rows) > 2 or firsts[0] == 0):
        raise InputError("The first number of each line counts the lines. Leave it out, or put each row in brackets.")
    elif several and re.search(r"\d[,;\t]", lines[0]) and not re.search(r"\d[,;]$", lines[0]):
        found.rows += map(IdRow, rows)
    else:
        found.rows.append(IdRow([each for row in rows for each in row]))
        if several:
            found.remarks.append(
                f"The {len(rows):,} lines were read as one wrapped row. If each is a row, put it in brackets."
            )


def _read_table(text: str, found: PastedIds) -> bool:
    """A table under a line of column names. False if the text is no such table."""
    header, _, body = text.partition("\n")
    if not body.strip() or not re.fullmatch(r"""[\w\s,;"#.-]+""", header) or re.search(r"(?<!\w)\d", header):
        return False
    delimiter = next((mark for mark in ",\t;" if mark in header), None)
    if not delimiter:
        if not re.fullmatch(r"[-\d\s,]*", body) or likelihood(header.strip()) is Likelihood.NEVER:
            return False
        lines = [line.strip() for line in body.splitlines() if line.strip()]
        if len(header.split()) > 1 and all(len(line.split()) > 1 for line in lines):
            raise InputError(f"It is unclear which column under {quoted(header)} holds the ids. Paste only that one.")
        found.pass_over(header)
        _read_plain(lines, found, indexed=header.startswith(" "))
        return True
    try:
        names, *records = filter(None, csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))
    except csv.Error as error:
        raise InputError(f"This looks like a table, and cannot be read as one: {error}.") from None
    _read_columns([name.strip().lower() for name in names], records, found)
    return True


def _read_columns(names: list[str], records: list[list[str]], found: PastedIds) -> None:
    if any(len(record) != len(names) for record in records):
        raise InputError(f"Not every line has the {len(names)} columns that the first one names. Paste only the ids.")
    numbered = [name for name in names if re.fullmatch(r"(?:t|tok|token|id|pos|col)_?\d+", name)]
    single = [name for name in names if name in ("token_id", "input_id")] or [name for name in names if name == "id"]
    plural = [name for name in names if likelihood(name) is Likelihood.IDS and name not in single]
    taken = numbered or plural or single
    if not numbered and len(taken) != 1:
        raise InputError(f"It is unclear which of the columns {quoted(', '.join(names))} holds the ids. Paste only it.")
    found.passed_over += [f"the column {name or 'with no name'}" for name in names if name not in taken]
    places = [names.index(name) for name in taken]
    rows = [ids_in(" ".join(record[place] for place in places), masks=True) for record in records]
    if any(len(row) > 1 for row in rows):
        found.rows += map(IdRow, rows)
        return
    # The app's own CSV has the tokens of several tokenizers.
    groups: dict[str, list[int]] = {}
    for record, row in zip(records, rows, strict=True):
        groups.setdefault(record[names.index("tokenizer")] if "tokenizer" in names else "", []).extend(row)
    found.rows += [IdRow(ids, name) for name, ids in groups.items()]


def _read_log(lines: list[str], found: PastedIds) -> None:
    """A row for each line that ends in ids. A line of numbers alone goes on with the one before."""
    entries: list[tuple[str, str, str]] = []  # the prefix, the name in it, and the numbers
    for line in lines:
        if entries and _is_numbers(line):
            prefix, name, numbers = entries.pop()
            entries.append((prefix, name, f"{numbers}\n{line}"))
        elif labelled := _LABELLED.fullmatch(line):
            named = _LAST_NAME.search(labelled[1][-200:])
            entries.append((labelled[1], named[1] if named else "", labelled[2]))
        else:
            end = match.end() if (match := _LOG_PREFIX.match(line)) else 0
            entries.append((line[:end], "", line[end:]))
    ranks = [_rank(*entry, alone=len(entries) == 1) for entry in entries]
    if (best := max(ranks)) is Likelihood.NEVER:
        raise InputError(f"No ids can be told apart in {quoted(lines[0])}. Put them in brackets, as [15496, 995].")
    for (prefix, name, numbers), rank in zip(entries, ranks, strict=True):
        if rank is not best:
            found.pass_over(prefix + numbers)
            continue
        if "[" in numbers:
            raise InputError(f"The list {quoted(numbers.strip(), 30)} is broken up by other text. Paste only the list.")
        if re.search(r"\d", prefix) or not name:
            found.pass_over(prefix)
        found.rows.append(IdRow(ids_in(numbers, masks=True), name))


def _rank(prefix: str, name: str, numbers: str, *, alone: bool) -> Likelihood:
    """How surely a line holds ids. One that starts as ids do counts, so that a mistake in it is named."""
    if not prefix:
        return Likelihood.UNKNOWN if alone or re.match(r"-?\d", numbers) else Likelihood.NEVER
    starts_with_two = re.match(r"""[\s(\[{"']*-?\d+["')]*[\s,;]+[("']*-?\d""", numbers)
    # One number in a log is more often a count, as in "step 3 tokens: 512".
    is_one_id = re.fullmatch(r"\W*\d+\W*", numbers) and (
        re.search(r"ids?$", name.lower()) or (alone and not re.search(r"\d", re.sub(r"\[\d+\]", "", prefix)))
    )
    return likelihood(name) if starts_with_two or is_one_id else Likelihood.NEVER
