"""Kills exports, training, extending and pruning at seeded random moments of their work, and runs each again.

python tests/stress/kills.py KILLS [NAME...]

A kill counts only if the run had shown that it was at work, and its result was not yet whole. Each second run must
give the bytes of a run that was never disturbed.
"""

import json
import logging
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from tokenloupe.workspace.paths import SAMPLE_FOLDER

EXPORT = "export -t sample-unigram --max-size 30kB"
COMMANDS = {
    "export": f"{EXPORT} in --format megatron --shuffle --validation 0.1",
    "masks": f"{EXPORT} chats --chat --template chat.jinja",
    "weights": f"{EXPORT} in/0.jsonl in/1.jsonl in/2.jsonl --weight 3 --weight 1 --weight 2",
    "global-shuffle": f"{EXPORT} in --format datatrove --global-shuffle",
    "remote": "export -t sample-unigram in --max-size 100kB",
    "train": "train in --model bpe --vocab-size 3000",
    "extend": "train in --base sample-bpe --add 200",
    "prune": "prune -t sample-bpe in --vocab-size 600",
}
TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
TEMPLATE += "{% if add_generation_prompt %}assistant: {% endif %}"
SHARD_IN_WORK = re.compile(r"\.partial/\w+/\d+\.[\w.]+\.partial")
# Training writes nothing before its end, so it is watched from inside: this tells when it opens the last input.
WATCHED = """
import os, runpy, sys
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith("2.jsonl"):
        os.makedirs("reading", exist_ok=True)
sys.addaudithook(hook)
runpy.run_module("tokenloupe", run_name="__main__", alter_sys=True)
"""
MOST_MISSES = 12  # in a row. Each halves the wait


class Folder:
    def __init__(self, path):
        self.path, self.address = path, str(path)

    def names(self):
        """os.walk passes over a folder that goes while it looks."""
        return [str(Path(top, name).relative_to(self.path)) for top, _, names in os.walk(self.path) for name in names]

    def read(self, name):
        return (self.path / name).read_bytes()

    def clear(self):
        shutil.rmtree(self.path, ignore_errors=True)


class Bucket:
    address = "s3://shards"

    def __init__(self, bucket):
        self.bucket = bucket

    def names(self):
        return [each.key for each in self.bucket.objects.all()]

    def read(self, name):
        return self.bucket.Object(name).get()["Body"].read()

    def clear(self):
        self.bucket.objects.delete()


@contextmanager
def output_for(name, folder):
    """A file:// URL is written as any folder is, so remote output needs an S3 server. It listens on loopback."""
    if name != "remote":
        yield Folder(folder / name)
        return
    import boto3
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    (server := ThreadedMotoServer("127.0.0.1", 0, verbose=False)).start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    settings = {"ACCESS_KEY_ID": "made-up", "SECRET_ACCESS_KEY": "made-up", "DEFAULT_REGION": "us-east-1"}
    settings |= {"EC2_METADATA_DISABLED": "true", "ENDPOINT_URL": endpoint, "ENDPOINT_URL_S3": endpoint}
    settings |= dict.fromkeys(("CONFIG_FILE", "SHARED_CREDENTIALS_FILE"), str(folder / "none"))
    os.environ.pop("AWS_PROFILE", None)
    os.environ.update({f"AWS_{key}": value for key, value in settings.items()}, no_proxy="127.0.0.1")
    try:
        yield Bucket(boto3.resource("s3", endpoint_url=endpoint).create_bucket(Bucket="shards"))
    finally:
        server.stop()


class Run:
    """One command, and what it shows of its work."""

    def __init__(self, name, folder, out):
        self.folder, self.out, self.is_export = folder, out, COMMANDS[name].startswith("export")
        start = ["-m", "tokenloupe"] if self.is_export else ["-c", WATCHED]
        self.command = [sys.executable, *start, *COMMANDS[name].split(), "--out", out.address]

    def start(self):
        return subprocess.Popen(self.command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)

    def is_at_work(self):
        if self.is_export:
            return any(map(SHARD_IN_WORK.fullmatch, self.out.names()))
        return (self.folder / "reading").exists()

    def begin_anew(self):
        """Gives the process once it is at work, or has ended."""
        self.out.clear()
        shutil.rmtree(self.folder / "reading", ignore_errors=True)
        process = self.start()
        while process.poll() is None and not self.is_at_work():
            time.sleep(0.1 if isinstance(self.out, Bucket) else 0.005)
        return process

    def files(self):
        return {name: self.out.read(name) for name in self.out.names() if "/." not in f"/{name}"}


def finish(process):
    errors = process.communicate()[1]
    assert process.returncode == 0, errors.decode()


def survives_kills(name, kills, run):
    process, began = run.begin_anew(), time.monotonic()
    finish(process)
    seconds, expected = time.monotonic() - began, run.files()
    rng, found, late, misses, wrong = random.Random(name), Counter(), 0, 0, 0
    while found.total() < kills and misses < MOST_MISSES:
        with run.begin_anew() as process:
            time.sleep(rng.uniform(0, seconds) / 2**misses)
            process.kill()
        assert process.returncode <= 0, f"{name} failed by itself"
        left = run.files()
        if left == expected:
            late, misses = late + 1, misses + 1
        else:
            assert left or run.is_at_work(), f"{name} was killed before its work began"
            found["some files in place" if left else "work begun"] += 1
            misses = 0
        finish(run.start())
        wrong += not (left.items() <= expected.items() and run.files() == expected)
    print(f"{name}: {found.total()} of {kills} kills mid-work {dict(found)}, {late} too late; {wrong} gave other bytes")
    return found.total() == kills and not wrong


def write_inputs(folder):
    rng, words = random.Random(0), (SAMPLE_FOLDER / "prose.md").read_text().split()

    def chat():
        return [{"role": role, "content": " ".join(rng.choices(words, k=20))} for role in ("user", "assistant")]

    makers = {"in": lambda: {"text": " ".join(rng.choices(words, k=100))}, "chats": lambda: {"messages": chat()}}
    for name, record in makers.items():
        (folder / name).mkdir()
        for part in range(3):
            (folder / name / f"{part}.jsonl").write_text("\n".join(json.dumps(record()) for _ in range(300)))
    (folder / "chat.jinja").write_text(TEMPLATE)


def main(kills, names):
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TMPDIR"] = folder  # for what a killed run leaves there
        write_inputs(Path(folder))
        for name in names:
            with output_for(name, Path(folder)) as out:
                failures += not survives_kills(name, kills, Run(name, Path(folder), out))
    return failures


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:] or COMMANDS))
