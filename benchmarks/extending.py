"""Extending beside the code of the paper on continued BPE (arXiv 2512.03989), whose figures were measured once.

python benchmarks/extending.py CORPUS FLORES

Targets: no more tokens than that code in any row, and a fifth of its 91 CPU seconds in the last.
"""

import json
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path

from tokenloupe import load, train

# The base, the language, and the tokens that the paper's code leaves.
LANGUAGE_ROWS = [
    ("gpt2", "hin_Deva", 86_029),
    ("gpt2", "tha_Thai", 70_452),
    ("gpt2", "rus_Cyrl", 57_576),
    ("smollm2", "hin_Deva", 86_748),
]
CORPUS_ROW = 386_709


def count(tokenizer, texts):
    return sum(len(tokenizer.encode(text)) for text in texts)


def row(base, file, add, texts, to_beat, **options):
    with tempfile.TemporaryDirectory() as out:
        start = time.process_time()
        extended = train(file, out, base=base, add=add, **options)
        seconds = time.process_time() - start
    print(
        f"{base:<8} {add:,} from {file.name:<13} before {count(load(base), texts):7,}   "
        f"after {count(extended, texts):7,}   the paper's code {to_beat:7,}   {seconds:.1f} s of CPU"
    )


def main(corpus, flores):
    for base, language, to_beat in LANGUAGE_ROWS:
        lines = Path(flores, "devtest", f"{language}.devtest").read_text(encoding="utf-8").splitlines()
        row(base, Path(flores, "dev", f"{language}.dev"), 1_000, lines, to_beat)
    with Path(corpus, "part-1.jsonl").open(encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in islice(lines, 500)]
    row("gpt2", Path(corpus, "part-0.jsonl"), 8_000, texts, CORPUS_ROW)


if __name__ == "__main__":
    main(*sys.argv[1:])
