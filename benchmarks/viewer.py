"""Times the Splits page in Chromium, with four tokenizers: python benchmarks/viewer.py CORPUS"""

import argparse
import json
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from urllib.parse import urlencode

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browser.driver import App, chromium, running_server
from tokenloupe import load, read_documents

# From the key's own time stamp to just after the frame that shows the new tokens.
WATCH_KEYS = """view => {
    window.delays = [];
    let pressed;
    document.addEventListener("keydown", event => { pressed = event.timeStamp }, true);
    new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - pressed))))
        .observe(view, { attributeFilter: ["data-bytes"] });
}"""
# Each frame jumps far enough that every row on screen is drawn anew.
SCROLL = """async node => {
    const frames = [];
    let before = await new Promise(requestAnimationFrame);
    for (let step = 1; step <= 60; step++) {
        node.scrollTop = node.scrollHeight * step / 60;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - before);
        before = now;
    }
    return frames;
}"""


def start_of(data, size):
    return data[:size].decode("utf-8-sig", errors="ignore")


def wait_for_size(app, size):
    """Checks on every frame; `expect` backs off to a check a second."""
    app.page.wait_for_function(
        "([view, size]) => view.dataset.bytes == size", arg=[app.view.element_handle(), size], timeout=300_000
    )


def keystrokes(app, text, count=40):
    text = text.replace("\r", "")
    app.editor.fill(text)
    wait_for_size(app, len(text.encode()))
    app.view.evaluate(WATCH_KEYS)
    for done in range(count):
        app.page.wait_for_timeout(150)
        app.page.keyboard.press("typing "[done % 7])
        app.page.wait_for_function("done => delays.length > done", arg=done, polling=50)
    delays = app.page.evaluate("delays")
    return {"median_ms": round(statistics.median(delays), 1), "worst_ms": round(max(delays), 1)}


def upload(app, text):
    start = time.perf_counter()
    app.upload("text.txt", text.encode())
    wait_for_size(app, len(text.encode()))
    seconds = time.perf_counter() - start
    frames = app.page.locator(".scroller").first.evaluate(SCROLL)
    return {
        "bytes": len(text.encode()),
        "drawn_s": round(seconds, 2),
        "scroll_median_frame_ms": round(statistics.median(frames), 1),
        "scroll_worst_frame_ms": round(max(frames), 1),
        "scroll_stalls_over_100_ms": sum(frame > 100 for frame in frames),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("-t", dest="specs", action="append", help="a tokenizer; repeat for each")
    options = parser.parse_args()
    specs = options.specs or ["o200k_base", "gpt2", "t5", "bert"]
    documents = islice(read_documents(options.corpus / "part-0.jsonl"), 3000)
    data = "\n\n".join(document.text for document in documents).encode()[:5_000_000]
    for spec in specs:
        load(spec)  # downloads are not part of the timing

    with tempfile.TemporaryDirectory() as home, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        start = time.perf_counter()
        with running_server(Path(home), by_command=True) as url:
            app = App(page, url)
            page.goto(f"{url}/?{urlencode({'t': specs}, doseq=True)}")
            app.cells(len(specs) - 1).first.wait_for()
            results = {"tokenizers": specs, "start_to_tokens_s": round(time.perf_counter() - start, 2)}
            results["keystroke_at_2_kB"] = keystrokes(app, start_of(data, 2_000))
            results["upload_1_MB"] = upload(app, start_of(data, 1_000_000))
            if len(data) == 5_000_000:
                results["upload_5_MB"] = upload(app, start_of(data, 5_000_000))
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
