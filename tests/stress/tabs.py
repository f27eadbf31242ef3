"""Five tabs type 500 different texts with 20 tokenizers, while an export runs.

python tests/stress/tabs.py

Each tab must keep its own text, and the server's memory must stop growing once it has met every tokenizer.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
from browser.driver import App, chromium, running_server
from tokenloupe import load
from tokenloupe.workspace.paths import SAMPLE_FOLDER

TABS, ROUNDS, TEXTS_A_ROUND = 5, 5, 20
ALLOWED_GROWTH = 1.25  # from the second round to the last
SPECS = """gpt2 t5 bert mbert roberta xlm-r minilm pythia smollm2 bytes sample-bpe sample-unigram sample-wordpiece
    openai-community/gpt2 google-t5/t5-small FacebookAI/xlm-roberta-base:sentencepiece.bpe.model
    FacebookAI/roberta-base:vocab.json openai-community/gpt2:vocab.json google-bert/bert-base-uncased:vocab.txt
    google-bert/bert-base-multilingual-cased:vocab.txt"""
# Timed inside the page, as this script can watch only one tab at a time.
WATCH_KEYS = """view => {
    let pressed;
    document.addEventListener("keydown", event => { pressed = event.timeStamp }, true);
    const drawn = done => requestAnimationFrame(() => setTimeout(() => done((performance.now() - pressed) / 1000)));
    new MutationObserver(() => { window.delay = new Promise(drawn) })
        .observe(view, { attributeFilter: ["data-bytes"] });
}"""
WORDS = (SAMPLE_FOLDER / "prose.md").read_text().split()


def exports(home, rng):
    """Each step makes sure that one is running."""
    lines = (json.dumps({"text": " ".join(rng.choices(WORDS, k=500))}) for _ in range(20_000))
    (home / "in.jsonl").write_text("\n".join(lines))
    for number in range(10**6):
        command = [sys.executable, "-m", "tokenloupe", "export", "-t", "t5", "in.jsonl", "--out", f"out-{number}"]
        with subprocess.Popen(command, cwd=home, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None:
                    yield
            finally:
                process.kill()
        assert process.returncode == 0


def type_in_all(apps, rng):
    """The seconds from each tab's last key to its tokens."""
    texts = [" ".join(rng.choices(WORDS, k=rng.randrange(100, 400))) for _ in apps]
    for app, text in zip(apps, texts, strict=True):
        app.editor.fill(text)
    for number, app in enumerate(apps):
        app.page.keyboard.type(f" {number}")
    for number, (app, text) in enumerate(zip(apps, texts, strict=True)):
        app.wait_for_text(len(f"{text} {number}".encode()))
        assert app.editor.input_value() == f"{text} {number}"
    return [app.page.evaluate("delay") for app in apps]


def main():
    specs, rng, delays, megabytes = SPECS.split(), random.Random(0), [], []
    for spec in specs:
        load(spec)  # downloads it, as the server is kept offline
    with tempfile.TemporaryDirectory() as home, running_server(Path(home), by_command=True) as url:
        server, export = psutil.Process().children()[0], exports(Path(home), rng)
        with chromium() as browser:
            apps = [App(browser.new_page(viewport={"width": 1280, "height": 800}), url) for _ in range(TABS)]
            for _ in range(ROUNDS):
                rng.shuffle(specs)
                for number, app in enumerate(apps):
                    app.open(t=specs[number::TABS], text="a").view.evaluate(WATCH_KEYS)
                for _ in range(TEXTS_A_ROUND):
                    next(export)
                    delays += type_in_all(apps, rng)
                megabytes.append(round(server.memory_info().rss / 1e6))
                print(f"after {len(delays)} texts the server holds {megabytes[-1]:,} MB", flush=True)
        export.close()
    print(f"{len(delays)} texts: median {statistics.median(delays):.2f} s, worst {max(delays):.2f} s to repaint")
    return megabytes[-1] > ALLOWED_GROWTH * megabytes[1]


if __name__ == "__main__":
    sys.exit(main())
