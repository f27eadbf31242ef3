"""The Hub's real client, against a stand-in for the Hub on loopback."""

import hashlib
import http.server
import json
import shutil
import threading
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants, hf_api, hf_hub_download

from formats.test_gguf import TINY, gguf_bytes
from tokenloupe import InputError, load
from tokenloupe.core.source import CONFIG_FILES
from tokenloupe.loading import catalog, hub, hub_requests
from tokenloupe.loading.choices import ChoiceNeededError

UNIGRAM = (catalog.BUILTIN_FOLDER / "sample-unigram.model").read_bytes()
WORDPIECE = (catalog.BUILTIN_FOLDER / "sample-wordpiece.json").read_bytes()
PAGE = b"<!DOCTYPE html><html>Sign in to this network</html>"
NO_EOS = b'{"add_eos_token": false}'


class Handler(http.server.BaseHTTPRequestHandler):
    """Serves `server.files` as the repository `a/b`, whose old name is `bare`."""

    def do_GET(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        if path == "/" or (path.startswith("/api/") and "/models/" not in path):  # our probe, or the client's own
            return self.reply(404, {})
        step = "list" if path.startswith("/api/") else self.command
        server.seen.append((step, path))
        if server.faults.get(step):
            return self.reply(*server.faults[step].pop(0))
        if "/bare" in path:
            return self.reply(307, {"Location": path.replace("/bare", "/a/b")})
        if "/a/b/" not in path:
            return self.reply(401, {"X-Error-Code": "RepoNotFound"})
        if step == "list":
            listing = {"id": "a/b", "siblings": [{"rfilename": name} for name in server.files]}
            return self.reply(200, {}, json.dumps(listing).encode())
        if (data := server.files.get(path.split("/", 5)[5])) is None:
            return self.reply(404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": server.commit})
        return self.reply(200, {"X-Repo-Commit": server.commit, "ETag": hashlib.sha1(data).hexdigest()}, data)

    do_HEAD = do_GET

    def reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def mock_hub(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        server.files, server.commit = {"spiece.model": UNIGRAM}, "1" * 40
        server.faults, server.seen, server.waits, server.cache = {}, [], [], tmp_path / "hub"
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        monkeypatch.setattr(hf_api.api, "endpoint", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(server.cache))
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path / "assets"))
        monkeypatch.setattr(hub_requests.time, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def cached_contents(server):
    return {file.read_bytes() for file in server.cache.glob("models--*/[bs]*/**/*") if file.is_file()}


@pytest.mark.parametrize("step", ["list", "HEAD", "GET"])
@pytest.mark.parametrize(
    ("reply", "message"),
    [
        ((401, {}), "HF_TOKEN"),
        ((403, {}), "HTTP 403.*HF_TOKEN has access"),
        ((403, {"X-Error-Code": "GatedRepo"}), "is gated"),
        ((404, {}), "HTTP 404.*Check the name"),
        ((429, {"Retry-After": 120}), "too many requests. Try again in 120 seconds"),
        ((500, {}), "HTTP 500.*Try again later"),
        ((200, {"Content-Type": "text/html"}, PAGE), "proxy"),
    ],
    ids=["401", "403", "gated", "404", "429", "500", "page"],
)
def test_a_refusal_is_explained_and_leaves_nothing_behind(mock_hub, step, reply, message):
    mock_hub.faults[step] = [reply] * 50
    with pytest.raises(InputError, match=message):
        load("a/b")
    assert not cached_contents(mock_hub)
    mock_hub.faults.clear()
    assert load("a/b").source.data == UNIGRAM


@pytest.mark.parametrize("step", ["list", "HEAD", "GET"])
def test_a_short_wait_is_kept(mock_hub, step):
    mock_hub.faults[step] = [(429, {"Retry-After": 4})]
    assert load("a/b").source.data == UNIGRAM
    assert max(mock_hub.waits) >= 4


@pytest.mark.parametrize("promised", [len(UNIGRAM), 1000])
def test_a_download_cut_short(mock_hub, promised):
    mock_hub.faults["GET"] = [(200, {"Content-Length": promised}, UNIGRAM[:1000])] * 50
    with pytest.raises(InputError, match=r"spiece\.model was cut short"):
        load("a/b")
    assert not cached_contents(mock_hub)
    mock_hub.faults.clear()
    assert load("a/b").source.data == UNIGRAM


def test_a_download_that_breaks_once_recovers(mock_hub):
    mock_hub.faults["GET"] = [(200, {"Content-Length": len(UNIGRAM)}, UNIGRAM[:1000])]
    assert load("a/b").source.data == UNIGRAM


@pytest.mark.parametrize("file", ["tokenizer_config.json", "model.gguf"])
def test_a_page_with_the_headers_of_a_file_is_not_kept(mock_hub, tmp_path, file):
    mock_hub.files[file] = PAGE
    with pytest.raises(InputError, match="web page"):
        load("a/b:model.gguf" if file == "model.gguf" else "a/b")
    assert PAGE not in [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]


def test_json_that_is_no_listing(mock_hub):
    mock_hub.faults["list"] = [(200, {}, b'{"status": "ok"}')]
    with pytest.raises(InputError, match="proxy"):
        load("a/b")


def test_a_bare_id_is_resolved_once(mock_hub):
    assert load("bare").source.data == UNIGRAM
    mock_hub.seen.clear()
    assert load("bare").source.data == UNIGRAM
    assert not mock_hub.seen


@pytest.mark.parametrize("offline", ["0", "1"])
def test_typing_mistakes_get_advice(mock_hub, tmp_path, monkeypatch, offline):
    monkeypatch.setenv("HF_HUB_OFFLINE", offline)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models" / "my-model").mkdir(parents=True)
    (tmp_path / "spiece.model").touch()
    for typed, meant in [("gtp2", "gpt2"), ("modles", "models"), ("models/my-modle", "models/my-model")]:
        with pytest.raises(InputError, match=f"Did you mean {meant}"):
            load(typed)
    mock_hub.seen.clear()
    with pytest.raises(InputError, match=r"Did you mean spiece\.model"):
        load("speice.model")
    assert not mock_hub.seen


def test_every_config_and_template_is_fetched_and_no_code(mock_hub):
    wanted = {**dict.fromkeys(CONFIG_FILES, b"{}"), "additional_chat_templates/tool_use.jinja": b"x"}
    mock_hub.files |= wanted | {"tokenization_x.py": b"raise", "model.safetensors": b"w"}
    assert set(load("a/b").source.files) == {*wanted, "spiece.model"}
    assert not [path for _, path in mock_hub.seen if path.endswith((".py", ".safetensors"))]


@pytest.fixture
def cached_without_its_config(mock_hub, monkeypatch):
    mock_hub.files["tokenizer_config.json"] = NO_EOS
    with monkeypatch.context() as earlier:
        earlier.setattr(hub, "CONFIG_FILES", ())
        assert load("a/b").encode("", add_special=True) == [1, 2]
    return mock_hub


@pytest.mark.parametrize("has_listing", [True, False])
def test_an_incomplete_cache_warns_until_it_is_completed(cached_without_its_config, tmp_path, monkeypatch, has_listing):
    if not has_listing:
        shutil.rmtree(tmp_path / "assets")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    (warning,) = load("a/b").warnings
    assert "tokenizer_config.json" in warning
    assert "Ids may differ" in warning
    monkeypatch.delenv("HF_HUB_OFFLINE")
    completed = load("a/b")
    assert (completed.encode("", add_special=True), completed.warnings) == ([1], [])


def test_files_of_two_commits_are_not_mixed(cached_without_its_config):
    server = cached_without_its_config
    server.commit, server.files = "2" * 40, {"tokenizer.json": WORDPIECE, "tokenizer_config.json": b"{}"}
    assert load("a/b").source.files == server.files


def test_a_branch_that_moved_keeps_its_earlier_configs(mock_hub):
    mock_hub.files |= {"tokenizer_config.json": NO_EOS}
    hf_hub_download("a/b", "tokenizer_config.json")
    mock_hub.commit = "2" * 40
    assert load("a/b").encode("", add_special=True) == [1]


@pytest.fixture(params=["repository", "folder"])
def place(request, mock_hub, tmp_path):
    """Gives the SPEC of a repository or folder that holds the given files."""

    def make(files):
        mock_hub.files = files
        for name, data in files.items():
            (path := tmp_path / "model" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        return "a/b" if request.param == "repository" else str(tmp_path / "model")

    return make


def test_several_tokenizers_are_offered(place, cli):
    files = {"tokenizer/tokenizer.json": WORDPIECE, "tokenizer_2/spiece.model": UNIGRAM, "model_index.json": b"{}"}
    spec = place(files | {"tokenizer_2/tokenizer_config.json": NO_EOS})
    with pytest.raises(ChoiceNeededError) as caught:
        load(spec)
    first, second = map(load, caught.value.specs)
    assert (first.algorithm, second.encode("", add_special=True)) == ("WordPiece", [1])
    said = cli("decode", "-t", spec, "1").err
    assert all(offered in said.split() for offered in caught.value.specs)


def test_one_subfolder_just_loads(place):
    loaded = load(place({"tokenizer/spiece.model": UNIGRAM, "unet/config.json": b"{}"}))
    assert (loaded.source.data, loaded.warnings) == (UNIGRAM, [])


def test_the_top_tokenizer_loads_and_names_the_other(place):
    files = {"tokenizer.json": WORDPIECE, "onnx/tokenizer.json": WORDPIECE, "tokenizer_2/spiece.model": UNIGRAM}
    (warning,) = load(place(files)).warnings
    assert "onnx" not in warning
    assert load(warning.split()[-1]).source.data == UNIGRAM


def test_gguf_files_are_offered_without_their_later_parts(mock_hub):
    names = ["m-Q4.gguf", "Q8/m-00001-of-00002.gguf", "Q8/m-00002-of-00002.gguf", "mmproj-f16.gguf", "README.md"]
    mock_hub.files = dict.fromkeys(names, b"")
    with pytest.raises(ChoiceNeededError) as caught:
        load("a/b@v1")
    assert caught.value.specs == ["a/b@v1:m-Q4.gguf", "a/b@v1:Q8/m-00001-of-00002.gguf"]


def test_one_gguf_model_loads_once_it_has_come_whole(mock_hub):
    model = gguf_bytes(TINY)
    mock_hub.files = {"m.gguf": model, "mmproj-f16.gguf": b""}
    for promised in (len(model), 60):
        mock_hub.faults["GET"] = [(200, {"Content-Length": promised}, model[:60])]
        with pytest.raises(InputError, match="cut short"):
            load("a/b")
    assert load("a/b").encode("ab") == [2]


@pytest.mark.parametrize(("bare", "name"), [("bert-base-uncased", "bert"), ("t5-small", "t5")])
def test_bare_ids_on_the_real_hub(bare, name, tokenizer):
    assert load(bare).encode("Hello world") == tokenizer(name).encode("Hello world")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "encoding"),
    [
        ("ft:gpt-4.1:org::id", "o200k_base"),
        ("ft:gpt-4.1-mini-2025-04-14:org:a/b:id:ckpt-step-9", "o200k_base"),
        ("ft:gpt-4o-mini-2024-07-18:org::id", "o200k_base"),
        ("ft:o4-mini-2025-04-16:org::id", "o200k_base"),
        ("ft:gpt-4-0613:org::id", "cl100k_base"),
        ("ft:gpt-3.5-turbo:org::id", "cl100k_base"),
        ("ft:davinci-002:org::id", "cl100k_base"),
    ],
)
def test_a_fine_tune_has_the_encoding_of_its_base(model, encoding, tokenizer):
    assert load(model).encode("Hello world") == tokenizer(encoding).encode("Hello world")
