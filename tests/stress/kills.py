"""Kills an export and a training run at seeded random moments, then runs the same command again.

python tests/stress/kills.py KILLS

Each second run must give the bytes of a run that was never disturbed.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tokenloupe.workspace.paths import SAMPLE_FOLDER

COMMANDS = {
    "export": "export -t sample-unigram in --format megatron --max-size 30kB --shuffle --validation 0.1",
    "train": "train in --model bpe --vocab-size 3000",
}


def visible(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {name: path.read_bytes() for path in files if "/." not in (name := f"/{path.relative_to(folder)}")}


def survives_kills(name, kills, folder):
    command, out = [sys.executable, "-m", "tokenloupe", *COMMANDS[name].split(), "--out", "out"], folder / "out"
    quiet = {"cwd": folder, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    began = time.monotonic()
    subprocess.run(command, check=True, **quiet)
    seconds, expected = time.monotonic() - began, visible(out)
    rng, found, same = random.Random(name), Counter(), 0
    while found.total() < kills:
        shutil.rmtree(out)
        with subprocess.Popen(command, **quiet) as process:
            time.sleep(moment := rng.uniform(0.2, 1) * seconds)
            process.kill()
        if process.returncode == 0:  # it had ended, so that was no kill
            seconds = moment
            continue
        left = visible(out)
        found["finished" if left == expected else "partly written" if out.exists() else "nothing written"] += 1
        subprocess.run(command, check=True, **quiet)
        same += left.items() <= expected.items() and visible(out) == expected
    shutil.rmtree(out)
    print(f"{name}: {same} of {kills} gave the same bytes; the kills left {dict(found)}")
    return same == kills


def main(kills):
    rng, words = random.Random(0), (SAMPLE_FOLDER / "prose.md").read_text().split()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        for part in range(3):
            lines = [json.dumps({"text": " ".join(rng.choices(words, k=100))}) for _ in range(500)]
            Path(folder, "in", f"{part}.jsonl").write_text("\n".join(lines))
        return sum(not survives_kills(name, kills, Path(folder)) for name in COMMANDS)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1])))
