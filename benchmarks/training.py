"""Training beside the bare trainers, from the same JSON Lines file to a saved tokenizer. Target: 1.3 times.

Then the whole `tokenloupe train` command beside gigatoken's trainer. Target: 1.5 times.

python benchmarks/training.py CORPUS
python benchmarks/training.py CORPUS gigatoken     only that comparison
"""

import json
import pickle
import random
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import sentencepiece
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tokenloupe import train
from tokenloupe.core.spelling import from_byte_level
from tokenloupe.training.options import TrainOptions

SIZE = 16_000


def texts(file):
    """Of a large file tokenloupe takes a sample, so the bare trainer gets one of that size too."""
    with file.open(encoding="utf-8") as lines:
        found = [json.loads(line)["text"] for line in lines]
    share = TrainOptions().sample_size / sum(len(text.encode()) for text in found)
    return found if share >= 1 else random.Random(0).sample(found, round(share * len(found)))


def bare_bpe(file, out):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=SIZE, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator(texts(file), trainer)
    tokenizer.save(str(out / "tokenizer.json"))


def bare_sentencepiece(model_type, file, out):
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for text in texts(file) for line in text.split("\n")),
        model_prefix=str(out / "tokenizer"),
        model_type=model_type,
        vocab_size=SIZE,
        hard_vocab_limit=False,
        minloglevel=3,
    )


BARE = {
    "bpe": bare_bpe,
    "sp-bpe": partial(bare_sentencepiece, "bpe"),
    "sp-unigram": partial(bare_sentencepiece, "unigram"),
}


def seconds(run, file):
    with tempfile.TemporaryDirectory() as out:
        wall, cpu = time.perf_counter(), time.process_time()
        run(file, Path(out))
        return time.perf_counter() - wall, time.process_time() - cpu


# It prints the seconds of its trainer alone, and saves its merges. Long documents are cut as our sample cuts them.
GIGATOKEN = """
import json, pickle, sys, time, gigatoken
from tokenloupe.training.sample import passages
with open(sys.argv[1], encoding="utf-8") as lines:
    data = b"\\xff".join(part.encode() for line in lines for part in passages(json.loads(line)["text"], 65_536))
start = time.perf_counter()
_, merges = gigatoken.train_bpe(data, int(sys.argv[2]), ["<|endoftext|>"], separator=b"\\xff")
print(time.perf_counter() - start)
with open(sys.argv[3], "wb") as out:
    pickle.dump(merges, out)
"""


def command_seconds(*arguments):
    """By the clock and of CPU, and what it printed."""
    wall, cpu = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    printed = subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True).stdout
    return time.perf_counter() - wall, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu, printed


def beside_gigatoken(file, runs=3):
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "merges")
        wall, cpu, printed = min(command_seconds("-c", GIGATOKEN, file, SIZE, saved) for _ in range(runs))
        alone = float(printed.split()[-1])
        print(f"gigatoken   {wall:5.1f} ({cpu:5.1f}), of which its trainer {alone:.1f}; the best of {runs}")
        for pattern in ("gpt2", "cl100k", "o200k"):
            command = ["-m", "tokenloupe", "train", file, "--vocab-size", SIZE, "--pattern", pattern, "--out"]
            wall, cpu, _ = min(command_seconds(*command, Path(folder, f"{pattern}-{run}")) for run in range(runs))
            print(f"{pattern:<11} {wall:5.1f} ({cpu:5.1f})   {wall / alone:.2f} times that trainer")
        ours = json.loads(Path(folder, "gpt2-0", "tokenizer.json").read_bytes())["model"]["merges"]
        same = [tuple(map(from_byte_level, pair)) for pair in ours] == pickle.loads(saved.read_bytes())
        print("The merges under gpt2 are", "the same" if same else "different")


def main(corpus, only=None):
    file = Path(corpus, "part-0.jsonl")
    print(f"{file.stat().st_size / 1e6:.1f} MB, {SIZE:,} tokens; seconds by the clock (and of CPU)")
    beside_gigatoken(file)
    if only == "gigatoken":
        return
    for model, bare in BARE.items():
        wall, cpu = seconds(partial(train, model=model, vocab_size=SIZE), file)
        bare_wall, bare_cpu = seconds(bare, file)
        print(
            f"{model:<11} tokenloupe {wall:5.1f} ({cpu:5.1f})   bare {bare_wall:5.1f} ({bare_cpu:5.1f})   "
            f"{wall / bare_wall:.2f} ({cpu / bare_cpu:.2f}) times"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
