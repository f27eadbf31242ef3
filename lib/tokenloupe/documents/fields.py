"""Finding fields in records, and deciding which one is the text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents.options import TextField

_USUAL_NAMES = {
    *("content", "contents", "body", "document", "article", "passage", "sentence"),
    *("texts", "rawcontent", "rawtext", "pagecontent", "fulltext"),
}
_LABEL = re.compile(r"[!-~]*")  # such as `en` or a URL: what is left when the text column is missing
_REFERENCE = re.compile(  # a number, a URL or a file name
    r"(?i)[\W\d_]*|\w+://\S+|\S{1,200}\.[a-z][a-z\d]{1,4}|.{1,120}\.(pdf|docx?|txt|md|html?|rtf|xml|json|wav|mp3)"
)
_TITLE_CHARACTERS = 40
_DEPTH_SEARCHED = 8
_ITEMS_SEARCHED = 3
_NAMES_SHOWN = 20
SEVERAL_FIELDS_ADVICE = "For files that differ, name several: repeat `--text-field`, or in Python give a list."


class UnclearTextFieldError(InputError):
    """The user has to choose the text column. `candidates` holds the choices, longest text first."""

    def __init__(self, message: str, candidates: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.candidates = tuple(candidates)


def folded(name: str) -> str:
    """A name without what varies between exports: letter case, spaces, dashes and underscores."""
    return re.sub(r"[\s_\ufeff\u200b-]+", "", name).casefold()


def field_names(wanted: TextField) -> tuple[str, ...]:
    """In order of preference. The last one given wins, as it does for any flag that is repeated."""
    return tuple(filter(None, reversed(wanted) if isinstance(wanted, tuple) else [wanted]))


def names_text(name: str, wanted: TextField) -> bool:
    """Whether `name` is a field that the user asked for, or else one that usually holds the text."""
    if wanted:
        return folded(name) in map(folded, field_names(wanted))
    return folded(name) == "text" or folded(name) in _USUAL_NAMES


def lookup(record: Any, path: str) -> Any:
    """The value at a dotted path such as `meta.lang` or `turns.0.text`, or None. An exact name wins."""
    head, _, rest = path.partition(".")
    if isinstance(record, list):
        if not head.isdecimal() or int(head) >= len(record):
            return None
        return lookup(record[int(head)], rest) if rest else record[int(head)]
    if not isinstance(record, dict):
        return None
    if path in record:
        return record[path]
    if rest and head in record:
        return lookup(record[head], rest)
    for key, value in record.items():
        if folded(str(key)) == folded(path):
            return value
        if rest and folded(str(key)) == folded(head):
            return lookup(value, rest)
    return None


def _leaves(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield ".".join(path), value
    elif len(path) < _DEPTH_SEARCHED:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value[:_ITEMS_SEARCHED]):
            yield from _leaves(inner, (*path, str(key)))


def _only_names_the_text(name: str, values: list[str], rival_length: int) -> bool:
    """A column called `sentence` or `document` may number or name the text, which is then in a rival column."""
    length = sum(map(len, values))
    if not length or not rival_length:
        return False
    if all(map(_REFERENCE.fullmatch, values)):
        return True
    if all(map(_LABEL.fullmatch, values)):
        return rival_length > length
    are_titles = all(len(value) <= _TITLE_CHARACTERS and not value.endswith(tuple(".!?。")) for value in values)
    return folded(name) in ("document", "article", "passage") and are_titles and rival_length > 2 * length


def holds_only_references(sample: Sequence[dict[str, Any]], name: str) -> bool:
    """Whether that field has only numbers, URLs or file names, beside another that has words."""
    values = [value for record in sample if isinstance(value := lookup(record, name), str)]
    if not any(values) or not all(map(_REFERENCE.fullmatch, values)):
        return False
    others = (value for record in sample for _, value in _leaves(record) if isinstance(value, str))
    return any(not _LABEL.fullmatch(value) and not _REFERENCE.fullmatch(value) for value in others)


def choose_text_field(
    sample: Sequence[dict[str, Any]], wanted: TextField, id_field: str, source: str, hint: str = ""
) -> str:
    """The last one asked for that is there; else `text`; else the only one with a usual name, or that holds words."""
    names = field_names(wanted)
    for name in names:
        if any(isinstance(lookup(record, name), str) for record in sample):
            return name
    for name in names or ["text"]:  # a field of nulls or numbers: its records are the bad ones
        if any(name in record and not isinstance(record[name], dict | list) for record in sample):
            return name
    lengths: dict[str, int] = {}
    wordy, prose = set(), set()
    values: dict[str, list[str]] = {}
    for record in sample:
        for path, value in _leaves(record):
            if isinstance(value, str):
                values.setdefault(path, []).append(value)
                lengths[path] = lengths.get(path, 0) + len(value)
                if any(map(str.isalpha, value)) and folded(path) != folded(id_field):
                    wordy.add(path)
                if len(record) == 1 or not _LABEL.fullmatch(value):
                    prose.add(path)
    candidates = sorted(lengths, key=lambda path: (path not in wordy, -lengths[path]))
    if not wanted:
        # One item of a list, such as the first turn of a chat, is never the obvious choice.
        single = [path for path in candidates if not re.search(r"\.\d+(\.|$)", path)]
        usual = [path for path in single if names_text(path.rpartition(".")[2], None)]
        rivals = {path: lengths[path] for path in wordy & prose if not all(map(_REFERENCE.fullmatch, values[path]))}
        if len(usual) == 1:
            rival = max((length for path, length in rivals.items() if path != usual[0]), default=0)
            usual = [] if _only_names_the_text(usual[0], values[usual[0]], rival) else usual
        for matches in (
            [path for path in single if folded(path) == "text"],
            usual,
            [path for path in single if wordy == {path} and path in prose],
        ):
            if len(matches) == 1:
                return matches[0]
    missing = " or ".join(map(quoted, names))
    problem = f"{source} has no text field {missing}." if wanted else f"Which field of {source} is the text?"
    shown = ", ".join(map(quoted, candidates[:_NAMES_SHOWN])) + (" …" if len(candidates) > _NAMES_SHOWN else "")
    advice = f"Choose one with --text-field: {shown}." if candidates else "None of its fields holds text."
    if wanted and candidates:
        advice += f" {SEVERAL_FIELDS_ADVICE}"
    raise UnclearTextFieldError(
        f"{f'{problem} {hint}'.rstrip()} {advice} --input-format text takes the whole file as it is.", candidates
    )
