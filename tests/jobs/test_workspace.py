from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe.core.errors import InputError
from tokenloupe.workspace.guards import require_inside
from tokenloupe.workspace.uploads import safe_name, save_files


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("tokenizer.json", "tokenizer.json"),
        ("../../a.txt", "a.txt"),
        ("C:\\Users\\a b.model", "a_b.model"),
        ("..", "upload"),
        ("--help", "help"),
        ("a#pattern=b", "a_pattern_b"),
        ("NUL.txt", "_NUL.txt"),
        ("語彙.txt", "語彙.txt"),
    ],
)
def test_safe_name(name, safe):
    assert safe_name(name) == safe


@given(st.text() | st.text(min_size=200))
def test_any_name_is_one_visible_part_of_a_path(name):
    safe = safe_name(name)
    assert Path(safe).parts == (safe,)
    assert not safe.startswith((".", "-"))
    assert len(safe.encode()) < 200


def test_an_upload_never_replaces_another_or_takes_a_reserved_name(tmp_path):
    folders = [save_files(tmp_path, "gpt2", [("v.txt", data)], reserved={"gpt2"}) for data in (b"one", b"two")]
    assert [(folder.name, (folder / "v.txt").read_bytes()) for folder in folders] == [
        ("gpt2-2", b"one"),
        ("gpt2-3", b"two"),
    ]
    assert sorted(tmp_path.iterdir()) == folders


def test_files_that_would_overwrite_each_other_are_refused(tmp_path):
    with pytest.raises(InputError, match="same name"):
        save_files(tmp_path, "x", [("a b", b"1"), ("a_b", b"2")])


def test_an_unusable_workspace_is_a_clear_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="TOKENLOUPE_HOME"):
        save_files(tmp_path / "file", "x", [("a", b"")])


def test_the_guard_follows_dots_and_links(workspace, tmp_path):
    (workspace / "link").symlink_to(tmp_path)
    require_inside(workspace / "new" / "file")
    for path in (tmp_path, workspace / ".." / "x", workspace / "link" / "x", Path(f"{workspace}-twin")):
        with pytest.raises(InputError, match="outside the workspace"):
            require_inside(path)
