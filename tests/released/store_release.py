"""Writes what this version stores and answers, as a folder for tests/stored. Run it once, just before a release.

python tests/released/store_release.py tests/stored/release-0.2
"""

import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer

import tokenloupe
from tokenloupe.cli import application
from tokenloupe.documents.options import ReadOptions
from tokenloupe.jobs import convert, export, prune, queue, train
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.prune.options import PruneOptions

FIRST_RELEASE = Path(__file__).parents[1] / "stored/version-1"
PAGE = "# Clocks\n\nA clock has hands.\n\n## Bells\n\nThe bell strikes twelve, and the clock ticks on.\n"
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)
PLAIN = "export -t bytes --eos-id 10 a.jsonl b.jsonl"
UNFINISHED = {
    "plain": f"{PLAIN} --format megatron --max-size 300",
    "mix": f"{PLAIN} --weight 2 --weight 1 --max-tokens 900 --max-size 300",
    "shuffle": f"{PLAIN} --global-shuffle --format datatrove --max-size 400",
    "masks": "export -t clocks chats.jsonl --chat --template chat.jinja --max-size 350",
}
DIES_AT_THE_THIRD_SHARD = """
import os, sys
from tokenloupe.cli import main
def die(event, arguments):
    name = os.path.basename(str(arguments[0])) if event == "open" else ""
    if name.startswith("2.") and name.endswith(".partial"):
        os._exit(9)
sys.addaudithook(die)
main()
"""
CHATS = "unfinished/chats.jsonl --chat --template unfinished/chat.jinja"
QUESTIONS = [
    "split -t longer -t shorter -t ranks --text 'A clock é'",
    "decode -t clocks '[65, -100, 272]'",
    "explain -t longer --text 'The hour' --token 1",
    "chat -t clocks unfinished/chats.jsonl --template unfinished/chat.jinja --train-on assistant --document 1",
    "count -t clocks docs.jsonl --each",
    f"count -t clocks {CHATS} --longest 2",
    "chunk -t clocks page.md --size 40 --mode structure --with-headings",
    "chunk -t clocks docs.jsonl --size 100 --keep-field id",
    "vocab -t clocks -t longer --only-in longer --diff --limit 2",
    "compare -t clocks -t longer docs.jsonl",
    "agree -t clocks -t shorter --text 'A clock' --strict",
    "train unfinished/a.jsonl --base clocks --add 4 --out extended",
    "prune -t clocks docs.jsonl --vocab-size 270 --out pruned",
    "convert -t clocks --to tiktoken --out converted",
    f"export -t clocks {CHATS} --out masked",
    "export -t clocks unfinished/a.jsonl unfinished/b.jsonl --weight 2 --weight 1 --out mixed",
    "shards unfinished/masks/whole --verify",
    "shards unfinished/masks/whole --document 1",
    "shards pairs --document 0",
]


def write_inputs():
    for name in ("docs.jsonl", "unfinished/a.jsonl", "unfinished/b.jsonl"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(FIRST_RELEASE / name, name)
    Path("page.md").write_text(PAGE)
    Path("unfinished/chat.jinja").write_text(TEMPLATE)
    question, refusal = {"role": "user", "content": "Which?"}, {"role": "assistant", "content": "None"}
    replies = [{"role": "assistant", "content": each.text} for each in tokenloupe.read_documents("unfinished/a.jsonl")]
    write_lines("unfinished/chats.jsonl", [{"messages": [question, reply]} for reply in replies])
    write_lines(
        "pairs.jsonl", [{"prompt": [question], "chosen": [each], "rejected": [refusal]} for each in replies[:3]]
    )
    for path in Path("unfinished").glob("*.jsonl"):
        os.utime(path, ns=(0, 0))  # git keeps no times, so the tests set them to this


def write_lines(path, records):
    Path(path).write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records))


def run_jobs():
    reading = ReadOptions()
    masked = ExportOptions(format="parquet", chat=True, template="unfinished/chat.jinja")
    for kind, request in [
        ("train", train.Request("clocks", ["docs.jsonl"], reading, TrainOptions(vocab_size=280), [])),
        ("train", train.Request("longer", ["unfinished/a.jsonl"], reading, TrainOptions(base="clocks", add=8), [])),
        ("prune", prune.Request("shorter", "clocks", ["docs.jsonl"], reading, PruneOptions(vocab_size=270))),
        ("convert", convert.Request("ranks", "clocks", "tiktoken", False, [], reading)),
        ("export", export.Request("clocks", ["unfinished/chats.jsonl"], reading, masked)),
    ]:
        queue.submit(kind, getattr(request, "name", "chats"), request)
        while any(job.active for job in queue.jobs()):
            time.sleep(0.1)
    assert {job.record.state for job in queue.jobs()} == {"done"}


def write_exports():
    tokenloupe.export("clocks", "pairs.jsonl", "pairs", chat=True, format="parquet", template=TEMPLATE)
    for name, line in UNFINISHED.items():
        arguments = [*line.split(), "--processes", "1", "--out"]
        subprocess.run(["tokenloupe", *arguments, f"{name}/whole"], cwd="unfinished", check=True)
        dying = [sys.executable, "-c", DIES_AT_THE_THIRD_SHARD, *arguments, f"{name}/killed"]
        assert subprocess.run(dying, cwd="unfinished").returncode == 9
        Path(f"unfinished/{name}/arguments.txt").write_text(line + "\n")


def write_pickles():
    trained = {
        model: tokenloupe.train("docs.jsonl", f"scratch/{model}", model=model, vocab_size=size)
        for model, size in [("wordpiece", 80), ("sp-unigram", 40)]
    }
    gguf = tokenloupe.convert("clocks", "gguf", "scratch/gguf", force=True).tokenizer
    tokenizers = {"folder": tokenloupe.load("longer"), "ranks": tokenloupe.load("ranks"), "gguf": gguf, **trained}
    objects = {f"tokenizer-{name}": each for name, each in tokenizers.items()}
    expected = {name: each.encode(PAGE, add_special=True) for name, each in objects.items()}
    chunker = objects["chunker-structure"] = tokenloupe.Chunker("clocks", 40, mode="structure", with_headings=True)
    document = objects["document"] = next(tokenloupe.read_documents("page.md"))
    expected["chunker-structure"] = [[each.start, each.end, each.ids] for each in chunker.chunks(document)]
    Path("pickles").mkdir()
    Path("pickles/expected.json").write_text(json.dumps(expected) + "\n")
    for name, each in objects.items():
        Path(f"pickles/{name}.pickle").write_bytes(pickle.dumps(each))
    shutil.rmtree("scratch")  # a pickle must open without its tokenizer's files


def write_flags():
    flags = {
        name: {
            flag: each.default
            for each in command.params
            for flag in (*each.opts, *each.secondary_opts)
            if flag.startswith("-")
        }
        for name, command in typer.main.get_command(application()).commands.items()
    }
    Path("flags.json").write_text(json.dumps(flags, indent=1) + "\n")


def write_answers(scratch):
    """They are asked in a copy, since the tests must find their output folders empty."""
    copy = shutil.copytree(".", scratch / "copy")
    answers = []
    for question in QUESTIONS:
        command = ["tokenloupe", *shlex.split(question), "--json"]
        done = subprocess.run(command, cwd=copy, env=os.environ | {"TOKENLOUPE_HOME": "."}, stdout=subprocess.PIPE)
        assert done.returncode in (0, 1), question
        printed = [json.loads(line) for line in done.stdout.splitlines()]
        answers.append({"command": question, "status": done.returncode, "printed": printed})
    write_lines("answers.jsonl", answers)


def main(out):
    with tempfile.TemporaryDirectory() as scratch:
        (home := Path(scratch, "workspace")).mkdir()
        os.environ["TOKENLOUPE_HOME"] = str(home)
        os.chdir(home)
        write_inputs()
        run_jobs()
        write_exports()
        write_pickles()
        write_flags()
        write_answers(Path(scratch))
        for path in [*home.glob("jobs/*/job.json"), *home.glob("jobs/*/log.txt")]:
            path.write_text(path.read_text().replace(str(home), "."))
        shutil.copytree(home, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
