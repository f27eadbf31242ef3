"""`export --chat` beside `datasets.map` with `apply_chat_template` on two processes, each as a whole command.

python benchmarks/fine_tuning.py CORPUS [--conversations 50000] [--template qwen3|own] [--short]
"""

import argparse
import json
import random
import sys
import tempfile
from importlib.metadata import distribution
from itertools import cycle
from pathlib import Path

import pyarrow.parquet as pq
from export import measure

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TOKENLOUPE = Path(sys.executable).with_name("tokenloupe")
TEMPLATES = Path(distribution("trl").locate_file("trl/chat_templates"))


def write_conversations(corpus, count, path, short=False):
    """One to four exchanges of the corpus's text, or one brief exchange. A third have a system message."""
    with Path(corpus, "part-0.jsonl").open(encoding="utf-8") as lines:
        words = cycle([word for line in lines for word in json.loads(line)["text"].split()])
    chance = random.Random(0)

    def say(role, fewest, most):
        return {"role": role, "content": " ".join(next(words) for _ in range(chance.randint(fewest, most)))}

    with path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            messages = [say("system", 5, 30)] if chance.random() < 1 / 3 else []
            for _ in range(1 if short else chance.randint(1, 4)):
                messages += [say("user", 5, 15 if short else 60), say("assistant", 10, 35 if short else 150)]
            print(json.dumps({"messages": messages}), file=file)


def peer(source, out, template=None):
    """It finds no masks, which a stock template does not let it."""
    from datasets import load_dataset
    from transformers import PreTrainedTokenizerFast

    tokenizer = PreTrainedTokenizerFast.from_pretrained(MODEL)  # AutoTokenizer would drop the file's Digits step
    if template:
        tokenizer.chat_template = Path(template).read_text(encoding="utf-8")

    def encode(batch):
        return {"input_ids": tokenizer.apply_chat_template(batch["messages"], return_dict=True)["input_ids"]}

    data = load_dataset("json", data_files=source, split="train", cache_dir=f"{out}.cache")
    data.map(encode, batched=True, num_proc=2, remove_columns=data.column_names).to_parquet(out)


def rows_of(files):
    for file in files:
        for batch in pq.ParquetFile(file).iter_batches(columns=["input_ids"]):
            yield from batch.column(0).to_pylist()


def main(corpus, conversations, template, short):
    with tempfile.TemporaryDirectory() as folder:
        source, ours, theirs = (Path(folder, name) for name in ("chats.jsonl", "ours", "theirs.parquet"))
        write_conversations(corpus, conversations, source, short)
        chosen = [] if template == "own" else ["--template", TEMPLATES / f"{template}.jinja"]
        options = ["--chat", *chosen, "--format", "parquet", "--out", ours]
        commands = {
            "tokenloupe": [TOKENLOUPE, "export", "-t", "smollm2", source, *options],
            "datasets.map": [sys.executable, __file__, "peer", source, theirs, *chosen[1:]],
        }
        print(f"{conversations:,} conversations, {source.stat().st_size / 1e6:.0f} MB, under the template {template!r}")
        times = []
        for name, command in commands.items():
            seconds, _, peaks = measure(command, {})
            times.append(seconds)
            print(f"  {name}: {seconds:.1f} s, largest process {max(peaks)} MB")
        pairs = zip(rows_of(sorted(ours.rglob("*.parquet"))), rows_of([theirs]), strict=True)
        if differing := sum(one != other for one, other in pairs):
            sys.exit(f"The ids of {differing:,} conversations differ.")
        print(f"  {times[1] / times[0]:.1f} times as fast, with the same ids")


if __name__ == "__main__":
    if sys.argv[1:2] == ["peer"]:
        peer(*sys.argv[2:])
    else:
        parser = argparse.ArgumentParser(description=__doc__)
        parser.add_argument("corpus")
        parser.add_argument("--conversations", type=int, default=50_000)
        parser.add_argument("--template", default="qwen3", help="the name of one in the trl package, or own")
        parser.add_argument("--short", action="store_true", help="conversations of about 400 bytes")
        main(**vars(parser.parse_args()))
