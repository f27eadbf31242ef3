import json
import random

import pytest

from tokenloupe import InputError, load
from tokenloupe.analysis.options import VocabOptions
from tokenloupe.analysis.vocabularies.audit import audit, number_grouping
from tokenloupe.analysis.vocabularies.difference import difference
from tokenloupe.analysis.vocabularies.sets import VocabularySets
from tokenloupe.analysis.vocabularies.table import VocabularyTable, search_all
from tokenloupe.engines.hard_cases import HARD_CASES

LLAMA2 = "shared/tokenizers/tokenizer.llama2"


@pytest.mark.parametrize(
    ("a", "b", "count"),
    [
        ("gpt2", "cl100k_base", 43_066),
        ("openai-community/gpt2", "cl100k_base", 43_066),
        ("cl100k_base", "o200k_base", 85_033),
        ("t5", "google-t5/t5-small", 31_997),
    ],
)
def test_overlap_is_by_bytes(a, b, count, tokenizer):
    assert VocabularySets([tokenizer(a), tokenizer(b)]).shared_counts()[0][1] == count


def test_word_starts_match_across_engines(tokenizer):
    spellings = {"roberta": ["Ġthe", "ing"], "t5": ["▁the", "ing"], "bert": ["the", "##ing"]}
    for spec, expected in spellings.items():
        vocabulary = tokenizer(spec).vocabulary
        assert [vocabulary.spelling(vocabulary.find(piece)) for piece in (b" the", b"ing")] == expected


def test_two_versions(tokenizer, tmp_path):
    layout = json.loads(tokenizer("bert").source.data)
    vocab = layout["model"]["vocab"]
    vocab["cat"], vocab["dog"], vocab["tokenloupe"] = vocab["dog"], vocab["cat"], vocab.pop("house")
    layout["normalizer"]["lowercase"] = False
    (tmp_path / "new.json").write_text(json.dumps(layout))
    found = difference(tokenizer("bert"), load(tmp_path / "new.json"))
    assert (found.added, found.removed, found.renumbered) == ([2160], [2160], [(3899, 4937), (4937, 3899)])
    assert list(found.settings) == ["Normalizer"] and len(found.same) == 30_519


@pytest.fixture(scope="module")
def gpt2(tokenizer):
    return VocabularyTable(tokenizer("gpt2"))


@pytest.mark.parametrize(
    ("query", "by", "options", "first"),
    [
        ("SolidGold", "text", {}, [" SolidGoldMagikarp"]),
        ("solidgold", "text", {"ignore_case": True}, [" SolidGoldMagikarp"]),
        (r"^ 20[12]0$", "regex", {}, [" 2010", " 2020"]),
        (r"\xF0 0x9f", "bytes", {}, ["\\xf0\\x9f"]),
        ("15496, 50256-99999", "id", {}, ["Hello", "<|endoftext|>"]),
        ("", "text", {"scripts": ["Katakana"], "kinds": ["words"], "lengths": (19, 30)}, [" サーティワン"]),
    ],
)
def test_search(gpt2, query, by, options, first):
    assert [entry.token for entry in gpt2.entries(gpt2.search(query, by, **options))][: len(first)] == first


@pytest.mark.parametrize(("query", "by"), [("(", "regex"), ("f", "bytes"), ("x", "id")])
def test_bad_queries(gpt2, query, by):
    with pytest.raises(InputError):
        gpt2.search(query, by)


@pytest.fixture(scope="module")
def searched(tokenizer, gpt2):
    """Gives the tokens found in gpt2, Llama 2 and BERT, and the note."""
    tables = [gpt2, VocabularyTable(tokenizer(LLAMA2)), VocabularyTable(tokenizer("bert"))]

    def search(query, **options):
        found, note = search_all(tables, VocabOptions(search=query, **options))
        return [[entry.token for entry in table.entries(own)] for table, own in zip(tables, found, strict=True)], note

    return search


@pytest.mark.parametrize(
    ("query", "first", "said"),
    [
        ("▁the", [" the"] * 3, "SentencePiece spelling: these tokens hold ' the'"),
        ("Ġthe", [" the"] * 3, "byte-level spelling: these tokens hold ' the'"),
        ("##ing", ["ing"] * 3, "WordPiece spelling: these tokens start with 'ing'"),
        ("##ß", ["ß"] * 3, "start with 'ß'"),
        ("<0x0A>", ["\n", "\n", None], r"hold '\n'"),
        ("Ċ", ["\n", "\n", None], r"hold '\n'"),
        ("Ã©", ["é", "é", None], "hold 'é'"),
        ("<0xF0><0x9F>", [r"\xf0\x9f", "🌍", None], "hold the bytes f0 9f"),
        ("the</w>", [None] * 3, "hold 'the '"),
        ("ðŁ", [r"\xf0\x9f", None, None], "are the bytes f0 9f"),
    ],
)
def test_search_reads_a_files_spelling(searched, query, first, said):
    found, note = searched(query)
    assert [tokens[0] if tokens else None for tokens in found] == first
    assert said in note


@pytest.mark.parametrize("query", ["##", "###", "é", "ł", "č", "ça", "się", "the", "<0x", "\udcff"])
def test_ordinary_text_is_not_taken_for_a_spelling(searched, query):
    assert searched(query) == (searched(query, search_by="literal")[0], None)


def test_a_spelling_keeps_its_place_in_the_word_and_can_ignore_case(searched):
    assert all(token.startswith("ing") for tokens in searched("##ing")[0] for token in tokens)
    assert searched("Ġsolidgold", ignore_case=True)[0] == [[" SolidGoldMagikarp"], [], []]
    assert "ING" in searched("##ing", ignore_case=True)[0][0]


def test_the_marks_themselves_can_be_found(tmp_path, cli):
    (path := tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n▁\na\nb##c\n##c\n")

    def found(*query):
        result = cli("vocab", "-t", path, "--json", "--search", *query).json
        return [row["spelling"] for row in result["tokenizers"][0]["matches"]], bool(result["search_note"])

    assert found("▁", "--search-by", "literal") == (["▁"], False)
    assert found("##") == (["b##c"], False)
    assert found("##c") == (["##c", "b##c"], True)
    assert "read as WordPiece spelling" in cli("vocab", "-t", path, "--search", "##c").err


def test_composition(gpt2):
    parts = gpt2.composition()
    assert all(sum(counts.values()) == 50_257 for counts in parts.values())
    assert (parts["kind"]["parts of characters"], parts["kind"]["special"]) == (216 + 128, 1)
    texts = [piece.decode(errors="replace").strip() for piece in gpt2.tokenizer.vocabulary.token_bytes]
    assert parts["kind"]["digits"] == sum(text.isdigit() or (text in "¼½¾" and bool(text)) for text in texts)
    assert gpt2.longest(1)[0].length == 128


def test_audit_of_gpt2(tokenizer):
    found = audit(tokenizer("gpt2"))
    assert (len(found.partial), found.gaps, found.duplicates, found.missing_bytes) == (216, [], [], [])
    never = [tokenizer("gpt2").vocabulary.token_bytes[each] for each in found.unreachable]
    assert never == [bytes([byte]) for byte in (0xC0, 0xC1, *range(0xF5, 0x100))]


def test_audit_finds_planted_faults(tmp_path):
    (tmp_path / "m").write_text("minbpe v1\n[a-z]+|[^a-z]\n1\n<e> 263\n97 98\n98 99\n256 99\n97 257\n97 49\n")
    found = audit(load(tmp_path / "m"))
    assert (found.gaps, found.duplicates, found.unreachable[-2:]) == ([(261, 262)], [259], [259, 260])


@pytest.mark.slow
def test_audit_across_engines(tokenizer):
    assert 4 in audit(tokenizer("smollm2")).missing_bytes
    bert = audit(tokenizer("bert"))
    spellings = set(map(tokenizer("bert").vocabulary.spelling, bert.unreachable))
    assert bert.missing_bytes is None and {"[unused0]", "##!"} <= spellings
    assert not [text for text in spellings if text.isascii() and text.removeprefix("##").isalnum()]


@pytest.mark.parametrize(
    ("spec", "how"), [("cl100k_base", "groups of 3 from the left"), (LLAMA2, "one digit"), ("gpt2", "irregular")]
)
def test_number_grouping(spec, how, tokenizer):
    assert how in number_grouping(tokenizer(spec))


def test_the_command(cli):
    found = cli("vocab", "-t", "bytes", "-t", "gpt2", "--json").json
    assert found["tokenizers"] == [{"tokenizer": "bytes", "size": 256}, {"tokenizer": "gpt2", "size": 50_257}]
    assert found["overlaps"] == [{"a": "bytes", "b": "gpt2", "shared": 256}]
    out = cli("vocab", "-t", "bytes", "-t", "sample-bpe", "--diff", "--audit", "--search", "the").out
    assert "Removed: 0" in out and "' the'" in out and "one digit at a time" in out
    assert "From bytes to sample-bpe" in out and "sample-bpe id" in out


@pytest.mark.parametrize("spec", ["t5", LLAMA2])
def test_no_text_produces_what_the_audit_says(spec, tokenizer):
    subject = tokenizer(spec)
    never, rng = audit(subject).unreachable, random.Random(0)
    texts = [subject.vocabulary.token_bytes[each].decode(errors="ignore") for each in never]
    others = [piece.decode(errors="ignore") for piece in subject.vocabulary.token_bytes]
    probes = [rng.choice(others) + rng.choice(texts) + rng.choice(others) for _ in range(3000)]
    assert never and not set(never).intersection(subject.encode(" ".join([*probes, *HARD_CASES.values()])))
