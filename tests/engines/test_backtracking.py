"""A pattern that backtracks without end is bad input, on every engine."""

import os
import subprocess
import sys

import pytest
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from tokenloupe import InputError, load, train
from tokenloupe.engines.panics import backtracking_panics_hidden, may_backtrack_without_end
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.formats.merge_list import MergeList

ENDLESS, TEXT = r"(a|aa)+\1$|[\s\S]", "hello there " * 50 + "a" * 60 + "!\n"


@pytest.fixture
def text_file(tmp_path):
    (path := tmp_path / "text.txt").write_text(TEXT)
    return path


@pytest.fixture(params=["tokenizers", "tiktoken"])
def endless(request, tmp_path):
    if request.param == "tiktoken":
        (path := tmp_path / "merges.model").write_bytes(MergeList(ENDLESS, {}, [(97, 97)]).to_bytes())
        return str(path)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    library = Tokenizer(models.BPE({letter: place for place, letter in enumerate(alphabet)}, []))
    steps = [pre_tokenizers.Split(Regex(ENDLESS), "isolated"), pre_tokenizers.ByteLevel(False, use_regex=False)]
    library.pre_tokenizer = pre_tokenizers.Sequence(steps)
    library.save(path := str(tmp_path / "tokenizer.json"))
    return path


@pytest.mark.parametrize("pattern", [ENDLESS, "(a+)+b|."])
def test_training_refuses_it(pattern, cli, text_file, tmp_path):
    result = cli("train", text_file, "--pattern", pattern, "--vocab-size", "300", "--out", tmp_path / "out")
    assert result.status == 2
    assert f"'{pattern}' backtracks" in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "command", ["count", "split", "explain --token 1", "chunk --size 500", "compare", "agree -t gpt2"]
)
def test_commands_refuse_a_tokenizer_that_has_it(command, endless, cli, text_file):
    assert cli(*command.split(), "-t", endless, text_file).status == 2


@pytest.mark.slow
def test_words_are_refused_too(endless):
    with pytest.raises(InputError):
        load(endless).word_numbers(TEXT)
    with pytest.raises(InputError):
        load(endless).word_ends(TEXT)


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["count", "export --eos-id 0 --out shards", "convert --to tokenizer.json --out converted"]
)
def test_the_engines_panic_is_not_printed(command, endless, text_file, tmp_path):
    arguments = [sys.executable, "-m", "tokenloupe", *command.split(), "-t", endless, text_file]
    said = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=False).stderr
    assert "panicked" not in said
    assert "convert" in command or (said.startswith("Error: ") and "backtracks too much" in said)


def test_training_refuses_it_where_only_a_later_check_meets_it(tmp_path, capfd):
    """Training sees the pieces between the cuts, and the checks see the whole text."""
    with pytest.raises(InputError, match="backtracks too much"):
        train(texts=["é " + "a" * 60 + "!"], pattern=ENDLESS, regex="aaaa", vocab_size=260, out=tmp_path / "out")
    assert "panicked" not in capfd.readouterr().err


def test_other_messages_are_passed_on(capfd):
    with backtracking_panics_hidden():
        with backtracking_panics_hidden():
            os.write(2, b"one ")
        os.write(2, b"two ")
    os.write(2, b"three")
    assert capfd.readouterr().err == "one two three"


def test_usual_patterns_leave_standard_error_alone():
    usual = [*PATTERNS.values(), r"""[!"#$%&'()*+,\-./][A-Za-z]+|\)+"""]
    assert not any(
        may_backtrack_without_end({"pre_tokenizer": {"type": "Split", "pattern": {"Regex": each}}}) for each in usual
    )
