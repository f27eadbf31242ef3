"""`tokenloupe export` of one part with each kind of tokenizer, beside GPT-2 and a bare loop over its fast engine.

python benchmarks/engines.py CORPUS

Targets: within 1.5 times GPT-2's time (XLM-R 2.5), and under 500 MB. The ids must be the loop's. The loop has no
guards, so where they differ, the tokenizers library decides. Needs Linux, for the peak memory.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from bare_engine import END
from export import measure

import tokenloupe

TARGETS = {"gpt2": 1.0, "smollm2": 1.5, "bert": 1.5, "google-t5/t5-small": 1.5, "xlm-r": 2.5}
RUNS = 2
TOKENLOUPE, BARE_LOOP = Path(sys.executable).with_name("tokenloupe"), Path(__file__).with_name("bare_engine.py")
ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1"}  # as tokenloupe sets it


def bare_definition(reference, path):
    """With special text as plain text. tokie's loop runs SmolLM2, whose file gigatoken refuses as it stands."""
    path.write_text(reference.plain_definition())
    return path


def documents_that_the_loop_gets_wrong(reference, texts, shards, loop_ids):
    """Stops if the export is the one that is wrong."""
    wrong = place = 0
    for number, text in enumerate(texts):
        ours = np.asarray(shards[number])[:-1]
        end = place + int((loop_ids[place : place + 2 * len(ours) + 9] == END).argmax())
        if not np.array_equal(ours, loop_ids[place:end]):
            if ours.tolist() != reference.encode(text):
                sys.exit(f"{reference.name}: the export has wrong ids for document {number}.")
            wrong += 1
        place = end + 1
    return wrong


def main(part, work):
    texts = [json.loads(line)["text"] for line in part.read_bytes().splitlines()]
    print(f"{part.stat().st_size / 1e6:.1f} MB; whole processes, the best of {RUNS}")
    out, loop_out, first = work / "out", work / "loop.bin", None
    for spec, target in TARGETS.items():
        reference = tokenloupe.load("openai-community/gpt2:tokenizer.json" if spec == "gpt2" else spec)
        runs = []
        for _ in range(RUNS):
            shutil.rmtree(out, ignore_errors=True)
            runs.append(measure([TOKENLOUPE, "export", "-t", spec, part, "--out", out, "--eos-id", 0], ENVIRONMENT))
        (seconds, cpu, _), peak = min(runs), max(peaks[0] for *_, peaks in runs)
        first = first or seconds
        engine = json.loads((out / "manifest.json").read_text())["engine"]
        loop_engine = "tokie" if spec == "smollm2" else engine
        loop = [sys.executable, BARE_LOOP, loop_engine, bare_definition(reference, work / "bare.json"), part, loop_out]
        loop_seconds = min(measure(loop, ENVIRONMENT)[0] for _ in range(RUNS))
        shards = tokenloupe.open_shards(out)
        wrong = documents_that_the_loop_gets_wrong(reference, texts, shards, np.fromfile(loop_out, "<u4"))
        print(
            f"{spec:19}{engine:10}{seconds:5.2f} s (CPU {cpu:5.2f})  {seconds / first:4.2f} x GPT-2 (target {target})  "
            f"{peak} MB  {seconds / loop_seconds:4.2f} x a loop over {loop_engine}, "
            + (f"which has {wrong} documents wrong" if wrong else "with equal ids"),
            flush=True,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(min(Path(sys.argv[1]).glob("*.jsonl")), Path(folder))
