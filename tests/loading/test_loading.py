import base64
import http.server
import json
import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
import tokenizers
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe import InputError, load
from tokenloupe.core.id_lists import parse_ids
from tokenloupe.core.spelling import from_byte_level, from_byte_level_each
from tokenloupe.loading import catalog, openai_files
from tokenloupe.loading.spec import load_watched
from tokenloupe.workspace import paths

LLAMA3 = "shared/tokenizers/llama3/tokenizer.model"
BYTES = [bytes([byte]) for byte in range(256)]


def rank_file(path, pieces, ranks=None):
    lines = [
        f"{base64.b64encode(piece).decode()} {rank}\n" for piece, rank in zip(pieces, ranks or range(999), strict=False)
    ]
    path.write_text("".join(lines))
    return f"{path}#pattern=gpt2"


def test_a_rank_file_is_known_by_content_not_name(tokenizer, shared, tmp_path):
    assert tokenizer(LLAMA3).encode("iPhone") == [45840]
    assert tokenizer(LLAMA3).encode("x\n\ny") == [87, 271, 88]
    assert tokenizer(LLAMA3).encode("<|eot_id|>", parse_special=True, add_special=True) == [128000, 128009]
    assert tokenizer(f"{LLAMA3}#pattern=o200k").encode("iPhone") != [45840]
    (tmp_path / "x").write_bytes(b"\xef\xbb\xbf" + tokenizer("r50k_base").source.data.replace(b"\n", b"\r\n"))
    assert load(tmp_path / "x").eos_id == 50256


def test_a_gap_in_the_ids(tokenizer):
    assert len(tokenizer("cl100k_base").vocabulary) == 100_261
    with pytest.raises(InputError, match=r"100256 \(number 2 .*gap"):
        tokenizer("cl100k_base").decode([1, 100256])


def test_a_rank_file_rewritten_in_place(tmp_path):
    assert load(rank_file(tmp_path / "r", [*BYTES, b"ab"])).encode("abc") == [256, 99]
    assert load(rank_file(tmp_path / "r", [*BYTES, b"bc"])).encode("abc") == [97, 256]


@pytest.mark.parametrize(
    ("pieces", "ranks", "message"),
    [
        (BYTES[:-1], None, "no token for byte 0xFF"),
        ([*BYTES, b"ab"], [*range(256), 7], "rank 7 to more than one"),
        ([*BYTES, b"a"], None, "line 257: this token already has rank 97"),
        ([*BYTES, b"ab"], [*range(256), 10**12], "must be from 0"),
    ],
)
def test_damaged_rank_files(tmp_path, pieces, ranks, message):
    with pytest.raises(InputError, match=message):
        load(rank_file(tmp_path / "r", pieces, ranks))


def test_an_unknown_rank_file_needs_its_pattern(tmp_path):
    rank_file(tmp_path / "r", BYTES)
    with pytest.raises(InputError, match="Add #pattern=NAME"):
        load(tmp_path / "r")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b'{"model": {"vocab": ', "not a valid JSON"),
        (b'{"model": {"type": "BPE"}}', "not a valid tokenizer.json"),
        (b"minbpe v1\n\n0\n97 300\n", "line 4: expected two ids below 256"),
        (b"minbpe v1\n(\n0\n", "split pattern cannot be used"),
        (b"minbpe v1\na*\n0\n", "matches empty text"),
        (b"minbpe v1\n\n0\n" + b"".join(b"%d %d\n" % (i, i) for i in range(255, 355)), "add up to more than"),
        ((catalog.BUILTIN_FOLDER / "sample-unigram.model").read_bytes()[:3000], "cut short"),
        (b"just some words\n", "none of these"),
    ],
    ids=range(10),
)
def test_bad_files_name_their_fault(tmp_path, content, message):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "file")


def test_text_that_a_pattern_skips_is_reported(tmp_path):
    (tmp_path / "m").write_text("minbpe v1\n[a-z]+\n1\n<e> 300\n97 98\n")
    split = load(tmp_path / "m").split("ab é<e>c", parse_special=True)
    assert (split.ids.tolist(), split.lost.tolist()) == ([256, 300, 99], [[3, 5]])


def test_folders_prefer_tokenizer_json_and_find_odd_names(tmp_path):
    for file, name in [("vocab.json", "a"), ("merges.txt", "b")]:
        shutil.copy(hf_hub_download("openai-community/gpt2", file), tmp_path / name)
    assert load(tmp_path).encode("Hello world") == [15496, 995]
    shutil.copy(catalog.BUILTIN_FOLDER / "sample-wordpiece.json", tmp_path / "tokenizer.json")
    assert load(tmp_path).algorithm == "WordPiece"


def test_a_config_decides_what_a_sentencepiece_model_adds(tmp_path):
    shutil.copy(catalog.BUILTIN_FOLDER / "sample-unigram.model", tmp_path / "tokenizer.model")
    assert load(tmp_path).encode("", add_special=True) == [1, 2]
    (tmp_path / "tokenizer_config.json").write_text('{"add_eos_token": false}')
    assert load(tmp_path).encode("", add_special=True) == [1]


def test_spec_order(tokenizer, tmp_path, monkeypatch):
    assert tokenizer("o200k_base").encode("Hi there") == load("gpt-4o").encode("Hi there")
    (paths.saved_tokenizers() / "t5").mkdir(parents=True)
    shutil.copy(catalog.BUILTIN_FOLDER / "bytes.model", paths.saved_tokenizers() / "t5")
    assert len(load("t5").vocabulary) == 256
    monkeypatch.chdir(tmp_path)
    shutil.copy(catalog.BUILTIN_FOLDER / "sample-wordpiece.json", "t5")
    assert load("t5").algorithm == "WordPiece"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("gtp2", "Did you mean gpt2"),
        ("t5#pattern=gpt2", "is for rank files"),
        ("a/b:../../etc/passwd", "is not a file"),
        ("openai-community/gpt2:model.safetensors", "only tokenizer files"),
        ("openai-community/gpt2:nothing.json", "has no file nothing.json"),
    ],
)
def test_bad_specs(spec, message):
    with pytest.raises(InputError, match=message):
        load(spec)


@pytest.mark.parametrize(
    ("pasted", "spec"),
    [
        (" bytes ", "bytes"),
        ("GPT-2", "gpt2"),
        ("https://huggingface.co/google-bert/bert-base-uncased/tree/main", "bert"),
        ("https://huggingface.co/google-t5/t5-small/blob/main/spiece.model?download=true", "t5"),
    ],
)
def test_specs_as_people_paste_them(pasted, spec, tokenizer):
    assert load(pasted).encode("Hello world") == tokenizer(spec).encode("Hello world")


def test_values_of_the_wrong_shape_are_named(tokenizer):
    with pytest.raises(InputError, match=r"shape \(1, 2\)"):
        tokenizer("bytes").decode(np.array([[104, 105]]))
    with pytest.raises(TypeError, match="one str, not list"):
        tokenizer("bytes").encode(["a", "b"])


def test_uneven_commas_that_cannot_be_thousands_marks():
    assert parse_ids("[15496,995, 11]") == [15496, 995, 11]


def test_a_missing_file_of_ids(cli):
    assert "no file ids.txt" in cli("decode", "-t", "bytes", "ids.txt").err


def test_catalog_engines_are_true(tokenizer):
    engines = {name: tokenizer(name).engine for name in ("gpt2", "t5", "bert", "bytes", "sample-unigram")}
    assert engines == {name: catalog.entries()[name].engine for name in engines}
    assert len(set(engines.values())) == 3
    assert all(entry.hub_id for entry in catalog.entries().values() if entry.hub)


@pytest.fixture
def host():
    """A stand-in on loopback for the Hub and for OpenAI's host."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.headers.get("Authorization"))
            status, headers, body = server.reply
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.seen = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def fresh_python(tmp_path, *arguments, **variables):
    caches = {"HF_HOME": str(tmp_path), "TIKTOKEN_CACHE_DIR": str(tmp_path)}
    return subprocess.run(
        [sys.executable, *arguments], env=os.environ | caches | variables, capture_output=True, text=True
    )


@pytest.mark.slow
@pytest.mark.parametrize(("code", "message"), [("GatedRepo", "is gated"), ("RepoNotFound", "Check the name")])
def test_gated_and_missing_repositories(host, tmp_path, code, message):
    host.reply = (401, {"X-Error-Code": code}, b"{}")
    done = fresh_python(
        tmp_path, "-m", "tokenloupe", "decode", "-t", "a/b", "1", HF_ENDPOINT=host.url, HF_TOKEN="made-up"
    )
    assert (done.returncode, message in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert "Bearer made-up" in host.seen


def test_offline_first_screen_has_all_three_engines(tmp_path):
    script = """
import json, tokenloupe, tokenloupe.loading.catalog as catalog
specs, note = catalog.starting_tokenizers()
print(json.dumps([[tokenloupe.load(spec).engine for spec in specs], note]))
"""
    engines, note = json.loads(fresh_python(tmp_path, "-c", script, HF_HUB_OFFLINE="1").stdout)
    assert set(engines) == {"tiktoken", "sentencepiece", "tokenizers"}
    assert "HF_HUB_OFFLINE" in note


def test_openai_downloads_are_checked_reported_and_cached(host, tokenizer, tmp_path, monkeypatch):
    ranks, reports = tokenizer("r50k_base").source.data, []
    monkeypatch.setattr(openai_files, "HOST", host.url)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    host.reply = (200, {}, ranks[:-9])
    with pytest.raises(InputError, match="published hash"):
        load("r50k_base")
    host.reply = (200, {}, ranks)
    load_watched("r50k_base", progress=lambda *report: reports.append(report))
    assert reports[-1] == ("r50k_base.tiktoken", len(ranks), len(ranks))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert load("r50k_base").encode("x") == [87]
    with pytest.raises(InputError, match="HF_HUB_OFFLINE"):
        load("cl100k_base")


@pytest.mark.parametrize(
    "text",
    [
        "15496 995",
        "15496,995",
        "15496\r\n995\r\n",
        "[15496, 995]",
        "ids = [15496, 995]",
        "Token IDs: 15496 995",
        "Out[3]: [15496, 995]",
        '["15496", "995"]',
        "```json\n[15496, 995]\n```",
        "array([15496,   995], shape=(2,), dtype=int32)",
        "[np.int64(15496), np.int64(995)]",
        "tensor([[15496,   995]], device='cuda:0', dtype=torch.int32)",
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[15496, 995]], dtype=int32)>",
        "{'input_ids': tensor([[15496, 995]]), 'attention_mask': tensor([[1, 1]])}",
    ],
)
def test_id_lists(text):
    assert parse_ids(text) == [15496, 995]


@pytest.mark.parametrize("text", ["[1, ..., 3]", "1 -100", "1.5", "one", "15,496 995"])
def test_bad_id_lists(text):
    with pytest.raises(InputError):
        parse_ids(text)


def test_a_control_token_that_merges_could_make_still_never_comes_from_text(tmp_path):
    model = tokenizers.models.BPE({"<": 0, "s": 1, ">": 2, "<s": 3, "<s>": 4}, [("<", "s"), ("<s", ">")])
    built = tokenizers.Tokenizer(model)
    built.add_special_tokens(["<s>"])
    built.save(str(tmp_path / "tokenizer.json"))
    loaded = load(tmp_path)
    assert (loaded.encode("<s>"), loaded.encode("<s>", parse_special=True)) == ([3, 2], [4])


@given(st.lists(st.text(st.characters(max_codepoint=0x150) | st.just("🦊"), max_size=4)))
def test_a_vocabulary_is_read_as_its_entries_are(spellings):
    assert from_byte_level_each(spellings) == list(map(from_byte_level, spellings))


@pytest.mark.slow
def test_a_hub_download_reports_its_progress(tmp_path):
    code = """
import json
from tokenloupe.loading.spec import load_watched
seen = []
load_watched("google-t5/t5-small:spiece.model", progress=lambda *step: seen.append(step))
print(json.dumps([step for step in seen if step[0] == "spiece.model"][-1]))
"""
    variables = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ASSETS_CACHE": str(tmp_path / "assets")}
    ran = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True, check=True)
    size = next(tmp_path.rglob("spiece.model")).stat().st_size
    assert json.loads(ran.stdout) == ["spiece.model", size, size]
