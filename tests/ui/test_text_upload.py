import pytest

from tokenloupe import InputError
from tokenloupe.ui.inputs.text_upload import as_one_text


@pytest.mark.parametrize(
    ("data", "cause"), [(bytes(range(32)) * 9, "binary"), ("éééé".encode() + b"\xff", "not valid")]
)
def test_errors_name_no_option_that_the_page_lacks(data, cause):
    with pytest.raises(InputError, match=cause) as caught:
        as_one_text(data, "a.txt")
    assert "--" not in str(caught.value) and "UTF-8 text" in str(caught.value)


def test_notes_name_no_option_either():
    text, note = as_one_text("un café noir".encode("cp1252"), "a.txt")
    assert text == "un café noir" and "1252" in note and "--" not in note
