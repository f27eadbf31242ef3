"""The Arrow type that holds all of a field's values unchanged.

Arrow's own inference changes values in silence: a time among dates loses its hours, True among floats becomes 1.0,
and text among bytes becomes bytes. It also needs all the values at once.
"""

import datetime
from dataclasses import dataclass, field
from decimal import Decimal

import pyarrow as pa

_MOST_MEMBERS = 200  # beyond it the keys are data, such as words, and each would become a column
_MOST_DEPTH = 16
_MOST_DIGITS = 38
_EXACT_IN_A_FLOAT = 2**53
_TYPES = {
    frozenset(kinds): arrow_type
    for kinds, arrow_type in [
        ((), pa.string()),  # only nulls
        (("str",), pa.string()),
        (("bytes",), pa.binary()),
        (("bool",), pa.bool_()),
        (("int",), pa.int64()),
        (("long int",), pa.int64()),
        (("int", "long int"), pa.int64()),
        (("float",), pa.float64()),
        (("int", "float"), pa.float64()),
        (("date",), pa.date32()),
        (("time",), pa.time64("us")),
        (("timedelta",), pa.duration("us")),
        (("datetime",), pa.timestamp("us")),
        (("zoned datetime",), pa.timestamp("us", "UTC")),
    ]
}


@dataclass
class FieldType:
    """What has been seen in one field, or at one place inside it."""

    kinds: set[str] = field(default_factory=set)
    members: dict[str, "FieldType"] = field(default_factory=dict)  # of its dicts
    items: "FieldType | None" = None  # of its lists
    whole_digits: int = 1  # of its decimals
    scale: int = 0

    def see(self, value: object, depth: int = 0) -> None:
        """Takes one more value into account."""
        if value is None:
            return
        self.kinds.add(kind := _kind_of(value) if depth < _MOST_DEPTH else "other")
        if kind == "other":
            return
        if isinstance(value, dict):
            for key, inner in value.items():
                if isinstance(key, str) and (key in self.members or len(self.members) < _MOST_MEMBERS):
                    self.members.setdefault(key, FieldType()).see(inner, depth + 1)
                else:
                    self.kinds.add("other")
        elif isinstance(value, list | tuple):
            self.items = self.items or FieldType()
            for inner in value:
                self.items.see(inner, depth + 1)
        elif isinstance(value, Decimal):
            self.whole_digits = max(self.whole_digits, value.adjusted() + 1)
            self.scale = max(self.scale, -int(value.as_tuple().exponent))

    def arrow_type(self) -> "pa.DataType | None":
        """None if no one type holds all that was seen."""
        if self.kinds == {"dict"}:
            members = {name: each.arrow_type() for name, each in self.members.items()}
            # Parquet cannot hold a struct without members.
            return pa.struct(members) if members and None not in members.values() else None
        if self.kinds == {"list"} and self.items:
            item_type = self.items.arrow_type()
            return None if item_type is None else pa.list_(item_type)
        if self.kinds == {"Decimal"} and self.whole_digits + self.scale <= _MOST_DIGITS:
            return pa.decimal128(self.whole_digits + self.scale, self.scale)
        return _TYPES.get(frozenset(self.kinds))


def _kind_of(value: object) -> str:
    match value:
        case str() | bytes() | bool() | float():
            return type(value).__name__
        case int():
            return "int" if abs(value) <= _EXACT_IN_A_FLOAT else "long int" if -(2**63) <= value < 2**63 else "other"
        case dict():
            return "dict"
        case list() | tuple():
            return "list"
        case datetime.datetime() if not getattr(value, "nanosecond", 0):  # pandas' have them
            return "zoned datetime" if value.tzinfo else "datetime"
        case datetime.date() | datetime.time() if not getattr(value, "tzinfo", None):
            return type(value).__name__
        case datetime.timedelta() if not getattr(value, "nanoseconds", 0):
            return "timedelta"
        case Decimal() if value.is_finite():
            return "Decimal"
    return "other"
