import json

import pytest

from tokenloupe.analysis.explain.token import explain
from tokenloupe.engines.hard_cases import HARD_CASES

LLAMA2 = "shared/tokenizers/tokenizer.llama2"


def leaves(merge):
    return [leaf for part in merge.parts for leaf in leaves(part)] or [merge.piece]


def inner(merge):
    return [merge, *(node for part in merge.parts for node in inner(part))] if merge.parts else []


@pytest.mark.parametrize("spec", ["gpt2", "openai-community/gpt2"])
def test_a_merge_tree_follows_the_published_merges(spec, tokenizer):
    listed = json.loads(tokenizer("openai-community/gpt2").source.data)["model"]["merges"]
    found = explain(tokenizer(spec).split("We like tokenization, a lot"), 3)
    assert (found.piece, found.words[found.word], found.place) == ("ization", " tokenization", 1)
    assert leaves(found.merges[1]) == list("ization")
    for node in [node for tree in found.merges for node in inner(tree)]:
        assert listed[node.rank - 256 * (spec == "gpt2")] == " ".join(
            part.piece.replace(" ", "Ġ") for part in node.parts
        )


def test_a_token_that_merges_never_reach(tokenizer):
    found = explain(tokenizer("shared/tokenizers/llama3/tokenizer.model").split(" Việt"), 0)
    assert found.id == 101798 and "Merges do not reach it" in found.reason


@pytest.mark.parametrize("spec", ["t5", "google-t5/t5-small"])
def test_unigram_rivals_equal_sentencepieces_own(spec, tokenizer):
    found = explain(tokenizer(spec).split("ﬁne unhappiness"), 1)
    assert "fine" in found.normalized and found.segmentations[0].chosen
    assert [each.pieces for each in found.segmentations] == tokenizer("t5").processor.nbest_encode_as_pieces(
        "unhappiness", 5
    )


def test_wordpiece_matches(tokenizer):
    found = explain(tokenizer("bert").split("So Unaffable!"), 2)
    assert (found.normalized, [each.piece for each in found.matches]) == ("so unaffable!", ["una", "##ffa", "##ble"])
    assert found.matches[0].too_long[-1] == "unaf" and found.matches[0].shorter == ["un", "u"]


@pytest.mark.parametrize(
    "spec", ["gpt2", "pythia", "smollm2", "t5", "google-t5/t5-small", "bert", LLAMA2, "sample-unigram"]
)
def test_every_token_of_the_hard_cases_has_an_account(spec, tokenizer):
    for text in HARD_CASES.values():
        split = tokenizer(spec).split(text, parse_special=True, add_special=True)
        for index in range(len(split)):
            found = explain(split, index)
            assert found.reason and found.piece == split.pieces[index]
            assert not found.merges or found.merges[found.place].piece.replace("▁", " ") == found.piece
            assert all(each.total <= found.segmentations[0].total + 1e-3 for each in found.segmentations), text


def test_the_command(cli):
    assert "' the'  rank 262  ← this token" in cli("explain", "-t", "gpt2", "--text", "in the", "--token", 1).out
    assert cli("explain", "-t", "gpt2", "--text", "in", "--token", 1).status == 2
