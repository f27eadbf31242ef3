"""Conversations of each kind, and the models' own templates, from the trl package."""

from importlib.metadata import distribution
from pathlib import Path

_FOLDER = Path(distribution("trl").locate_file("trl/chat_templates"))  # importing it would need torch
STOCK = {file.stem: file for file in sorted(_FOLDER.glob("*.jinja")) if "_training" not in file.stem}
COMMON = ("llama3_1", "qwen3", "gemma", "gptoss", "deepseekv3")  # the stock templates that `make test` tries


def stock(name):
    return STOCK[name].read_text(encoding="utf-8")


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def call(arguments, call_id="call00001", name="tide"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def tool(name="tide", **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)[:1]}
    return {"type": "function", "function": {"name": name, "description": "Tide times", "parameters": schema}}


def with_call(arguments, content=""):
    return [
        say("user", "When is high water?"),
        say("assistant", content, tool_calls=[call(arguments)]),
        say("tool", "6:10", name="tide", tool_call_id="call00001"),
        say("assistant", "At ten past six."),
    ]


TOOLS = [tool(port={"type": "string", "description": "A harbour"}, days={"type": "integer", "description": "Ahead"})]
ARGUMENTS = {"port": "Tromsø", "days": 2}
PLAIN = [say("user", " Is it <b>high</b> water? 🌊\n"), say("assistant", "Not yet. "), say("user", "And now?")]
SYSTEM = [say("system", "Be brief."), *PLAIN]
THOUGHT = {"reasoning_content": "The moon is up.", "thinking": "The moon is up."}
REASONING = [PLAIN[0], say("assistant", "Soon.", **THOUGHT), PLAIN[2], say("assistant", "Yes.", **THOUGHT)]
THINK_TAGS = [PLAIN[0], say("assistant", "<think>\nHm.\n</think>\n\nSoon."), PLAIN[2]]
