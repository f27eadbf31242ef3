"""Ids in square brackets, as Python, NumPy, torch, TensorFlow, JAX and JSON print them."""

import re
from itertools import pairwise
from typing import NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.id_lists import ids_in
from tokenloupe.core.pasted_ids.rows import IdRow, Likelihood, PastedIds, likelihood
from tokenloupe.core.wording import counted, quoted

_INNERMOST = re.compile(r"\[([^\[\]]*)(\]|\Z)")
# A list may hold mistakes, which are then named. A date, a time or "3/10" in brackets is no list.
_IS_LIST = re.compile(r"""\s*\Z|[\s("']*(?:-?\d[\d.e+]*(?:[\s,;)"']|\Z)|\.\.\.|…)""")
_NAME_AT_END = re.compile(r"""(?<![\w.])([A-Za-z_][\w.]*)["']?[ \t]*[:=]?[\s(\[<]*\Z""")
_BROKEN = re.compile(r"\[\s*-?\d+\s*[,\s]|[,\s]-?\d+\s*\]")
_LINE_OF_NUMBERS = re.compile(r"\n[ \t]*-?\d+(?:[ \t,]+-?\d+)+[ \t,]*(?=\n)")
_LONGEST_NAME = 200


class _List(NamedTuple):
    body: str
    name: str
    before: str  # the text since the last list
    nested: bool  # in the same outer list as the last one


def read_lists(text: str, found: PastedIds) -> bool:
    """Adds a row for each innermost list of ids. False if the text has no list."""
    lists, rest = _find(text)
    if not lists:
        return False
    filled = [each for each in lists if each.body.strip()]
    best = max(likelihood(each.name) for each in filled or lists)
    if best is Likelihood.NEVER:
        raise InputError(f"This holds {lists[0].name}, and no token ids. Paste the ids, such as input_ids.")
    _refuse_unclear(lists, rest, best)
    for each in lists:
        wanted = likelihood(each.name) is best
        if not each.nested:
            is_only_name = re.fullmatch(rf"\W*{re.escape(each.name)}\W*", each.before)
            if not (wanted and is_only_name):
                found.pass_over(each.before.rstrip("[(:='\" \n"))
            if not wanted and not each.name:
                found.pass_over(f"[{each.body}]")
        if wanted:
            found.rows.append(IdRow(_ids(each.body, len(found.rows) + 1, several=len(lists) > 1), each.name))
    found.pass_over(rest)
    if len(found.rows) > 1 and not lists[1].nested and "[" in lists[1].before:
        first, *batch = found.rows
        if first.ids == [len(batch), len(batch[0].ids)]:  # the batch's shape, printed as a list
            found.pass_over(f"the shape {first.ids}")
            found.rows = batch
    if text.count("[") > text.count("]"):
        found.remarks.append("A bracket is never closed, so the end may be missing.")
    if len(found.rows) > 1 and all(len(row.ids) == 1 for row in found.rows):
        found.remarks.append(f"{counted(len(found.rows), 'list')} of one id each were read as one row.")
        found.rows = [IdRow([row.ids[0] for row in found.rows])]
    return True


def _find(text: str) -> tuple[list[_List], str]:
    """The innermost lists, and the text after the last."""
    lists: list[_List] = []
    end = depth = 0
    for match in _INNERMOST.finditer(text):
        if not _IS_LIST.match(match[1]) or _is_prefix(text, match):
            continue
        before, end = text[end : match.start()], match.end()
        nested = depth > before.count("]") and not re.search(r"[^\W\d]", before)
        depth = max(0, depth + before.count("[") - before.count("]"))
        named = _NAME_AT_END.search(before[-_LONGEST_NAME:])
        name = lists[-1].name if nested else named[1] if named else ""
        lists.append(_List(match[1], name, before, nested))
    return lists, text[end:]


def _is_prefix(text: str, match: re.Match[str]) -> bool:
    """`Out[3]`, `worker[4242]`, or a counter before the ids, as in `[7] 15496 995`."""
    before, after = text[max(0, match.start() - 1) : match.start()], text[match.end() : match.end() + _LONGEST_NAME]
    if not re.fullmatch(r"\s*[\d.]+\s*", match[1]):
        return bool(re.fullmatch(r"\d+ [A-Za-z]{3} \d{4} [\d:.,]+", match[1]))
    named = _NAME_AT_END.search(text[max(0, match.start() - _LONGEST_NAME) : match.start()])
    if before.isalnum() or before == "_":
        return True
    if named and likelihood(named[1]) >= Likelihood.LABELS:
        return False
    return bool(re.match(r"(?![)\s]*[,\]])[^\n]*?\d[ ,]+-?\d", after))


def _refuse_unclear(lists: list[_List], rest: str, best: Likelihood) -> None:
    wanted = [each for each in lists if likelihood(each.name) is best]
    for each in wanted:
        if each.nested and re.search(r"\.\.\.|…", each.before):
            raise InputError("Rows are left out with ... here. Print the batch whole, with .tolist().")
        if each.nested and re.search(r"\d", each.before):
            raise InputError(f"{quoted(each.before.strip())} stands between two rows. Put each id in a row.")
    for between in [f"\n{lists[0].before}", *(each.before for each in lists[1:]), f"{rest}\n"]:
        outside = re.sub(r"\[[^\[\]]*\]", " ", between)
        stray = _BROKEN.search(outside) or (best is Likelihood.UNKNOWN and _LINE_OF_NUMBERS.search(outside))
        if stray:
            raise InputError(
                f"It is unclear which row {quoted(outside[stray.start() :].strip(), 30)} belongs to. "
                "Put each row in its own pair of brackets, with nothing else inside."
            )
    for first, second in pairwise(wanted):
        rivals = first.name and second.name and first.name != second.name and "\n" not in second.before
        if rivals and best is Likelihood.UNKNOWN:
            raise InputError(f"It is unclear whether {first.name} or {second.name} holds the ids. Paste one of them.")


def _ids(body: str, number: int, *, several: bool) -> list[int]:
    try:
        return ids_in(body, masks=True)
    except InputError as error:
        raise InputError(f"Row {number}: {error}" if several else str(error)) from None
