"""Times the app in Chromium, with four tokenizers: python benchmarks/viewer.py CORPUS"""

import argparse
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from browser.driver import APP, App, chromium, running_server
from tokenloupe import load, read_documents
from tokenloupe.loading.catalog import STARTING
from tokenloupe.ui.splits.splitting import drawable

WINDOW = {"width": 1280, "height": 800}
HAS_TITLE = "document.querySelector('h1')"
HAS_TOKENS = (
    "[...document.querySelectorAll('.stBidiComponent *')].some(node => node.shadowRoot?.querySelector('.cell'))"
)
# The preview has scores too, and they are there before the click.
HAS_A_JOBS_SCORES = "document.querySelector('.loupe-scores:not(.st-key-train-preview *)')"
# From the key's own time stamp to just after the frame that shows the new tokens.
WATCH_KEYS = """view => {
    window.delays = [];
    let pressed;
    document.addEventListener("keydown", event => { pressed = event.timeStamp }, true);
    window.keyWatcher?.disconnect();
    const note = () => delays.push(performance.now() - pressed);
    window.keyWatcher = new MutationObserver(() => requestAnimationFrame(() => setTimeout(note)));
    keyWatcher.observe(view, { attributeFilter: ["data-bytes"] });
}"""
# From the choice of the file to just after the frames that show its tokens, every count, and every panel whole.
WATCH_UPLOAD = """([view, size]) => {
    window.reached = {};
    let chosen;
    document.addEventListener("change", event => { chosen = event.timeStamp }, { capture: true, once: true });
    const seen = new Set();
    const observer = new MutationObserver(() => {
        if (view.dataset.bytes == 1) return;
        const counts = [...view.querySelectorAll(".card .count")];
        const counted = counts.length == view.querySelectorAll(".card").length;
        const whole = view.dataset.bytes == size && view.dataset.whole == "true";
        const stages = { first_screen_s: view.querySelector(".cell"), exact_counts_s: counted, whole_s: whole };
        for (const [stage, isThere] of Object.entries(stages)) {
            if (!isThere || seen.has(stage)) continue;
            seen.add(stage);
            requestAnimationFrame(() => setTimeout(() => { reached[stage] = (performance.now() - chosen) / 1000 }));
        }
        if (whole) observer.disconnect();
    });
    observer.observe(view, { attributeFilter: ["data-bytes"] });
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


def keystrokes(app, text, share, count=40):
    """Types that share of the way through the text."""
    text = text.replace("\r", "")
    app.editor.fill(text)
    wait_for_size(app, len(text.encode()))
    app.editor.evaluate("(box, share) => box.selectionStart = box.selectionEnd = box.value.length * share", share)
    app.page.wait_for_timeout(1000)
    app.settle()
    app.view.evaluate(WATCH_KEYS)
    rng = random.Random(0)
    for done in range(count):
        app.page.wait_for_timeout(600 if rng.random() < 0.2 else rng.uniform(50, 200))  # a typist stops now and then
        app.page.keyboard.press("typing "[done % 7])
        app.page.wait_for_function("done => delays.length > done", arg=done, polling=50)
    delays = app.page.evaluate("delays")
    app.page.wait_for_timeout(1000)
    app.settle()
    return {"median_ms": round(statistics.median(delays), 1), "worst_ms": round(max(delays), 1)}


def upload(app, text):
    app.upload("empty.txt", b"a")
    wait_for_size(app, 1)
    app.settle()
    app.page.evaluate(WATCH_UPLOAD, [app.view.element_handle(), len(drawable(text).encode())])
    app.upload("text.txt", text.encode())
    app.page.wait_for_function("reached.whole_s", polling=200, timeout=300_000)
    reached = app.page.evaluate("reached")
    frames = app.page.locator(".scroller").first.evaluate(SCROLL)
    return {
        "bytes": len(text.encode()),
        **{stage: round(seconds, 2) for stage, seconds in reached.items()},
        "scroll_median_frame_ms": round(statistics.median(frames), 1),
        "scroll_worst_frame_ms": round(max(frames), 1),
        "scroll_stalls_over_100_ms": sum(frame > 100 for frame in frames),
    }


def typing_figures(app, data):
    results = {}
    for place, share in (("start", 0), ("middle", 0.5), ("end", 1)):
        short, long = (keystrokes(app, start_of(data, size), share) for size in (2_000, 20_000))
        ratio = round(long["median_ms"] / short["median_ms"], 2)
        results[f"keystroke_at_the_{place}"] = {"2_kB": short, "20_kB": long, "ratio": ratio}
    return results


def upload_figures(app, data):
    """Of three uploads of each size, the one with the median first screen."""
    results = {}
    for name, size in (("20_kB", 20_000), ("1_MB", 10**6), ("5_MB", 5 * 10**6), ("10_MB", 10**7)):
        tries = [upload(app, start_of(data, size)) for _ in range(3)]
        figures = results[f"upload_{name}"] = sorted(tries, key=lambda each: each["first_screen_s"])[1]
        figures["first_screen_ratio"] = round(figures["first_screen_s"] / results["upload_20_kB"]["first_screen_s"], 2)
    return results


def start_figures(browser, home):
    ours = starts(browser, home, HAS_TOKENS, by_command=True)
    empty = starts(browser, home, HAS_TITLE, script=empty_streamlit_app(home))
    ratios = {visit.removesuffix("_s"): round(ours[visit] / empty[visit], 2) for visit in ours}
    return {"start_to_tokens": ours, "start_of_an_empty_streamlit_app": empty, "start_ratio": ratios}


def train_example(app):
    app.visit("train")
    start = time.perf_counter()
    app.page.get_by_role("button", name="Train").filter(visible=True).first.click()
    app.page.wait_for_function(HAS_A_JOBS_SCORES)
    return round(time.perf_counter() - start, 2)


def seconds_to_start(page, home, is_there, port=0, **how):
    """From launching the server to what is awaited on the screen. Gives the port too."""
    page.goto("about:blank")
    start = time.perf_counter()
    with running_server(home, port=port, **how) as url:
        page.goto(url, wait_until="commit")
        page.wait_for_function(is_there)
        return time.perf_counter() - start, urlsplit(url).port


def starts(browser, home, is_there, **how):
    """In a browser that has never seen the app, then in one that has its scripts already."""
    first, again = [], []
    for _ in range(3):
        with browser.new_page(viewport=WINDOW) as page:
            seconds, port = seconds_to_start(page, home, is_there, **how)
            first.append(seconds)
            again.append(seconds_to_start(page, home, is_there, port, **how)[0])
    return {"first_visit_s": round(statistics.median(first), 2), "later_visit_s": round(statistics.median(again), 2)}


def empty_streamlit_app(folder):
    shutil.copytree(APP.parent / ".streamlit", folder / ".streamlit")
    (folder / "empty.py").write_text("import streamlit as st\nst.title('Empty')")
    return folder / "empty.py"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--only", choices=["start", "typing", "upload", "train"], help="Time just this part.")
    options = parser.parse_args()
    documents = islice(read_documents(options.corpus / "part-0.jsonl"), 20_000)
    data = "\n\n".join(document.text for document in documents).encode()
    for spec in STARTING:
        load(spec)  # downloads are not part of the timing

    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        home = Path(folder)
        results = {"tokenizers": list(STARTING)}
        if options.only in (None, "start"):
            results |= start_figures(browser, home)
        with running_server(home, by_command=True) as url:
            app = App(browser.new_page(viewport=WINDOW), url).open()
            if options.only in (None, "typing"):
                results |= typing_figures(app, data)
            if options.only in (None, "upload"):
                results |= upload_figures(app, data)
            if options.only in (None, "train"):
                results["train_example_s"] = train_example(app)
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
