"""The shapes of fine-tuning records: which field holds the prompt, the reply or the messages.

Only the names of fields are judged here. `conversations/examples.py` reads what they hold.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents.fields import field_names, folded, lookup
from tokenloupe.documents.options import ReadOptions, TextField

EXAMPLE = "training example"  # the key, in a Document's fields, of its parts
PLACE = "place"  # among the parts, where a line holds several records: which of them this is

Parts = dict[str, Any]  # a record's values, under the names of `_NAMES`

# Each part of an example, and the fields that may hold it.
_NAMES = {
    "messages": ("messages", "conversations", "conversation"),
    "prompt": ("prompt",),
    "question": ("question", "query"),
    "instruction": ("instruction",),
    "input": ("input",),
    "history": ("history",),
    "reply": ("completion", "output", "response"),
    "chosen": ("chosen", "preferred_output"),
    "rejected": ("rejected", "non_preferred_output"),
    "system": ("system", "system_prompt"),
    "tools": ("tools", "functions"),
    "chat_template_kwargs": ("chat_template_kwargs",),
    "label": ("label", "kto_tag"),
}
_PART_OF = {folded(name): part for part, names in _NAMES.items() for name in names}
_PROMPTS = ("prompt", "instruction", "question", "input")
_BESIDE = ("system", "tools", "chat_template_kwargs")
_MAIN = ("messages", *_PROMPTS, "reply", "chosen", "rejected")
MAIN_FIELDS = tuple(name for part in _MAIN for name in _NAMES[part])
_TURN_FIELDS = {
    *("role", "content", "name", "from", "value", "weight", "train", "training", "loss"),
    *("tool_calls", "function_call", "reasoning_content", "thinking"),
}
_WITH_BARE_TOOLS = {"functions", "conversations", "conversation"}  # such records define a tool without its `type`
_NAMES_SHOWN = 12
_SHAPES = (
    "--chat reads `messages`, `conversations`, `instruction` with `output`, `prompt` with `completion`, and `chosen` "
    "with `rejected`. --text-field names a field of messages that has another name."
)


class Shape(NamedTuple):
    """How to read the records that have certain fields."""

    name: str
    fields: tuple[tuple[str, str], ...]  # each part, and the field that holds it
    unread: tuple[str, ...]


def part_of(name: str) -> str | None:
    return _PART_OF.get(folded(name))


def header_names(options: ReadOptions) -> TextField:
    """The names by which a table's header row is known."""
    return options.text_field or (MAIN_FIELDS if options.chat else None)


def are_turns(value: Any) -> bool:
    """A list of messages, in OpenAI's spelling or ShareGPT's."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and ("role" in first or "from" in first)


def is_one_example(value: Any, wanted: TextField = None) -> bool:
    """As against a list or a table of examples, or rows of messages that belong to many conversations."""
    if isinstance(value, list):
        return are_turns(value) and all(each is None or name in _TURN_FIELDS for name, each in value[0].items())
    if not isinstance(value, dict):
        return False
    held = (lookup(value, name) for name in field_names(wanted) or MAIN_FIELDS)
    return any(isinstance(each, str) or are_turns(each) for each in held)


def parts_of(record: Any, wanted: TextField = None) -> tuple[Parts, Shape]:
    """The parts of one record. A null is absent, and so is an empty cell, unless the record needs that field."""
    if isinstance(record, list):
        return {"messages": record}, Shape("lists of messages", (), ())
    if not isinstance(record, dict):
        raise InputError(f"The record is {quoted(str(record), 40)}, which has no fields. {_SHAPES}")
    filled = tuple([name for name, value in record.items() if value or value == 0])
    if names := field_names(wanted):
        name = next((name for name in names if lookup(record, name) is not None), None)
        if name is None:
            raise InputError(f"The field {' or '.join(map(quoted, names))} is missing or null.")
        shape = _named_shape(filled, name)
        return {part: lookup(record, field) for part, field in shape.fields}, shape
    empty = tuple([name for name, value in record.items() if value in ("", [])]) if len(filled) < len(record) else ()
    shape = _shape(filled, empty)
    return {part: record[field] for part, field in shape.fields}, shape


def looks_like_examples(names: Iterable[str]) -> bool:
    """Whether a record with these fields has a prompt and a reply, or a pair."""
    parts = set(map(part_of, names))
    return {"chosen", "rejected"} <= parts or ("reply" in parts and not parts.isdisjoint(_PROMPTS))


def hints_at_examples(sample: list[dict[str, Any]]) -> bool:
    """Whether the first records of a file look like fine-tuning data. Parquet's unread columns are null here."""
    for record in sample:
        if looks_like_examples(record) or {"from", "value"} <= record.keys():
            return True
        for value in (value for name, value in record.items() if part_of(name) == "messages"):
            if value is None or are_turns(value) or (isinstance(value, str) and re.match(r"\s*\[\s*\{", value)):
                return True
    return False


def has_more_than_messages(sample: list[dict[str, Any]]) -> bool:
    """Whether records of `messages` hold something that only --chat puts into the conversation."""
    more = {"system", "systemprompt", "functions", "chosen", "rejected", "completion"}
    for record in sample:
        turns = record["messages"] if isinstance(record.get("messages"), list) else []
        if not more.isdisjoint(map(folded, record)):
            return True
        if any(isinstance(turn, dict) and (turn.get("function_call") or turn.get("from")) for turn in turns):
            return True
    return False


@lru_cache(maxsize=256)
def _named_shape(filled: tuple[str, ...], name: str) -> Shape:
    others = [each for each in filled if folded(each) not in (folded(name), folded(name.partition(".")[0]))]
    found = _by_part(others) | {"messages": [name]}
    return _made(f"the messages of {quoted(name)}", found, ("messages", *_BESIDE), others)


@lru_cache(maxsize=256)
def _shape(filled: tuple[str, ...], empty: tuple[str, ...]) -> Shape:
    found, blank = _by_part(filled), _by_part(empty)
    if "chosen" in found or "rejected" in found:
        found = {part: blank[part][:1] for part in ("chosen", "rejected") if part in blank} | found
        if "chosen" not in found or "rejected" not in found:
            raise InputError(f"A pair needs both `chosen` and `rejected`. The record has {listed(filled)}.")
        return _pair_shape(found, filled)
    if "messages" in found:
        # A reply beside the messages is read too, to see that it is only a copy.
        copy = ("reply",) if len(found.get("reply", ())) == 1 else ()
        name = "OpenAI messages" if folded(found["messages"][0]) == "messages" else "ShareGPT conversations"
        return _made(name, found, ("messages", *copy, *_BESIDE, *_kto(found)), filled)
    if "messages" in blank and "reply" not in found:
        raise InputError(f"The field {listed(blank['messages'])} is empty, and should be a list of messages.")
    if "reply" not in found and "reply" in blank and not found.keys().isdisjoint(_PROMPTS):
        found["reply"] = blank["reply"][:1]
    prompt = _prompt_parts(found) or [part for part in _PROMPTS if part in blank][:1]
    if "reply" not in found or not prompt:
        lack = "a prompt but no reply" if prompt else "a reply but no prompt" if "reply" in found else "no known shape"
        has = f"Its fields are {listed(filled)}." if filled else "Its fields are all empty."
        raise InputError(f"The record has {lack}. {has} {_SHAPES}")
    found = {prompt[0]: blank.get(prompt[0], [])[:1]} | found
    name = "Alpaca" if "instruction" in prompt else "prompt and completion"
    return _made(name, found, (*prompt, "history", "reply", *_BESIDE, "label"), filled)


def _pair_shape(found: dict[str, list[str]], filled: tuple[str, ...]) -> Shape:
    prompt = _prompt_parts(found)
    parts = ("messages", *prompt, "history", "chosen", "rejected", *_BESIDE)
    name = "preference pairs" if prompt or "messages" in found else "preference pairs whose shared start is the prompt"
    return _made(name, found, parts, filled)


def _prompt_parts(found: dict[str, list[str]]) -> list[str]:
    """Alpaca's `prompt`, where it has one, is its instruction again inside a fixed wording."""
    if "instruction" in found:
        return [part for part in ("instruction", "input", "prompt") if part in found]
    parts = [part for part in _PROMPTS if part in found]
    if len(parts) > 1:
        raise InputError(f"{listed(found[part][0] for part in parts)} could each be the prompt. Keep only one.")
    return parts


def _kto(found: dict[str, list[str]]) -> tuple[str, ...]:
    """Beside messages, a plain `label` may mean anything."""
    return ("label",) if list(map(folded, found.get("label", ()))) == ["ktotag"] else ()


def _by_part(names: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        if part := part_of(name):
            found.setdefault(part, []).append(name)
    return found


def _made(name: str, found: dict[str, list[str]], parts: Iterable[str], filled: Iterable[str]) -> Shape:
    fields = []
    for part in parts:
        if len(names := found.get(part, [])) > 1:
            advice = "Choose one with --text-field." if part == "messages" else "Keep only one."
            raise InputError(f"{listed(names)} could each be the {part}. {advice}")
        fields += [(part, each) for each in names]
    read = {field for _, field in fields}
    if not _WITH_BARE_TOOLS.isdisjoint(map(folded, read)):
        fields = [("functions" if part == "tools" else part, field) for part, field in fields]
    return Shape(name, tuple(fields), tuple(each for each in filled if each not in read))


def listed(names: Iterable[str]) -> str:
    shown = [quoted(name, 40) for name in names]
    return ", ".join(shown[:_NAMES_SHOWN]) + (" …" if len(shown) > _NAMES_SHOWN else "")
