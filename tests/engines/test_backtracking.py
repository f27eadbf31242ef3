"""A pattern that backtracks without end is bad input, on every engine."""

import pytest
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from tokenloupe import InputError, load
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
    assert "backtracks" in result.err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "command", ["count", "split", "explain --token 1", "chunk --size 500", "compare", "agree -t gpt2"]
)
def test_commands_refuse_a_tokenizer_that_has_it(command, endless, cli, text_file):
    assert cli(*command.split(), "-t", endless, text_file).status == 2


def test_words_are_refused_too(endless):
    with pytest.raises(InputError):
        load(endless).word_numbers(TEXT)
    with pytest.raises(InputError):
        load(endless).word_ends(TEXT)
