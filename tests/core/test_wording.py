import pytest

from tokenloupe import load
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.core.wording import as_typed, quoted_token


@pytest.mark.parametrize(
    ("piece", "shown"),
    [
        (b" \xe8\xaa", r"' \xe8\xaa'"),
        (b"\xa0", r"'\xa0'"),
        ("\xa0".encode(), r"'\u00a0'"),
        (b"\n", r"'\n'"),
        (b"\\n", r"'\\n'"),
        (b"\\\xe8", r"'\\\xe8'"),
        (b"", "''"),
    ],
)
def test_a_token_in_quotes(piece, shown):
    assert quoted_token(show_bytes(piece)) == shown


def test_a_pattern_is_shown_as_typed():
    assert as_typed("\\w+\n\x1b") == r"'\w+\n\x1b'"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [
        "explain -t gpt2 --text 語 --token 0",
        "agree -t gpt2 -t sample-bpe --text 語",
        "vocab -t sample-bpe -t gpt2 --diff --limit 2000",
    ],
)
def test_commands_show_a_byte_with_one_backslash(command, cli):
    printed = cli(*command.split()).out
    assert r"'\x" in printed and r"\\x" not in printed


def test_a_split_does_too():
    assert repr(load("gpt2").split("語")) == r"<Split by gpt2, 2 tokens: '\xe8\xaa', '\x9e'>"
