"""Taking out the nulls with which Arrow gives every record of a column the same fields.

Parquet files and `datasets` have them, and so has JSON that was written from either. A template would take
`"tool_calls": null` for a call, and print a null parameter as if the tool had it.
"""

from typing import Any

# A null under these may be meant, as in `"default": null` or `"arguments": {"limit": null}`.
_VALUES = ("arguments", "default", "const", "examples")


def without_filler(record: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """The record without its filler, and whether some nulls that might have been meant went too.

    Those go only if other nulls show that the record was filled.
    """
    if not _has_filler(record):
        return record, False
    doubtful: list[str] = []
    return _without_nulls(record, doubtful, in_value=False), bool(doubtful)


def _is_content(name: str, holder: dict[str, Any]) -> bool:
    """It is null in OpenAI's form of a call."""
    return name == "content" and "role" in holder


def _has_filler(value: Any) -> bool:
    """Every conversation passes through here, so strings cost no call."""
    if isinstance(value, list):
        return any(map(_has_filler, value))
    if isinstance(value, dict):
        for name, each in value.items():
            if type(each) is str or name in _VALUES:
                continue
            if not _is_content(name, value) if each is None else _has_filler(each):
                return True
    return False


def _without_nulls(value: Any, doubtful: list[str], *, in_value: bool) -> Any:
    """`doubtful` gets the names of the nulls that might have been meant."""
    if isinstance(value, list):
        return [_without_nulls(each, doubtful, in_value=in_value) for each in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, each in value.items():
        if type(each) is str or (each is None and _is_content(name, value)):
            kept[name] = each
        elif each is not None:
            kept[name] = _without_nulls(each, doubtful, in_value=in_value or name in _VALUES)
        elif in_value or name in _VALUES:
            doubtful.append(name)
    return kept
