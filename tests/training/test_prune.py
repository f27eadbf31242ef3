"""Pruned folders, read by the engines' own libraries."""

import base64
import io
import json
import random
from itertools import pairwise, product
from pathlib import Path

import pytest
import sentencepiece
import tiktoken
import tokenizers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import models, pre_tokenizers, processors, trainers

import tokenloupe
from sweeps import slow_except
from tokenloupe import InputError
from tokenloupe.documents.options import ReadOptions
from tokenloupe.jobs import prune as job
from tokenloupe.training.prune import plan
from tokenloupe.training.prune.options import PruneOptions
from tokenloupe.training.prune.record import read_pruning_record
from tokenloupe.workspace.paths import APP_FOLDER

PROSE = APP_FOLDER / "sample_data" / "prose.md"
LETTERS = "aaabbcdeéжз語"


def lines_of(rng, count, letters=LETTERS):
    return [" ".join("".join(rng.choices(letters, k=rng.randint(1, 7))) for _ in range(8)) for _ in range(count)]


def trained_json(kind, lines):
    """Its special tokens come last, so their ids have to move."""
    model, trainer, marks = {
        "bytes": (models.BPE(), trainers.BpeTrainer, {"initial_alphabet": pre_tokenizers.ByteLevel.alphabet()}),
        "suffix": (models.BPE(unk_token="<unk>"), trainers.BpeTrainer, {"end_of_word_suffix": "</w>"}),
        "prefix": (models.BPE(unk_token="<unk>"), trainers.BpeTrainer, {"continuing_subword_prefix": "##"}),
        "unigram": (models.Unigram(), trainers.UnigramTrainer, {"unk_token": "<unk>"}),
        "wordpiece": (models.WordPiece(unk_token="<unk>"), trainers.WordPieceTrainer, {}),
    }[kind]
    library = tokenizers.Tokenizer(model)
    library.pre_tokenizer = pre_tokenizers.ByteLevel(False) if kind == "bytes" else pre_tokenizers.Whitespace()
    library.train_from_iterator(lines, trainer(vocab_size=450, special_tokens=["<unk>"], show_progress=False, **marks))
    library.add_tokens(["xyz"])
    library.add_special_tokens(["<s>", "<pad>"])
    template = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", library.token_to_id("<s>"))])
    library.post_processor = processors.Sequence([template])
    library.enable_padding(pad_id=library.token_to_id("<pad>"), pad_token="<pad>")
    return library


def trained_model(lines, **options):
    written = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=written, hard_vocab_limit=False, minloglevel=2, **options
    )
    return written.getvalue()


def minimum_of(base):
    with pytest.raises(InputError, match="minimum") as refusal:
        tokenloupe.prune(base, texts="a", vocab_size=1, name="never")
    return int(str(refusal.value).rpartition(" is ")[2].partition(":")[0])


def pruned_at_random(base, out, rng):
    """On a corpus that lacks most of the letters."""
    size = rng.randint(minimum_of(base), len(tokenloupe.load(base).vocabulary) - 40)
    tokenloupe.prune(base, texts=lines_of(rng, 20, "abж"), vocab_size=size, out=out)
    old_ids = json.loads((out / "id_map.json").read_text())
    assert len(old_ids) == size
    assert old_ids == sorted(set(old_ids))
    return old_ids


def check_texts(old, new, old_ids, unknown, texts):
    kept, unchanged = set(old_ids), 0
    for text in texts:
        was, now = old(text), [old_ids[each] for each in new(text)]
        assert unknown in was or unknown not in now, text
        if kept.issuperset(was) and unknown not in was:
            assert now == was, text
            unchanged += 1
    assert unchanged


@pytest.mark.parametrize("seed", slow_except(range(3), 0))
@pytest.mark.parametrize("kind", ["bytes", "suffix", "prefix", "unigram", "wordpiece"])
def test_a_tokenizer_json_keeps_every_promise(kind, seed, tmp_path):
    rng, out = random.Random(seed), tmp_path / "out"
    trained_json(kind, lines_of(rng, 200)).save(base := str(tmp_path / "base.json"))
    old_ids = pruned_at_random(base, out, rng)
    old, new = tokenizers.Tokenizer.from_file(base), tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    assert new.get_vocab() == {old.id_to_token(was): now for now, was in enumerate(old_ids)}
    assert [each.ids for each in new.encode_batch(["", "xyz"])] == [
        list(map(new.token_to_id, row)) for row in (["<s>", "<pad>"], ["<s>", "xyz"])
    ]
    words = [*" ".join(lines_of(rng, 100)).split(), *(each.strip("#</w>") for each in new.get_vocab())]
    check_texts(lambda text: old.encode(text).ids, lambda text: new.encode(text).ids, old_ids, 0, words)
    loaded = tokenloupe.load(out)
    assert all(loaded.encode(text, add_special=True) == new.encode(text).ids for text in lines_of(rng, 20))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("byte_fallback", [False, True])
@pytest.mark.parametrize("kind", ["bpe", "unigram"])
def test_a_sentencepiece_model_keeps_every_promise(kind, byte_fallback, seed, tmp_path):
    rng, base, out = random.Random(seed), tmp_path / "base.model", tmp_path / "out"
    options = {"model_type": kind, "byte_fallback": byte_fallback, "vocab_size": 500 if byte_fallback else 250}
    base.write_bytes(trained_model(lines_of(rng, 200), user_defined_symbols=["xyz"], pad_id=90, eos_id=91, **options))
    old_ids = pruned_at_random(base, out, rng)
    old, new = (sentencepiece.SentencePieceProcessor(str(path)) for path in (base, out / "tokenizer.model"))
    assert new.id_to_piece(list(range(len(new)))) == old.id_to_piece(old_ids)
    settings = sentencepiece_model_pb2.ModelProto.FromString(new.serialized_model_proto()).trainer_spec
    assert (old_ids[settings.pad_id], old_ids[settings.eos_id], settings.vocab_size) == (90, 91, len(old_ids))
    lines = lines_of(rng, 100)
    check_texts(old.encode, new.encode, old_ids, 0, [*" ".join(lines).split(), "xyz"])
    assert new.decode(new.encode(lines)) == lines
    assert tokenloupe.load(out).encode_batch(lines) == new.encode(lines)


def merges_reach(piece, ranks):
    parts = [bytes([byte]) for byte in piece]
    while found := [(ranks[a + b], at) for at, (a, b) in enumerate(pairwise(parts)) if a + b in ranks]:
        at = min(found)[1]
        parts[at : at + 2] = [parts[at] + parts[at + 1]]
    return len(parts) == 1


@pytest.mark.parametrize("seed", range(4))
def test_ranks_in_any_order_keep_their_ways(seed, tmp_path):
    """Tokens have several pairs of halves, and some are found only as whole words."""
    rng, out = random.Random(seed), tmp_path / "out"
    pieces = dict.fromkeys("".join(rng.choices("abc", k=rng.randint(2, 6))).encode() for _ in range(400))
    ranks = {piece: rank for rank, piece in enumerate([*(bytes([byte]) for byte in range(256)), *pieces])}
    old = tiktoken.Encoding("old", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={"<|endoftext|>": 900})
    old_ids = pruned_at_random(old, out, rng)
    rows = map(bytes.split, (out / "tiktoken.model").read_bytes().splitlines())
    kept = {base64.b64decode(piece): int(rank) for piece, rank in rows}
    assert all(ranks[piece] == old_ids[rank] for piece, rank in kept.items())
    assert all(merges_reach(piece, kept) == merges_reach(piece, ranks) for piece in kept)
    new = tiktoken.Encoding("new", pat_str=r"\S+|\s+", mergeable_ranks=kept, special_tokens={})
    lines = lines_of(rng, 100, "abc")
    check_texts(old.encode, new.encode, old_ids, None, " ".join(lines).split())
    for spec in (out, out / "tiktoken.model"):
        assert tokenloupe.load(spec).encode_batch(lines) == new.encode_batch(lines)
        assert tokenloupe.load(spec).special_tokens == {"<|endoftext|>": len(old_ids) - 1}
    # Its tokenizer.json has `ignore_merges`, and every pair of halves as a merge.
    again = tokenloupe.prune(out, texts=lines[:3], vocab_size=(257 + len(old_ids)) // 2, out=tmp_path / "again")
    left = {piece: rank for piece, rank in kept.items() if rank in again.id_map}
    assert all(merges_reach(piece, left) == merges_reach(piece, ranks) for piece in left)


def vocab_and_merges(folder):
    library = trained_json("bytes", lines_of(random.Random(0), 200))
    library.model.save(str(folder))
    config = {"tokenizer_class": "GPT2Tokenizer", "chat_template": "{{ messages[0].content }}", "unk_token": "<unk>"}
    config |= {"bos_token": "<unk>", "eos_token": "<end>", "added_tokens_decoder": {"450": {"content": "<end>"}}}
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    return folder


def fairseq_model(folder):
    (folder / "sentencepiece.bpe.model").write_bytes(trained_model(lines_of(random.Random(0), 200), vocab_size=400))
    (folder / "config.json").write_text('{"model_type": "xlm-roberta"}')
    return folder


@pytest.mark.parametrize("base", ["sample-bpe", "sample-unigram", "sample-wordpiece", vocab_and_merges, fairseq_model])
def test_transformers_reads_the_same_ids(base, tmp_path):
    from transformers import AutoTokenizer

    old, out = tokenloupe.load(base(tmp_path) if callable(base) else base), tmp_path / "out"
    size = (minimum_of(old) + len(old)) // 2
    outcome = tokenloupe.prune(old, PROSE, out, vocab_size=size)
    theirs, ours = AutoTokenizer.from_pretrained(out), tokenloupe.load(out)
    assert len(theirs) == len(ours) == size
    assert ours.warnings == []
    for text in [*lines_of(random.Random(1), 20), "Hello there, 123 worlds."]:
        assert theirs(text)["input_ids"] == ours.encode(text, add_special=True)
    assert {text: outcome.id_map[theirs.convert_tokens_to_ids(text)] for text in old.special_tokens} == dict(
        old.special_tokens
    )
    assert theirs.chat_template == old.source.config.get("chat_template")


def wordpiece_with_b_inside():
    spellings = ["[UNK]", "a", "##a", "aa", "aaa", "##ab", "ca"]
    return models.WordPiece({text: place for place, text in enumerate(spellings)}, unk_token="[UNK]")


def unigram_with_b_inside():
    return models.Unigram([(text, -1.0) for text in ["[UNK]", "a", "c", "aa", "aaa", "ab", "ca"]], 0)


@pytest.mark.parametrize("model", [wordpiece_with_b_inside, unigram_with_b_inside])
def test_a_character_that_is_only_inside_a_token_must_get_its_own_first(model, tmp_path):
    old, out = tokenizers.Tokenizer(model()), tmp_path / "out"
    old.add_special_tokens(["[UNK]"])
    with pytest.raises(InputError, match="1 character only inside longer tokens"):
        tokenloupe.prune(tokenloupe.load(old), texts="aa", vocab_size=6, out=out)
    assert not out.exists()

    extended = tokenloupe.train(base=tokenloupe.load(old), words=["b"], out=tmp_path / "extended")
    tokenloupe.prune(extended, texts="aa", vocab_size=minimum_of(extended), out=out)
    new = tokenizers.Tokenizer.from_file(str(out / "tokenizer.json"))
    known = [word for size in range(1, 7) for word in map("".join, product("abc", repeat=size))]
    known = [word for word in known if 0 not in old.encode(word).ids]
    assert "aaaab" in known
    assert [word for word in known if 0 in new.encode(word).ids] == []


def test_a_fairseq_model_is_not_extended_since_its_mask_would_move(tmp_path):
    with pytest.raises(InputError, match="<mask>"):
        tokenloupe.train(PROSE, tmp_path / "out", base=fairseq_model(tmp_path), add=5)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_it_beats_dropping_the_highest_ids_on_held_out_text(tokenizer, shared, tmp_path):
    base, flores = tokenizer("r50k_base"), shared / "flores200"
    pruned = tokenloupe.prune(base, flores / "dev/deu_Latn.dev", tmp_path / "out", vocab_size=3000).tokenizer
    ranks = {piece: rank for piece, rank in base.ranks.items() if rank < 3000}
    cut_off = tiktoken.Encoding("cut", pat_str=base.split_pattern, mergeable_ranks=ranks, special_tokens={})
    text = (flores / "devtest/deu_Latn.devtest").read_text()
    assert len(pruned.encode(text)) < 0.85 * len(cut_off.encode(text))


def test_the_command_counts_each_file_and_repeats_its_bytes(cli, tmp_path):
    (other := tmp_path / "other.txt").write_text("Ganz andere Wörter")
    first, second, _ = (
        cli("prune", "-t", "sample-bpe", PROSE, other, "--vocab-size", 600, "--out", tmp_path / name, "--json")
        for name in "aba"
    )
    assert (first.status, second.status, _.status) == (0, 0, 0)
    contents = [{file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "ab"]
    assert contents[0] == contents[1]
    old, new = tokenloupe.load("sample-bpe"), tokenloupe.load(tmp_path / "a")
    for row in first.json["gains"]:
        text = Path(row["source"]).read_text()
        assert (row["before"], row["after"]) == (len(old.encode(text)), len(new.encode(text)))
    costs = [point["tokens"] for point in first.json["curve"]]
    assert costs == sorted(costs, reverse=True)
    assert read_pruning_record(tmp_path / "a").base_vocab_size == len(old.vocabulary)


def test_a_pipe_is_read_once_and_a_name_is_kept(cli):
    done = cli("prune", "-t", "sample-bpe", "-", "--vocab-size", 400, "--name", "small", stdin=b"the other one")
    assert (done.status, "Tokens after" in done.out) == (0, True)
    assert len(tokenloupe.load("small")) == 400


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([PROSE], "Give --vocab-size"),
        ([PROSE, "--vocab-size", 100], "minimum"),
        ([PROSE, "--vocab-size", 10**6], "has only"),
        (["-", "--vocab-size", 400], "empty"),
    ],
)
def test_refusals_write_nothing(cli, tmp_path, arguments, said):
    done = cli("prune", "-t", "sample-bpe", *arguments, "--out", tmp_path / "out", stdin=b" ")
    assert (done.status, said in done.err, (tmp_path / "out").exists()) == (2, True, False)


def test_a_result_that_breaks_a_promise_is_not_saved(monkeypatch, tmp_path):
    real = plan.Pruner.pruned
    letter = tokenloupe.load("sample-wordpiece").encode("q")
    monkeypatch.setattr(plan.Pruner, "pruned", lambda self, order, *rest: real(self, [*letter, *order], *rest))
    with pytest.raises(InputError, match="would become unknown"):
        tokenloupe.prune("sample-wordpiece", PROSE, tmp_path / "out", vocab_size=minimum_of("sample-wordpiece"))
    assert not (tmp_path / "out").exists()


def test_the_job_can_be_run_again(tmp_path):
    request = job.Request("small", "sample-bpe", [str(PROSE)], ReadOptions(), PruneOptions(vocab_size=500))
    first, second = (job.run(request, tmp_path, lambda progress: None) for _ in range(2))
    assert first == second
    assert first.gains[0].after == len(tokenloupe.load("small").encode(PROSE.read_text()))


def test_what_a_gguf_model_puts_around_a_text_goes_into_the_tokenizer_json(tokenizer, tmp_path):
    base = tokenizer("shared/gguf/ggml-vocab-bert-bge.gguf")
    old_ids = tokenloupe.prune(base, texts="hello", vocab_size=2500, out=tmp_path / "out").id_map
    theirs = tokenizers.Tokenizer.from_file(str(tmp_path / "out" / "tokenizer.json"))
    assert [old_ids[each] for each in theirs.encode("hello").ids] == [101, 7592, 102]


@pytest.mark.slow
@pytest.mark.parametrize("stated", [{}, {"eos_token": "[SEP]"}])
def test_a_bert_gains_no_bos_or_eos(stated, tmp_path):
    base = tmp_path / "base"
    base.mkdir()
    (base / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "a", "##a", "aa", "aaa"]))
    (base / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "BertTokenizer", **stated}))
    tokenloupe.prune(base, texts="a aa", vocab_size=8, out=tmp_path / "pruned")
    tokenloupe.convert(base, "tokenizer.json", tmp_path / "converted")
    for folder in (tmp_path / "pruned", tmp_path / "converted"):
        config = json.loads((folder / "tokenizer_config.json").read_text())
        assert {key: config[key] for key in ("bos_token", "eos_token") if key in config} == stated
        assert (tokenloupe.load(folder).bos_id, tokenloupe.load(folder).eos_id) == (2, 3)


def test_an_albert_keeps_the_bos_and_eos_of_its_class(tmp_path):
    from transformers import AlbertTokenizer, AutoTokenizer

    pieces = ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]", "▁", "a", "▁a", "aa"]
    AlbertTokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(base := tmp_path / "base")
    (base / "tokenizer_config.json").write_text(json.dumps({"tokenizer_class": "AlbertTokenizer"}))
    tokenloupe.prune(base, texts="a a", vocab_size=8, out=tmp_path / "pruned")
    for folder in (base, tmp_path / "pruned"):
        theirs = AutoTokenizer.from_pretrained(folder)
        assert (theirs.bos_token_id, theirs.eos_token_id) == (2, 3)
