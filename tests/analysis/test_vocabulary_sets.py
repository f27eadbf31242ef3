import base64
import random
from itertools import combinations

import pytest

import tokenloupe
from tokenloupe import InputError, load
from tokenloupe.analysis.vocabularies.sets import VocabularySets

THREE = ["-t", "gpt2", "-t", "t5", "-t", "bert"]


def check_against_sets(tokenizers, plain):
    sets = VocabularySets(tokenizers)
    plain = dict(zip(sets.names, plain, strict=True))
    expected = {}
    for count in range(1, len(plain) + 1):
        for names in combinations(plain, count):
            shared = set.intersection(*(plain[name] for name in names))
            only = shared.difference(*(plain[name] for name in plain if name not in names))
            if only:
                expected[names] = len(only)
            assert len(sets.shared_by(names)) == len(shared)
            rows = list(sets.only_in(names).rows())
            assert sorted(bytes.fromhex(row["hex"]) for row in rows) == sorted(only)
            for name in names:
                own = tokenizers[sets.names.index(name)].vocabulary.token_bytes
                assert all(own[row[f"{name} id"]].hex(" ") == row["hex"] for row in rows)
    assert dict(sets.intersections()) == expected
    assert [size for _, size in sets.intersections()] == sorted(expected.values(), reverse=True)
    assert sets.shared_counts() == [[len(a & b) for b in plain.values()] for a in plain.values()]
    assert len(sets) == len(set.union(*plain.values()))


@pytest.mark.parametrize("seed", range(8))
def test_random_vocabularies_equal_python_sets(seed, tmp_path):
    rng = random.Random(seed)
    pool = sorted({rng.randbytes(rng.randint(2, 4)) for _ in range(60)})
    tokenizers, plain = [], []
    for number in range(seed + 1):
        pieces = [bytes([byte]) for byte in range(256)] + rng.sample(pool, rng.randint(0, len(pool)))
        lines = (f"{base64.b64encode(piece).decode()} {rank}\n" for rank, piece in enumerate(pieces))
        (path := tmp_path / f"{number}.tiktoken").write_text("".join(lines))
        tokenizers.append(load(f"{path}#pattern=gpt2"))
        plain.append(set(pieces))
    check_against_sets(tokenizers, plain)


def test_real_vocabularies_equal_python_sets(tokenizer):
    import sentencepiece
    import tiktoken
    import tokenizers

    bert, llama = tokenizer("bert"), tokenizer("shared/tokenizers/tokenizer.llama2")
    wordpiece = tokenizers.Tokenizer.from_str(bert.source.data.decode())
    words = wordpiece.get_vocab().keys() - {token.content for token in wordpiece.get_added_tokens_decoder().values()}
    model = sentencepiece.SentencePieceProcessor(model_proto=llama.source.data)
    pieces = [model.id_to_piece(each) for each in range(3, len(model))]
    plain = [
        set(tiktoken.get_encoding("r50k_base").token_byte_values()),
        {(word[2:] if word.startswith("##") else f" {word}").encode() for word in words},
        {bytes([byte]) for byte in range(256)} | {piece.replace("▁", " ").encode() for piece in pieces[256:]},
    ]
    check_against_sets([tokenizer("openai-community/gpt2"), bert, llama], plain)


def test_a_tokenizer_given_many_times_keeps_its_columns_apart(tokenizer):
    sets = VocabularySets([tokenizer("bytes")] * 70)
    assert sets.intersections() == [(("bytes", *(f"bytes ({number})" for number in range(2, 71))), 256)]
    assert sets.summary() == "All 70 share 256 of their 256 different tokens."
    assert sets.only_in(["bytes (2)"]).frame().shape == (0, 4)


def test_the_summary_names_the_tokenizers(tokenizer):
    three = [tokenizer(spec) for spec in ("gpt2", "cl100k_base", "bytes")]
    assert VocabularySets(three[:2]).summary() == (
        "gpt2 and cl100k_base share 43,066 of their 107,446 different tokens. "
        "gpt2 has 7,190 of its own, and cl100k_base has 57,190."
    )
    assert VocabularySets(three).summary() == (
        "All 3 share 256 of their 107,446 different tokens. No pair shares more than gpt2 and cl100k_base do: "
        "43,066. cl100k_base has the most that no other has: 57,190."
    )


@pytest.mark.slow
def test_the_command_and_python_list_a_set(cli):
    printed = cli("vocab", *THREE, "--shared-by", "bert", "--shared-by", "gpt2", "--json").json
    assert len(printed["set_tokens"]) == printed["overlaps"][1]["shared"]
    the = next(row for row in printed["set_tokens"] if row["token"] == " the")
    assert list(the.values()) == [" the", "20 74 68 65", 262, " the", 1996, "the", 8, "▁the"]
    found = tokenloupe.vocab(["gpt2", "t5", "bert"], shared_by=["bert", "gpt2"])
    assert found.to_json() == printed
    assert found.set_tokens.equals(found.shared_by("gpt2", "bert"))
    assert found.set_tokens["t5 id"].isna().sum() == len(found.only_in("gpt2", "bert")) > 0
    assert found.intersections.to_dict("records") == printed["intersections"]
    out = cli("vocab", *THREE, "--only-in", "t5").out
    assert f"Only in t5: {len(found.only_in('t5')):,} (20 shown" in out and "t5 spelling" in out


def test_a_search_narrows_a_set():
    found = tokenloupe.vocab(["bytes", "gpt2"], only_in="gpt2", search="^ ?(a|the)$", search_by="regex")
    assert found.set_tokens["token"].tolist() == [" a", " the", "the"]


@pytest.mark.parametrize(
    ("asked", "said"),
    [({"only_in": "t5"}, "'t5' is not among.*bytes"), ({"only_in": "bytes", "shared_by": "bytes"}, "one of the two")],
)
def test_a_set_that_cannot_be_listed(asked, said):
    with pytest.raises(InputError, match=said):
        tokenloupe.vocab("bytes", **asked)
