"""`tokenloupe export` beside a bare loop over gigatoken, and `dolma tokens`: whole processes, with GPT-2.

python benchmarks/export.py CORPUS [--dolma PATH] [--runs N] [--quick]

CORPUS is a folder of .jsonl files. Needs Linux, for the peak memory of each process.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from huggingface_hub import hf_hub_download

EOS = 50256
BARE_LOOP = Path(__file__).with_name("bare_export.py")


def measure(command, environment):
    """Seconds, CPU seconds, and each process's peak megabytes."""
    peaks, began, cpu = {}, time.perf_counter(), sum(os.times()[2:4])
    with tempfile.TemporaryFile() as log:
        process = psutil.Popen(list(map(str, command)), stdout=log, stderr=log, env=os.environ | environment)
        while True:
            with suppress(psutil.Error, OSError, IndexError):  # one of them has just ended
                for each in [process, *process.children(recursive=True)]:
                    peaks[each.pid] = int(Path(f"/proc/{each.pid}/status").read_text().split("VmHWM:")[1].split()[0])
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=0.1)
                break
        seconds = time.perf_counter() - began
        if process.returncode:
            log.seek(0)
            sys.exit(f"{command[0]} failed:\n{log.read().decode()[-2000:]}")
    return seconds, sum(os.times()[2:4]) - cpu, sorted((round(kib * 1024e-6) for kib in peaks.values()), reverse=True)


def joined(files, path):
    with path.open("wb") as whole:
        for file in files:
            with file.open("rb") as part:
                shutil.copyfileobj(part, whole)
    return path


def contenders(files, work, dolma, quick):
    """Their commands by name. The first is the one that the others are held against."""
    gpt2, out = hf_hub_download("openai-community/gpt2", "tokenizer.json"), work / "out"
    export = [Path(sys.executable).with_name("tokenloupe"), "export", "--out", out, "-t"]
    ours = [*export, gpt2]
    if quick:
        commands = {
            f"export, {len(files)} files": [*export, "gpt2", *files],
            "export, the first file": [*export, "gpt2", files[0]],
        }
    else:
        commands = {"bare loop": [sys.executable, BARE_LOOP, gpt2, out, *files]}
        for shape, inputs in {f"{len(files)} files": files, "1 file": [joined(files, work / "one.jsonl")]}.items():
            for processes in (1, 2) if len(inputs) > 1 else (1,):  # one file is one task
                commands[f"export, {shape}, --processes {processes}"] = [*ours, *inputs, "--processes", processes]
    commands[f"export, {len(files)} files, shuffled"] = [
        *([*export, "gpt2"] if quick else ours),
        *files,
        "--global-shuffle",
    ]
    if dolma:
        tokenizer = ["--tokenizer.name_or_path", gpt2, "--tokenizer.eos_token_id", EOS]
        flags = ["--destination", out, "--processes", 2, *tokenizer, "--tokenizer.encode_special_tokens"]
        commands["dolma tokens, --processes 2"] = [dolma, "tokens", "--documents", *files, *flags]
    return commands


def main(corpus, dolma, runs, quick, work):
    files = sorted(corpus.glob("*.jsonl")) or sys.exit(f"{corpus} holds no .jsonl files.")
    runs = runs or (1 if sum(file.stat().st_size for file in files) > 10**9 else 3)
    commands = contenders(files, work, dolma, quick)
    # Without these, dolma goes to the network when it starts.
    (work / "nltk/tokenizers/punkt/PY3").mkdir(parents=True)
    offline = {"NLTK_DATA": str(work / "nltk"), "HF_HUB_OFFLINE": "1", "AWS_EC2_METADATA_DISABLED": "true"}
    results = {name: [] for name in commands}
    for run in range(runs):
        for name, command in commands.items():
            if not (run and name.startswith("dolma")):
                result = measure(command, offline | {"OPENBLAS_NUM_THREADS": "1"})  # as tokenloupe sets it
                results[name].append((*result, sum(path.stat().st_size for path in work.glob("out/*.npy")) // 2))
                shutil.rmtree(work / "out")
    print(f"{sum(file.stat().st_size for file in files) / 1e6:,.1f} MB of files; best of {runs}, dolma once")
    baseline = min(next(iter(results.values())))[0]
    for name, all_runs in results.items():
        seconds, cpu, _, tokens = min(all_runs)
        ratio, peaks = seconds / baseline, max(each[2] for each in all_runs)
        print(f"{name:32}{seconds:7.2f} s{ratio:6.2f} x  CPU{cpu:7.2f} s  {tokens:,} tokens  peak MB {peaks}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--dolma", metavar="PATH", help="the dolma command, from a venv of its own")
    parser.add_argument("--runs", type=int, help="default: 3, or 1 on a corpus of over 1 GB")
    parser.add_argument("--quick", action="store_true", help="only the default export of all files, and of the first")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(given.corpus, given.dolma, given.runs, given.quick, Path(folder))
