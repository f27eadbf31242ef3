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
    cautious = _without_nulls(record, spare_values=True)
    if cautious == record:
        return record, False
    thorough = _without_nulls(record, spare_values=False)
    return thorough, thorough != cautious


def _without_nulls(value: Any, *, spare_values: bool) -> Any:
    if isinstance(value, list):
        return [_without_nulls(each, spare_values=spare_values) for each in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for name, each in value.items():
        is_content = name == "content" and "role" in value  # null in OpenAI's form of a call
        if (spare_values and name in _VALUES) or (is_content and each is None):
            kept[name] = each
        elif each is not None:
            kept[name] = _without_nulls(each, spare_values=spare_values)
    return kept
