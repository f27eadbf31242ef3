"""Whole commands that must answer at once or stay small: --help, opening a 10 GB shard, and `count`.

python benchmarks/commands.py CORPUS
"""

import sys
import tempfile
import time
from pathlib import Path
from subprocess import run

from export import measure

TOKENLOUPE = Path(sys.executable).with_name("tokenloupe")


def best_seconds(*arguments):
    def once():
        began = time.perf_counter()
        run([TOKENLOUPE, *arguments], check=True, capture_output=True)
        return time.perf_counter() - began

    return min(once() for _ in range(5))


def main(corpus):
    print(f"--help: {best_seconds('--help'):.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "train.bin").open("wb") as sparse:
            sparse.truncate(10**10)
        print(f"shards --offset on 10 GB: {best_seconds('shards', folder, '--offset', '4000000000'):.2f} s")
    seconds, _, peaks = measure([TOKENLOUPE, "count", "-t", "gpt2", corpus], {})
    print(f"count: {seconds:.1f} s, peak {peaks[0]} MB")


if __name__ == "__main__":
    main(sys.argv[1])
