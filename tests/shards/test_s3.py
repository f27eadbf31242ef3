import gzip
import io

import boto3
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3fs
from moto.server import ThreadedMotoServer

from tokenloupe import export

SPEC = "sample-bpe"


@pytest.fixture
def put(monkeypatch, tmp_path):
    """Stores an object in the bucket `texts` of an S3 server on loopback."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    settings = {"ACCESS_KEY_ID": "made-up", "SECRET_ACCESS_KEY": "made-up", "DEFAULT_REGION": "us-east-1"}
    settings |= {"EC2_METADATA_DISABLED": "true", "ENDPOINT_URL": endpoint, "ENDPOINT_URL_S3": endpoint}
    settings |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), str(tmp_path / "none"))
    for name, value in settings.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.delenv("AWS_PROFILE", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    client = boto3.Session().client("s3", endpoint_url=endpoint)
    client.create_bucket(Bucket="texts")
    yield lambda key, data: client.put_object(Bucket="texts", Key=key, Body=data)
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


def hashes(manifest):
    return [shard["sha256"] for shard in manifest["shards"]]


@pytest.mark.slow
def test_objects_give_the_bytes_that_files_do(put, corpus, tmp_path):
    inputs, texts = corpus
    put("web/", b"")  # consoles mark a folder so
    put("web/_SUCCESS", b"")
    put("web/0 [a].jsonl", (inputs / "0.jsonl").read_bytes())
    put("web/1.jsonl.gz", gzip.compress((inputs / "1.jsonl").read_bytes()))
    pq.write_table(pa.table({"text": texts[80:]}), table := io.BytesIO())
    put("web/more/2.parquet", table.getvalue())
    expected = hashes(export(SPEC, inputs, tmp_path / "local"))
    assert hashes(export(SPEC, "s3://texts/web", tmp_path / "folder", processes=2)) == expected
    assert hashes(export(SPEC, "s3://texts/web/*", tmp_path / "all")) == expected
    assert hashes(export(SPEC, "s3://texts/web/*.jsonl*", tmp_path / "glob")) == expected[:2]
    assert hashes(export(SPEC, "s3://texts/web/0 [a].jsonl", tmp_path / "one")) == expected[:1]


def test_tokens_reads_objects_and_sees_them_change(put, cli, tmp_path):
    put("live/a.jsonl", b'{"id": "a", "text": "one"}\n')
    put("c.yaml", f"destination: {tmp_path}/out\ntokenizer: {{name_or_path: bytes, eos_token_id: 0}}".encode())
    command = ("-c", "s3://texts/c.yaml", "tokens", "--dtype", "uint8", "--documents")
    assert cli(*command, "s3://texts/live/*").status == 0
    assert (tmp_path / "out/part-0-00000.npy").read_bytes() == b"one\0"
    put("live/a.jsonl", b'{"id": "a", "text": "two"}\n')
    assert "export of other inputs" in cli(*command, "s3://texts/live/*").err
    for url in ("s3://texts/none/*.gz", "s3://texts/none.jsonl", "s3://no-bucket/a.jsonl"):
        assert (done := cli(*command, url)).status == 2 and url in done.err
