"""Finding a tokenizer's chat template, and running it where it can do no harm."""

import json
import queue
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from tokenloupe.core.errors import InputError
from tokenloupe.core.text import replace_surrogates
from tokenloupe.core.tokenizer import Tokenizer

RENDER_SECONDS = 3
CHATML = """{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}"""
_ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
# Workers are kept for the next call, and end when this process does, since their input closes.
_idle: "queue.SimpleQueue[subprocess.Popen[str]]" = queue.SimpleQueue()


def own_template(tokenizer: Tokenizer, *, with_tools: bool = False) -> str | None:
    """The chat template that came with the tokenizer, if any."""
    if file := tokenizer.source.files.get("chat_template.jinja"):
        return file.decode(errors="replace")
    found = tokenizer.source.config.get("chat_template")
    if isinstance(found, list):
        found = {each.get("name"): each.get("template") for each in found if isinstance(each, dict)}
    if isinstance(found, dict):
        found = (with_tools and found.get("tool_use")) or found.get("default")
    return found if isinstance(found, str) else None


def has_template(tokenizer: Tokenizer) -> bool:
    return bool(own_template(tokenizer, with_tools=True))


def token_variables(tokenizer: Tokenizer) -> dict[str, str]:
    """`bos_token` and the like. A config's word is final, also where it says that there is none."""
    source, ids = tokenizer.source, {"bos": tokenizer.bos_id, "eos": tokenizer.eos_id}
    found = {role: source.configured_token(role) for role in _ROLES}
    for role, token_id in ids.items():
        if token_id is not None and f"{role}_token" not in source.config:
            found[role] = tokenizer.vocabulary.spelling(token_id)
    return {f"{role}_token": text for role, text in found.items() if text}


def render(template: str, variables: dict[str, Any]) -> str:
    """Runs a template in another process, with a time limit."""
    worker = _take_worker()
    watchdog = threading.Timer(RENDER_SECONDS, worker.kill)
    watchdog.start()
    try:
        print(json.dumps([template, variables, RENDER_SECONDS], default=str), file=worker.stdin, flush=True)
        line = worker.stdout.readline() if worker.stdout else ""
    except OSError:
        line = ""
    finally:
        watchdog.cancel()
    if not line.endswith("\n"):
        worker.kill()
        worker.communicate()
        raise InputError(f"The chat template was stopped: it took over {RENDER_SECONDS} s, or too much memory.")
    _idle.put(worker)
    if "error" in (reply := json.loads(line)):
        raise InputError(f"The chat template failed: {reply['error']}")
    return replace_surrogates(reply["text"])[0]


def _take_worker() -> "subprocess.Popen[str]":
    try:
        while (worker := _idle.get_nowait()).poll() is not None:
            pass
    except queue.Empty:
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
    return worker
