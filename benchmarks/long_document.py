"""One long document through each command on each engine, under a cap on memory.

python benchmarks/long_document.py CORPUS [--tenfold] [--commands count ...] [--tokenizers bert ...] [--texts code ...]

Each case is stopped at 1 GB of resident memory for every 20 MB of text.
"""

import argparse
import base64
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, product
from pathlib import Path

import psutil

TOKENLOUPE = [sys.executable, "-c", "from tokenloupe.cli import main; main()"]
LLAMA_2 = Path(__file__).resolve().parents[2] / "shared/data/tokenizers/tokenizer.llama2"
# tiktoken; tokenizers; SentencePiece's unigram and its BPE.
TOKENIZERS = ["gpt2", "bert", "t5", "llama2"]
COMMANDS = {
    "count": ["count"],
    "chunk": ["chunk", "--size", "512"],
    "structure": ["chunk", "--size", "512", "--mode", "structure", "--with-headings"],
    "window": ["chunk", "--size", "512", "--mode", "window"],
    "trim": ["chunk", "--size", "512", "--mode", "trim"],
    "compare": ["compare", "-t", "sample-bpe"],
    "explain": ["explain", "--token", "5"],
    "agree": ["agree", "-t", "{spec}"],
    "differ": ["agree", "-t", "cl100k_base"],
    "export": ["export", "--out", "{out}"],
}


def prose(corpus, size):
    texts, files = [], cycle(sorted(Path(corpus).glob("*.jsonl")))
    while sum(map(len, texts)) < size:
        texts += [json.loads(line)["text"].encode() for line in next(files).read_bytes().splitlines()]
    return b"\n\n".join(texts)


def drawn(alphabet, size):
    return "".join(random.Random(0).choices(alphabet, k=size // len(alphabet[0].encode()))).encode()


def repeated(data, size):
    return data * (size // len(data) + 1)


def unspaced(name, size):
    return repeated("".join((LLAMA_2.parents[1] / name).read_text("utf-8").split()).encode(), size)


TEXTS = {
    "prose": prose,
    "chinese": lambda _, size: unspaced("flores200/dev/zho_Hans.dev", size),
    "thai": lambda _, size: unspaced("flores200/dev/tha_Thai.dev", size),
    "code": lambda _, size: repeated(Path(argparse.__file__).read_bytes(), size),
    "json": lambda _, size: repeated(b'{"id":1234,"tags":["a","b"],"ok":true},', size),
    "base64": lambda _, size: base64.b64encode(random.Random(0).randbytes(size * 3 // 4)),
    "digits": lambda _, size: drawn("0123456789", size),
    "letter": lambda _, size: b"a" * size,
    "spaces": lambda _, size: b" " * size,
    "newlines": lambda _, size: b"\n" * size,
}


def peak_bytes(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def cpu_seconds():
    return os.times().children_user + os.times().children_system


def run_capped(command, cap):
    """CPU seconds, the peak bytes of its largest process, and what went wrong."""
    peak, began = 0, cpu_seconds()
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):  # one of them has just ended
                family = [process, *process.children(recursive=True)]
                if (peak := max(peak, *map(peak_bytes, family))) > cap:
                    for each in family:
                        each.kill()
            time.sleep(0.05)
        log.seek(0)
        said = " ".join(log.read().decode().split())[-200:]
    has_failed = process.returncode not in (0, 1)  # 1 is a difference that `agree` found
    problem = "over the cap" if peak > cap else f"status {process.returncode}: {said}" if has_failed else ""
    return cpu_seconds() - began, peak, problem


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--tenfold", action="store_true", help="200 MB instead of 20")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--tokenizers", nargs="+", default=TOKENIZERS, metavar="SPEC")
    parser.add_argument("--texts", nargs="+", choices=TEXTS, default=["prose"])
    parser.add_argument("--cap", type=float, help="in GB")
    arguments = parser.parse_args()
    size = 200_000_000 if arguments.tenfold else 20_000_000
    cap = arguments.cap * 1e9 if arguments.cap else 50 * size
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOKENLOUPE_HOME"] = folder
        for text in arguments.texts:
            path = Path(folder, f"{text}.txt")
            path.write_bytes(TEXTS[text](arguments.corpus, size)[:size].decode(errors="ignore").encode())
            for name, command in product(arguments.tokenizers, arguments.commands):
                spec = str(LLAMA_2) if name == "llama2" else name
                with tempfile.TemporaryDirectory() as out:
                    first, *rest = (part.format(spec=spec, out=out) for part in COMMANDS[command])
                    seconds, peak, problem = run_capped([*TOKENLOUPE, first, "-t", spec, *rest, path], cap)
                print(
                    f"{text:9}{name[-22:]:23}{command:10}{seconds:6.1f} s{peak / 1e6:7,.0f} MB  {problem}", flush=True
                )


if __name__ == "__main__":
    main()
