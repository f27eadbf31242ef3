"""Exporting to, and reading from, an S3 server on loopback whose requests can be made to fail."""

import logging
import random
import subprocess
import sys
import threading
import time
import uuid
from dataclasses import dataclass, field

import boto3
import pytest
import s3fs
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import make_server

from sweeps import slow_except
from tokenloupe import InputError, export, open_shards
from tokenloupe.core.addresses import without_credentials
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.jobs import export as export_job
from tokenloupe.shards import lease, remote_folder
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.export import folder
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.run import run_export
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.remote_folder import RemoteFolder
from tokenloupe.workspace import guards
from tokenloupe.workspace.paths import SAMPLE_FOLDER

SPEC, SECRET = "sample-bpe", "made-up-secret"


@dataclass
class Store:
    bucket: str = field(default_factory=lambda: uuid.uuid4().hex)
    requests: list = field(default_factory=list)  # each one's method, path, and the bytes of its answer
    failure: object = lambda method, path: None  # gives a status to answer with
    app: object = field(default_factory=lambda: create_backend_app("s3"))

    def __call__(self, environ, start):
        method, path = environ["REQUEST_METHOD"], environ["PATH_INFO"]
        if status := self.failure(method, path):
            environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
            start(f"{status} Failed", [("Content-Type", "application/xml")])
            code = "AccessDenied" if status == 403 else "InternalError"
            return [f"<Error><Code>{code}</Code><Message>Not for {SECRET}</Message></Error>".encode()]
        body = b"".join(self.app(environ, start))
        self.requests.append((method, path, len(body)))
        return [body]

    @property
    def url(self):
        return f"s3://{self.bucket}/out [1]"

    def contents(self):
        keys = [each["Key"] for each in self.client.list_objects_v2(Bucket=self.bucket).get("Contents", [])]
        found = {key: self.client.get_object(Bucket=self.bucket, Key=key)["Body"].read() for key in keys}
        return {key.removeprefix("out [1]/"): data for key, data in found.items() if "/.export-" not in key}


@pytest.fixture
def store(monkeypatch, tmp_path):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, store := Store(), threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    store.endpoint = f"http://127.0.0.1:{server.port}"
    settings = {"ACCESS_KEY_ID": "made-up", "SECRET_ACCESS_KEY": SECRET, "DEFAULT_REGION": "us-east-1"}
    settings |= {"EC2_METADATA_DISABLED": "true", "ENDPOINT_URL": store.endpoint, "ENDPOINT_URL_S3": store.endpoint}
    settings |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), str(tmp_path / "none"))
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    s3fs.S3FileSystem.clear_instance_cache()
    store.client = boto3.Session().client("s3", endpoint_url=store.endpoint)
    store.client.create_bucket(Bucket=store.bucket)
    yield store
    s3fs.S3FileSystem.clear_instance_cache()
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("name", slow_except([*FORMATS, "chat"], "dolma"))
def test_every_format_has_the_bytes_of_a_local_export_and_reads_back(name, store, corpus, tmp_path, contents, cli):
    inputs, options = corpus[0] / "0.jsonl", {"format": name, "validation": 0.2}
    options["max_size"] = None if name == "nanogpt" else 5000
    if name == "chat":
        inputs = [
            {"messages": [{"role": "user", "content": text}, {"role": "assistant", "content": "Yes"}]}
            for text in corpus[1][:9]
        ]
        options = {"chat": True, "template": "{% for m in messages %}{{ m.content }}<|endoftext|>{% endfor %}"}
    assert export(SPEC, inputs, store.url, **options) == export(SPEC, inputs, tmp_path / "local", **options)
    written = [path for method, path, _ in store.requests if method == "PUT" and "/.export-" not in path]
    assert written[-1].endswith("/manifest.json") and store.contents() == contents(tmp_path / "local")
    remote, local = open_shards(store.url), open_shards(tmp_path / "local")
    assert [ids.tolist() for ids in remote] == [ids.tolist() for ids in local] and remote.verify().ok
    for number in (0, 7, -1):
        assert (remote.text(number), remote.origin(number)) == (local.text(number), local.origin(number))
        assert name != "chat" or remote.trained(number).tolist() == local.trained(number).tolist()
    for flags in (["--document", len(local) - 1], ["--offset", local.tokens - 9]):
        assert cli("shards", store.url, *flags).out == cli("shards", tmp_path / "local", *flags).out != ""


@pytest.mark.slow
def test_a_killed_run_with_several_processes_resumes(store, corpus, tmp_path, contents):
    reached, killed = threading.Event(), threading.Event()

    def stall(method, path):
        if path.endswith("/1.npy.partial"):
            reached.set()
            killed.wait(60)

    store.failure = stall
    command = ["export", "-t", SPEC, str(corpus[0]), "--out", store.url, "--max-size", "3000", "--processes", "2"]
    with subprocess.Popen([sys.executable, "-c", "from tokenloupe.cli import main; main()", *command]) as process:
        try:
            assert reached.wait(60)
            with pytest.raises(InputError, match="Another run"):
                export(SPEC, corpus[0], store.url, shuffle=True)
        finally:
            process.kill()
    killed.set()
    assert "manifest.json" not in store.contents()
    export(SPEC, corpus[0], store.url, max_size=3000, processes=2)
    export(SPEC, corpus[0], tmp_path / "local", max_size=3000)
    assert store.contents() == contents(tmp_path / "local")


@pytest.mark.slow
def test_a_passing_failure_is_retried(store, corpus, tmp_path, contents):
    failures = {"PUT": 500, "GET": 503, "DELETE": 500}
    store.failure = lambda method, path: path.endswith(".partial") and failures.pop(method, None)
    export(SPEC, corpus[0], store.url)
    export(SPEC, corpus[0], tmp_path / "local")
    assert "PUT" not in failures and "DELETE" not in failures
    assert store.contents() == contents(tmp_path / "local")


@pytest.mark.slow
def test_after_an_outage_at_any_request_the_run_resumes(store, corpus, tmp_path, contents):
    inputs = corpus[0] / "0.jsonl"
    export(SPEC, inputs, tmp_path / "local", max_size=3000)
    export(SPEC, inputs, store.url, max_size=3000)
    for step in random.Random(0).sample(range(len(store.requests) - 30), 3):
        store.bucket, store.failure = uuid.uuid4().hex, Store.failure
        store.client.create_bucket(Bucket=store.bucket)
        store.requests.clear()
        store.failure = lambda method, path, step=step: len(store.requests) >= step and 403
        with pytest.raises(InputError, match="same command again") as stopped:
            export(SPEC, inputs, store.url, max_size=3000)
        assert SECRET not in str(stopped.value)
        store.failure = Store.failure
        export(SPEC, inputs, store.url, max_size=3000)
        assert store.contents() == contents(tmp_path / "local")


def test_a_large_file_goes_in_parts_and_never_arrives_cut_short(store, monkeypatch):
    monkeypatch.setattr(remote_folder, "_PART_BYTES", 5 << 20)
    out, data = RemoteFolder(store.url), random.Random(0).randbytes(11 << 20)
    with out.create("a") as stream:
        stream.write(data)
        store.failure = lambda method, path: method == "PUT" and store.requests[-1][0] == "PUT" and 403
        with pytest.raises(OSError, match="a request for a failed"):
            out.commit("a", stream)
        store.failure = Store.failure
        assert store.contents() == {}
        out.commit("a", stream)
    assert store.contents() == {"a": data}


def test_a_lease_from_another_machine_is_respected_until_it_falls_silent(monkeypatch, tmp_path):
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.02)
    out = RemoteFolder(f"memory://{uuid.uuid4().hex}")
    out.write(".export-lock", b"a" * 32)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Another run"):
        patch.setattr(time, "sleep", lambda _: out.write(".export-lock", b"a" * 32 + b" 1"))
        export(SPEC, out=out.url, texts="a")
    with pytest.raises(InputError, match="Another run"), folder.claimed(out) as confirm:
        confirm()
        monkeypatch.setattr(RemoteFolder, "read", lambda *_: b"b" * 32)  # a third has taken over
        confirm()


@pytest.mark.slow
def test_browsing_fetches_little(store, corpus, tmp_path, cli):
    texts = corpus[1] * 60
    shards = export(SPEC, out=store.url, texts=texts, max_size="200kB")["shards"]
    store.requests.clear()
    assert open_shards(store.url).text(-1) == texts[-1] + "<|endoftext|>"
    assert cli("shards", store.url, "--document", len(texts) - 1).status == 0
    fetched = [(path, size) for _, path, size in store.requests if path.endswith((".npy", ".csv.gz")) and size]
    assert len(shards) > 3 and len({path for path, _ in fetched if path.endswith(".gz")}) == 1
    assert sum(size for _, size in fetched) < sum(shard["bytes"] for shard in shards) / 5


@pytest.mark.slow
def test_shards_with_no_manifest_and_failed_reads(store, corpus, cli):
    export(SPEC, corpus[0], store.url, format="megatron")
    store.client.delete_object(Bucket=store.bucket, Key="out [1]/manifest.json")
    assert len(open_shards(store.url)) == 120 and len(open_shards(f"{store.url}/part-1-00000")) == 40
    opened = open_shards(store.url)
    store.failure = lambda method, path: 403
    with pytest.raises(InputError, match=r"part-0-00000\.idx cannot be read"):
        opened[0]
    assert (done := cli("shards", store.url)).status == 2 and SECRET not in done.err
    store.failure = Store.failure
    assert "does not exist" in cli("shards", f"{store.url}/none").err


@pytest.mark.slow
def test_dolmas_destination_and_refusals(store, corpus, cli):
    flags = ("--tokenizer.name_or_path", SPEC, "--tokenizer.eos_token_id", 0)
    assert cli("tokens", "--documents", corpus[0], "--destination", store.url, *flags).status == 0
    for url, cause in {
        f"s3://{store.bucket}": "already holds out",
        f"{store.url}/manifest.json": "is a file",
        "s3://no-such-bucket/out": "bucket does not exist",
        f"s3://me:pass/word@{store.bucket}/out": "AWS_ACCESS_KEY_ID",
    }.items():
        with pytest.raises(InputError, match=cause) as refused:
            export(SPEC, corpus[0], url)
        assert "word" not in str(refused.value)


def test_the_signature_of_an_input_is_not_kept(store, tmp_path, contents):
    store.client.put_object(Bucket=store.bucket, Key="a.txt", Body=b"Hello", ACL="public-read")
    export(SPEC, f"{store.endpoint}/{store.bucket}/a.txt?token=sesame", tmp_path / "out")
    assert open_shards(tmp_path / "out").origin(0).source.endswith("a.txt?token=hidden")
    assert not any(b"sesame" in data for data in contents(tmp_path / "out").values())


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("sftp://me:se/cret@host/a", "sftp://host/a"),
        ("https://token@host/a?X-Amz-Signature=1&page=2", "https://host/a?X-Amz-Signature=hidden&page=2"),
        ("hf://datasets/a/b@main/c", "hf://datasets/a/b@main/c"),
        ("http://host:80/a@b", "http://host:80/a@b"),
    ],
)
def test_credentials_are_left_out(url, shown):
    assert without_credentials(url) == shown


def test_a_job_writes_to_a_url_unless_it_is_confined(tmp_path):
    url = f"memory://{uuid.uuid4().hex}"
    request = export_job.Request(SPEC, [str(SAMPLE_FOLDER / "prose.md")], ReadOptions(), ExportOptions(), url, 2)
    with pytest.raises(InputError, match="outside the workspace"):
        export_job.run(request, tmp_path, print, guards.require_readable)
    assert export_job.run(request, tmp_path, print).out == url and open_shards(url).verify().ok
    with pytest.raises(InputError, match="outside the workspace"):
        Shards(url, guard=guards.require_inside)


def test_a_driver_with_real_folders_leaves_what_a_local_export_does(corpus, tmp_path, tokenizer):
    files, options = find_inputs([corpus[0]]), ExportOptions(format="megatron", validation=0.2)
    for out in (RemoteFolder((tmp_path / "a").as_uri()), tmp_path / "b"):
        run_export(tokenizer(SPEC), files, out, ReadOptions(), options)
    (tmp_path / "b/.export-lock").unlink(missing_ok=True)
    found = [
        {path.relative_to(top): path.is_file() and path.read_bytes() for path in top.rglob("*")}
        for top in (tmp_path / "a", tmp_path / "b")
    ]
    assert found[0] == found[1]
