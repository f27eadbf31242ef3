"""Training beside the bare trainers, from the same JSON Lines file to a saved tokenizer. Target: 1.3 times.

python benchmarks/training.py CORPUS
"""

import json
import random
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import sentencepiece
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from tokenloupe import train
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


def main(corpus):
    file = Path(corpus, "part-0.jsonl")
    print(f"{file.stat().st_size / 1e6:.1f} MB, {SIZE:,} tokens; seconds by the clock (and of CPU)")
    for model, bare in BARE.items():
        wall, cpu = seconds(partial(train, model=model, vocab_size=SIZE), file)
        bare_wall, bare_cpu = seconds(bare, file)
        print(
            f"{model:<11} tokenloupe {wall:5.1f} ({cpu:5.1f})   bare {bare_wall:5.1f} ({bare_cpu:5.1f})   "
            f"{wall / bare_wall:.2f} ({cpu / bare_cpu:.2f}) times"
        )


if __name__ == "__main__":
    main(sys.argv[1])
