"""The names of groups: files, values of a field, or columns."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePath

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

Group = str | None  # None holds the documents that lack the field

NO_VALUE = "(none)"  # the `source` of that group
_NO_VALUE_SHOWN = "(no value)"  # or a table could not tell it from a field that says (none)
_WAYS_TO_NAME: Sequence[Callable[[str, Group], bool]] = (
    lambda name, group: group == name,
    lambda name, group: group is None and name in (NO_VALUE, _NO_VALUE_SHOWN),
    lambda name, group: group is not None and _real(group) == _real(name),
    lambda name, group: group is not None and name in (PurePath(group).name, PurePath(group).stem),
)


def shown_name(group: Group) -> str:
    return _NO_VALUE_SHOWN if group is None else group


def fits(name: str, group: Group) -> bool:
    return any(matches(name, group) for matches in _WAYS_TO_NAME)


def find_group(name: str, groups: Collection[Group], role: str = "baseline") -> Group:
    """By its name, by another path to its file, or by that file's own name."""
    for matches in _WAYS_TO_NAME:
        if len(found := [group for group in groups if matches(name, group)]) == 1:
            return found[0]
    listed = ", ".join(map(shown_name, list(groups)[:8]))
    raise InputError(f"The {role} {quoted(name)} is not one of the groups: {listed}.")


def _real(path: str) -> str:
    return os.path.realpath(path.replace("\0", ""))
