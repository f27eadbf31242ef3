"""Pickles from the first release open, give the same results, and can be pickled again."""

import json
import pickle

import pytest

import tokenloupe

ENGINES = ["tiktoken", "sentencepiece", "tokenizers"]
USES = {
    **{f"tokenizer-{engine}": lambda tokenizer, text: tokenizer.encode(text, add_special=True) for engine in ENGINES},
    **{
        f"chunker-{kind}": lambda chunker, text: [[each.start, each.end, each.ids] for each in chunker.chunks(text)]
        for kind in [*ENGINES, "window"]
    },
    "trim": lambda transform, text: transform.map({"text": text})["text"].tolist(),
    "window": lambda transform, text: [row["text"].tolist() for row in transform.flat_map({"text": text})],
}


@pytest.fixture
def stored(open_release):
    return open_release("version-1")


@pytest.mark.parametrize("name", USES)
def test_it_works_as_it_did(stored, name):
    expected = json.loads((stored / "pickles/expected.json").read_text())
    opened = pickle.loads((stored / f"pickles/{name}.pickle").read_bytes())
    assert USES[name](opened, expected["text"]) == expected[name]
    assert USES[name](pickle.loads(pickle.dumps(opened)), expected["text"]) == expected[name]


def test_results(stored):
    expected = json.loads((stored / "pickles/expected.json").read_text())
    results = pickle.loads((stored / "pickles/results.pickle").read_bytes())
    assert results["split"].to_json()["ids"] == expected["tokenizer-tiktoken"]
    assert results["kind"] is tokenloupe.Kind.SPECIAL
    assert results["document"] == next(tokenloupe.read_documents("docs.jsonl"))
    assert results["chunk"].ids == expected["chunker-window"][0][2]
    assert results["agreement"].to_json()["first"]["minimal"] == "a"
    assert results["row"].ids.tolist() == [1, 2, 0, 0]
    assert isinstance(results["error"], tokenloupe.InputError)
