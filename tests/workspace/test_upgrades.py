import json

import msgspec
import pytest

from tokenloupe import InputError
from tokenloupe.workspace.stored import current_version, read_stored


class Note(msgspec.Struct, forbid_unknown_fields=True):
    format_version: int
    authors: list[str]


def rename_by(fields):
    fields["author"] = fields.pop("by")
    return fields


def allow_several(fields):
    return {"authors": fields["author"].split(" and ")}


UPGRADES = (rename_by, allow_several)


def read(tmp_path, **fields):
    (path := tmp_path / "note.json").write_text(json.dumps(fields))
    note = read_stored(path, Note, UPGRADES, damage="is damaged: {}")
    assert json.loads(path.read_text()) == fields
    return note


def test_every_version_reads_as_the_current_one(tmp_path):
    expected = Note(current_version(UPGRADES), ["a", "b"])
    assert read(tmp_path, format_version=1, by="a and b") == expected == Note(3, ["a", "b"])
    assert read(tmp_path, format_version=2, author="a and b") == expected
    assert read(tmp_path, format_version=3, authors=["a", "b"]) == expected


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"format_version": 4}, "version 4, and this reads up to 3. Upgrade tokenloupe"),
        ({"format_version": 1}, "damaged: it is not as version 1 was written"),
        ({"format_version": 1, "by": 7}, "damaged: it is not as version 2 was written"),
        ({"format_version": 3, "authors": 7}, "damaged: Expected `array`"),
        *(({"format_version": value}, "damaged: it has no format version") for value in (None, 0, True, "1")),
    ],
)
def test_refusals(fields, message, tmp_path):
    with pytest.raises(InputError, match=rf"note\.json .*{message}"):
        read(tmp_path, **fields)
