import http.server
import io
import os
import pickle
import struct
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gguf_samples import WRITER
from sweeps import slow_except
from tokenloupe import InputError, load
from tokenloupe.formats.gguf import metadata
from tokenloupe.workspace import paths

gguf_bytes = WRITER["gguf_bytes"]
TINY = {
    "model": "gpt2",
    "pre": "llama-bpe",
    "tokens": ["a", "b", "ab", "<think>", "<go>", "<stop>"],
    "token_type": [1, 1, 1, 4, 3, 1],
    "merges": ["a b"],
    "bos_token_id": 4,
    "eos_token_id": 5,
    "tokenizer.chat_template": "{{ bos_token }}",
}


def written(folder, values, name="model.gguf", **options):
    (folder / name).write_bytes(gguf_bytes(values, **options))
    return folder / name


@pytest.mark.parametrize(
    "name",
    slow_except(
        ["gpt-2", "starcoder", "deepseek-coder", "llama-spm", "bert-bge", "llama-bpe"], "gpt-2", "llama-spm", "bert-bge"
    ),
)
def test_llama_cpp_cases(name, shared, tokenizer, llama_cpp_cases, tmp_path):
    path = shared / f"gguf/ggml-vocab-{name}.gguf"
    if name == "llama-bpe":
        path = written(tmp_path, WRITER["llama3_values"](tokenizer("shared/tokenizers/llama3/tokenizer.model")))
    loaded, cases = load(path), llama_cpp_cases(name)
    assert [loaded.encode(text) for text, _ in cases] == [ids for _, ids in cases]
    assert loaded.split(cases[-1][0]).ids.tolist() == cases[-1][1]
    added = {"deepseek-coder": [32013], "llama-spm": [1], "bert-bge": [101, 102], "llama-bpe": [128000]}
    assert loaded.encode("", add_special=True) == added.get(name, [])


@pytest.mark.parametrize("version", [2, 3])
def test_a_large_model_gives_its_metadata_alone(tmp_path, version):
    os.truncate(written(tmp_path, TINY, version=version, tensors=7), 5 * 10**9)
    written(tmp_path, {"general.architecture": "clip"}, "mmproj.gguf")
    loaded = pickle.loads(pickle.dumps(load(tmp_path)))
    assert loaded.source.files == {"model.gguf": gguf_bytes(TINY, version)}
    assert (loaded.source.config["chat_template"], loaded.source.configured_token("bos")) == ("{{ bos_token }}", "<go>")
    assert loaded.encode("ab<think><stop>", parse_special=True, add_special=True) == [4, 2, 3, 5]
    assert loaded.encode("<think><stop>") == [3]


def test_named_chat_templates_come_as_a_list(tmp_path):
    named = {"tokenizer.chat_template.tool_use": "tools", "tokenizer.chat_templates": ["tool_use"]}
    assert load(written(tmp_path, TINY | named)).source.embedded_config["chat_template"] == [
        {"name": "default", "template": "{{ bos_token }}"},
        {"name": "tool_use", "template": "tools"},
    ]


def test_a_merge_may_make_a_user_defined_token(tmp_path):
    assert load(written(tmp_path, TINY | {"token_type": [1, 1, 4, 4, 3, 3]})).encode("bab") == [1, 2]


def test_sentencepiece_flags_and_types(tmp_path):
    values = {"model": "llama", "tokens": ["<unk>", "<s>", "</s>", "▁", "a", "▁a", "  ", "[PAD]"]}
    values |= {"token_type": [2, 3, 3, 1, 1, 1, 4, 2]}
    assert pickle.loads(pickle.dumps(load(written(tmp_path, values)))).encode("a?", add_special=True) == [1, 5, 0]
    values |= {"add_space_prefix": False, "add_bos_token": False, "add_eos_token": True}
    assert load(written(tmp_path, values)).encode("a  a", add_special=True) == [4, 6, 4, 2]


@given(st.lists(st.text("a\0\1é", max_size=9) | st.just("x" * 256), min_size=1))
def test_strings_survive(texts):
    data = gguf_bytes({"a.b": texts, "c.d": 1})
    assert metadata.extract("x", b"", io.BytesIO(data + b"tensors").read) == data
    assert metadata.parse("x", data).values == {"a.b": texts, "c.d": 1}


def test_every_cut_is_refused():
    data = gguf_bytes(TINY)
    for size in range(len(data)):
        with pytest.raises(InputError, match="cut short"):
            metadata.parse("x", data[:size])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gguf_bytes(TINY | {"pre": "novel"}), "novel.*not known"),
        (gguf_bytes(TINY | {"pre": None}), "does not name"),
        (gguf_bytes(TINY | {"model": "rwkv"}), "rwkv"),
        (gguf_bytes(TINY | {"model": "plamo2"}), "plamo2"),
        (gguf_bytes({"model": "t5", "tokens": ["a"]}), "no unknown token"),
        (gguf_bytes(TINY | {"model": "t5", "precompiled_charsmap": b"junk!"}), "not a usable SentencePiece"),
        (gguf_bytes(TINY | {"model": "gemma4", "tokenizer.ggml.metaspace.prepend_scheme": "x"}), "prepend_scheme"),
        (gguf_bytes(TINY | {"model": None}), "no tokenizer"),
        (gguf_bytes(TINY | {"tokens": [1]}), "not a list of str"),
        (gguf_bytes(TINY | {"token_type": [1]}), "6 tokens but 1"),
        (gguf_bytes(TINY, version=1), "version 1"),
        (b"GGUF" + struct.pack("<IQQ", 3, 0, 2**60), "keys"),
        (b"GGUF" + struct.pack("<IQQQ", 3, 0, 1, 2**60), "over 100 MB"),
        (b"GGUF" + struct.pack("<IQQQIIQ", 3, 0, 1, 0, 9, 8, 2**60), "items"),
    ],
    ids=range(14),
)
def test_bad_files_name_their_fault(tmp_path, data, message):
    (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=message):
        load(tmp_path / "file")


def test_an_upload_keeps_no_tensors():
    from tokenloupe.ui.inputs.tokenizer_upload import save

    assert load(save([("up.gguf", gguf_bytes(TINY, tensors=1) + bytes(999))])).encode("ab") == [2]
    assert (paths.saved_tokenizers() / "up/up.gguf").read_bytes() == gguf_bytes(TINY)


def test_the_hub_is_asked_once_for_a_range(tmp_path, monkeypatch):
    ranges = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            found = self.path == "/a/b/resolve/main/m.gguf"
            ranges.extend([self.headers["Range"]] * found)
            self.send_response(206 if found else 404)
            # The tensors never come, so reading on would fail.
            self.send_header(*(("Content-Length", 10**8) if found else ("X-Error-Code", "EntryNotFound")))
            self.end_headers()
            self.wfile.write(gguf_bytes(TINY, tensors=1) * found)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
        assert [load("a/b:m.gguf").encode("ab") for _ in range(2)] == [[2], [2]]
        with pytest.raises(InputError, match="has no file other"):
            load("a/b:other.gguf")
        server.shutdown()
    assert ranges == ["bytes=0-99999999"]
