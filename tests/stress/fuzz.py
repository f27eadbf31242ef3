"""Feeds damaged files to the parsers that we wrote, under a cap on memory and time.

python tests/stress/fuzz.py CASES [SEED]
python tests/stress/fuzz.py engines TEXTS [SEED]

Each case must work or raise InputError. Anything else is printed, and makes the exit status 1.
The second form gives random texts, and each character, to the fast engines. Their ids must be the reference's.
"""

import base64
import gzip
import logging
import os
import random
import re
import resource
import signal
import struct
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path

import fast_engines
import fuzz_targets

import tokenloupe
from tokenloupe.core.id_lists import parse_ids
from tokenloupe.shards.dataset import Shards
from tokenloupe.shards.formats import FORMATS
from tokenloupe.shards.verify import verify

MEMORY_BYTES, CPU_SECONDS, SECONDS = 2 << 30, 10, 120  # a busy machine stretches only the last
NUMBERS = [0, 1, -1, 255, 256, 65_535, 2**24, 2**31 - 1, 2**32, 2**63 - 1, 2**64, 10**30]
SCRAPS = [b"\n", b" ", b"\0", b"\xff", b"null", b'""', b"[]", b"{}", b"../", b"-", b"[" * 3000, b"9" * 5000]


def damaged(data, rng):
    if data[:2] == b"\x1f\x8b" and rng.random() < 0.8:
        return gzip.compress(damaged(gzip.decompress(data), rng))
    for _ in range(rng.choice([1, 1, 2, 5])):
        place, number = rng.randrange(rng.choice([min(len(data), 64), len(data)]) + 1), rng.choice(NUMBERS)
        words = list(re.finditer(rb'\d+|"[^"\n]*"', data))
        start, end, new = rng.choice(
            [
                (place, place + 1, rng.randbytes(1)),
                (place, len(data), b""),
                (place, place + rng.randrange(40), b""),
                (place, place, rng.choice(SCRAPS)),
                (place, place, data[rng.randrange(len(data) + 1) :][:60]),
                (place, place + 8, (number % 2**64).to_bytes(8, "little")),
                (place, place + 4, (number % 2**32).to_bytes(4, "little")),
                *[
                    (*word.span(), rng.choice([b"%d" % number, *SCRAPS]))
                    for word in rng.sample(words, min(3, len(words)))
                ],
            ]
        )
        data = data[:start] + new + data[end:]
    return data


def small_gguf(model, tokens, **more):
    def packed(value):
        if isinstance(value, str):
            return 8, struct.pack("<Q", len(value.encode())) + value.encode()
        if isinstance(value, list):
            return 9, struct.pack("<IQ", packed(value[0])[0], len(value)) + b"".join(packed(v)[1] for v in value)
        return (6, struct.pack("<f", value)) if isinstance(value, float) else (5, struct.pack("<i", value))

    fields = {"model": model, "tokens": tokens, **more}
    body = [
        packed(f"tokenizer.ggml.{name}")[1] + struct.pack("<I", packed(value)[0]) + packed(value)[1]
        for name, value in fields.items()
    ]
    return b"GGUF" + struct.pack("<IQQ", 3, 0, len(fields)) + b"".join(body)


def use_tokenizer(spec):
    tokenizer = tokenloupe.load(spec)
    tokenizer.decode(tokenizer.split("ab a<s>é 12", parse_special=True, add_special=True).ids)


def use_shards(path):
    dataset = Shards(path)
    verify(dataset)
    for number in range(min(dataset.entries or 0, 3)):
        dataset.entry(number)
    dataset.lengths()
    dataset.at(0)


def targets(folder):
    """Each parser: the file to damage, and what to do with it."""
    pieces = [*(bytes([byte]) for byte in range(256)), b"ab", b" a"]
    special = {"bos_token_id": 1, "eos_token_id": 2, "unknown_token_id": 0, "token_type": [2, 3, 3, 1, 1, 1, 1]}
    tokens = ["<unk>", "<s>", "</s>", "a", "b", "ab"]
    files = {
        "rank file": b"".join(b"%s %d\n" % (base64.b64encode(piece), rank) for rank, piece in enumerate(pieces)),
        "merge list": b"minbpe v1\n\\w+|\\W\n1\n<s> 259\n97 98\n32 97\n256 256\n",
        "GGUF, BPE": small_gguf("gpt2", [*tokens, "Ġ"], pre="gpt-2", merges=["a b"], **special),
        "GGUF, SentencePiece": small_gguf("llama", [*tokens, "▁"], scores=[-1.0] * 7, **special),
        "GGUF, WordPiece": small_gguf("bert", [*tokens, "▁a"], **special),
        "id list": b"{'input_ids': tensor([[15496, 995]], device='cuda:0'), 'mask': [1, 1]}",
    }
    for name, data in files.items():
        (path := folder / name).write_bytes(data)
        if name == "id list":
            yield name, path, lambda path=path: parse_ids(path.read_text(errors="replace"))
        else:
            yield name, path, lambda spec=f"{path}{'#pattern=gpt2' * (name == 'rank file')}": use_tokenizer(spec)

    (folder / "in.txt").write_text("ab a\nb\nab ab ab\n")
    for name in FORMATS:
        out = folder / name
        manifest = tokenloupe.export(folder / "merge list", folder / "in.txt", out, format=name, per="line", eos_id=259)
        [shard] = manifest["shards"]
        if name in ("dolma", "llmc"):  # with and without an index
            yield "manifest", out / "manifest.json", lambda out=out: use_shards(out)
        (out / "manifest.json").unlink()
        for file in [shard["path"], *shard["companions"]]:
            yield f"{name} shard", out / file, lambda out=out: use_shards(out)

    yield from fuzz_targets.documents(folder)
    yield from fuzz_targets.fine_tuning(folder)
    yield from fuzz_targets.configs(folder, use_tokenizer)
    yield from fuzz_targets.saved_work(folder)
    yield from fuzz_targets.unfinished_export(folder)


def time_out(*_):
    raise AssertionError(f"still running after {CPU_SECONDS} s of work, or {SECONDS} s in all")


def main(cases, seed=0):
    outcomes = Counter()
    signal.signal(signal.SIGALRM, time_out)
    signal.signal(signal.SIGPROF, time_out)
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    os.environ["HF_HUB_OFFLINE"] = "1"
    logging.disable(logging.WARNING)  # the readers' notes
    with tempfile.TemporaryDirectory() as folder:
        for name, path, use in targets(Path(folder)):
            whole = path.read_bytes()
            use()  # the undamaged file works, so the damage is what is tested
            for case in range(cases):
                path.write_bytes(damaged(whole, random.Random(f"{seed} {name} {path.name} {case}")))
                signal.alarm(SECONDS)
                signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
                try:
                    use()
                    outcomes["worked"] += 1
                except tokenloupe.InputError:
                    outcomes["refused"] += 1
                except Exception:
                    outcomes["crashed"] += 1
                    print(f"{name}, {path.name}, case {case}: {traceback.format_exc(limit=-1)[35:][:400]}")
                finally:
                    signal.alarm(0)
                    signal.setitimer(signal.ITIMER_PROF, 0)
            path.write_bytes(whole)
    print(dict(outcomes))
    return bool(outcomes["crashed"] or not outcomes["refused"])


if __name__ == "__main__":
    if sys.argv[1] == "engines":
        sys.exit(fast_engines.main(*map(int, sys.argv[2:])))
    sys.exit(main(*map(int, sys.argv[1:])))
