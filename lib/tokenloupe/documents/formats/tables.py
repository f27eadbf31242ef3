"""What CSV and spreadsheets share: finding the header among titles and blank rows."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, tee
from statistics import median

from tokenloupe.core.wording import counted
from tokenloupe.documents.document import BLANK, Bad
from tokenloupe.documents.example_shapes import header_names
from tokenloupe.documents.fields import field_names, folded, names_text
from tokenloupe.documents.options import TextField
from tokenloupe.documents.records import Records
from tokenloupe.documents.source import OpenFile

SAMPLE_ROWS = 50

Rows = Iterator[tuple[int, list[str] | Bad]]

_NOT_A_NAME = re.compile(r"-?\d+([.,]\d+)?|.{60,}|.* .*[.!?]|.*[。！？]", re.DOTALL)
_UNSPACED_PHRASE = re.compile("[\u0e00-\u0eff]{20}|[\u3040-\u30ff\u4e00-\u9fff\uff0c\u3001]{9}")  # Thai, Lao; CJK


def is_blank(cells: Sequence[str]) -> bool:
    return not any(map(str.strip, cells))


def _filled(cells: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def named_header(rows: Sequence[Sequence[str]], wanted: TextField) -> int | None:
    """The place of the row that names the text column, among rows that are not blank."""
    widest = max(map(_filled, rows), default=0)
    widest_above = 0
    places = []
    worded = tuple(name for name in field_names(wanted) if not name.isdecimal())
    for place, cells in enumerate(rows):
        # Titles are narrower than the header. Below a row as wide, "article" or "text" is only a value.
        if any(names_text(cell, wanted) and not _is_label(cell, cells) for cell in cells) and (
            _filled(cells) > widest_above
            or (widest == 1 and place < 4)
            or (worded and any(names_text(cell, worded) for cell in cells))
        ):
            places.append(place)
        widest_above = max(widest_above, _filled(cells) + (place == 0 and len(cells) > 2 and not cells[0]))
    wide = [place for place in places if _filled(rows[place]) > 1]
    return next(iter(wide or places), None)


def _is_label(cell: str, row: Sequence[str]) -> bool:
    """`--text-field 3` means the third column, though a row may hold the label 3. pandas' header is all numbers."""
    is_column_number = cell in [str(number) for number in range(1, len(row) + 1)]
    return is_column_number and not all(each.isdecimal() for each in row if each)


def _find_header(rows: Sequence[Sequence[str]], source: OpenFile) -> tuple[int, bool]:
    """Where the table starts, and whether that row is a header. A note states each guess."""
    if source.options.no_header:
        return 0, False
    named = named_header(rows, header_names(source.options))
    place = _first_full_row(rows) if named is None else named
    has_header = named is not None or _is_header(rows[place], rows[place + 1 :])
    if place:
        source.note(f"passed over {counted(place, 'title row')} above the table. --no-header reads every row.")
    if not has_header:
        source.note(
            "it has no header row, so its columns are called 1, 2 and so on. "
            "If it has one, name its text column with --text-field."
        )
    elif named is None and not _stands_above_numbers(rows[place], rows[place + 1 :]):
        source.note("its first row was taken as the header. --no-header reads it as a record.")
    return place, has_header


def _first_full_row(rows: Sequence[Sequence[str]]) -> int:
    usual = Counter(map(_filled, rows)).most_common(1)[0][0]
    # pandas leaves the index column's name empty.
    return next(place for place, cells in enumerate(rows) if _filled(cells) + (not cells[0]) >= usual)


def _is_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    names = [cell.strip() for cell in cells if cell.strip()]
    below = [row for row in below if row != cells]
    if names == [str(number) for number in range(len(names))]:  # pandas counts from 0
        return True
    columns = zip(cells, *below, strict=False)
    is_data = any(map(_NOT_A_NAME.fullmatch, names)) or any(_is_like(first, rest) for first, *rest in columns)
    return not is_data or _stands_above_numbers(cells, below)


def _is_like(first: str, rest: Sequence[str]) -> bool:
    """Whether a column's first cell is one more of its values: a label that returns, or a phrase as long as theirs."""
    if first.strip() and first in rest:
        return True
    words = len(first.split())
    is_phrase = words > 3 or bool(_UNSPACED_PHRASE.search(first))
    if not rest or len(set(rest)) <= len(rest) / 2:
        return is_phrase and not rest
    usual = median(map(len, rest))
    return len(first) >= usual / 3 if is_phrase else words == 3 and len(first) >= usual * 0.75


def _stands_above_numbers(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A survey's headers are sentences, but one of them stands above numbers or dates."""
    columns = zip(cells, *below, strict=False) if below else ()
    return any(name[:1].isalpha() and all(value[:1].isdigit() for value in values) for name, *values in columns)


def _holds_anything(row: tuple[int, list[str] | Bad]) -> bool:
    return isinstance(row[1], Bad) or not is_blank(row[1])


def table_records(rows: Rows, source: OpenFile, *, ragged: bool = False) -> Records:
    """Each row below the header as a dict. With `ragged`, a row's length means nothing, as in a spreadsheet."""
    if not source.options.keep_blank:
        rows = filter(_holds_anything, rows)
    rows, ahead = tee(rows)
    first = islice(filter(_holds_anything, ahead), SAMPLE_ROWS)
    sample = [(line, cells) for line, cells in first if not isinstance(cells, Bad)]
    del first, ahead  # or `tee` would keep every row for them
    if not sample:
        yield from filter(_holds_anything, rows)
        return
    place, has_header = _find_header([cells for _, cells in sample], source)
    start, header = sample[place]
    lengths = Counter(len(cells) for _, cells in sample)
    width = max(lengths) if ragged else lengths.most_common(1)[0][0] if source.options.no_header else len(header)
    names = _column_names([*header, *[""] * (width - len(header))] if has_header else [""] * width)
    for line, cells in rows:
        if isinstance(cells, Bad):
            yield line, cells
        elif line < start + has_header:
            continue
        elif source.options.keep_blank and is_blank(cells):
            if ragged or width == 1 or len(cells) >= width:  # an empty line is no row of a wider table
                yield line, {**dict(zip(names, chain(cells, [""] * width), strict=False)), BLANK: "case"}
        elif has_header and width > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
            source.note("passed over a repeat of the header row.")
        elif not ragged and len(cells) > width and not is_blank(cells[width:]):
            cause = f"the row has {len(cells)} cells, but the table has {counted(width, 'column')}."
            yield line, Bad(f"{cause} Put text that holds the separator in double quotes.")
        else:
            if not ragged and len(cells) < width:
                source.note("some rows have fewer cells than the header. Check that it is not cut short.")
            yield line, dict(zip(names, chain(cells, [""] * width) if ragged else cells, strict=False))


def _column_names(header: list[str]) -> list[str]:
    """A column without a name goes by its number. Twins get theirs too, so that neither is taken unasked."""
    twins = Counter(map(folded, header))
    return [
        str(number) if not name.strip() else name.strip() + (f" ({number})" if twins[folded(name)] > 1 else "")
        for number, name in enumerate(header, 1)
    ]
