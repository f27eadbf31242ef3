"""Comparing chat templates by what they render, since two spellings of a template can mean the same."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from tokenloupe.analysis.agreement.behaviour import around_difference
from tokenloupe.analysis.agreement.parts import PartCheck, PartExample
from tokenloupe.analysis.agreement.probing import encoder_of, ids_finding
from tokenloupe.conversations import sandbox
from tokenloupe.conversations.conversation import Conversation, Message
from tokenloupe.conversations.prompts import ChatFormat, Prompt, own_format
from tokenloupe.conversations.template_args import check_name
from tokenloupe.conversations.templates import own_template
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import as_typed, counted, quoted
from tokenloupe.formats.configs.chat_templates import named_templates

_PART = "chat template"
_MOST_WORDS = 40  # of those that the templates test for
_TESTED_WORD = re.compile(
    r"""(?:==|!=|\bin|with\(|split\()\s*(['"])([^'"\\]{1,40})\1|(['"])([^'"\\]{1,40})\3\s+(?:not\s+)?in\b"""
)


def _says(role: str, content: object, **more: object) -> Message:
    return {"role": role, "content": content, **more}


def _call(call_id: str, city: str) -> dict[str, object]:
    return {"id": call_id, "type": "function", "function": {"name": "weather", "arguments": {"city": city, "days": 2}}}


def _tool(name: str) -> dict[str, object]:
    fields = {"city": {"type": "string", "description": "Its name, as in Köln."}, "days": {"type": "integer"}}
    parameters = {"type": "object", "properties": fields, "required": ["city"]}
    return {"type": "function", "function": {"name": name, "description": f"Get the {name}.", "parameters": parameters}}


_SYSTEM, _USER, _REPLY = _says("system", "Be brief."), _says("user", "Is it cold?"), _says("assistant", "Not very.")
_THOUGHT = _says("assistant", "No.", reasoning_content="It is May.", thinking="It is May.")
_TAGGED = _says("assistant", "<think>\nIt is May.\n</think>\n\nNo.")
_CALLS = [_call("call00001", "Köln"), _call("call00002", "Oslo")]
_RESULTS = [_says("tool", '{"degrees": 12}', tool_call_id=each["id"], name="weather") for each in _CALLS]
_TOOLS = [_tool("weather"), _tool("time")]
_CONVERSATIONS = {
    "A question": Conversation([_USER]),
    "A system message": Conversation([_SYSTEM, _USER]),
    "A reply": Conversation([_USER, _REPLY]),
    "Several turns": Conversation([_SYSTEM, *[_USER, _REPLY] * 6, _USER]),
    "Whitespace around messages": Conversation(
        [_says(role, " \n<É> & b \n\n") for role in ("system", "user", "assistant", "user")]
    ),
    "Empty messages": Conversation([_says(role, "") for role in ("system", "user", "assistant")]),
    "A long message": Conversation([_says("user", "Is it cold? " * 1_000)]),
    "A late system message": Conversation([_USER, _REPLY, _SYSTEM, _USER]),
    "Two questions in a row": Conversation([_USER, _USER]),
    "The assistant first": Conversation([_REPLY, _USER]),
    "A developer message": Conversation([_says("developer", "Be brief."), _USER]),
    "Content in parts": Conversation([_says("user", [{"type": "text", "text": text} for text in ("Is it", "cold?")])]),
    "An image": Conversation([_says("user", [{"type": "image"}, {"type": "text", "text": "Is it cold?"}])]),
    "Reasoning": Conversation([_USER, _THOUGHT, _USER, _THOUGHT]),
    "Reasoning in tags": Conversation([_USER, _TAGGED, _USER, _TAGGED]),
    "Tools": Conversation([_USER], _TOOLS),
    "Tools and a system message": Conversation([_SYSTEM, _USER], _TOOLS),
    "A tool call": Conversation([_USER, _says("assistant", "", tool_calls=_CALLS[:1]), _RESULTS[0], _REPLY], _TOOLS),
    "Two tool calls": Conversation([_USER, _says("assistant", "I will look.", tool_calls=_CALLS), *_RESULTS], _TOOLS),
}


def check_chat_template(a: Tokenizer, b: Tokenizer) -> PartCheck:
    rendered = _check_prompts(a, b)
    return rendered if rendered.status == "failed" else _check_other_templates(a, b) or rendered


def _check_other_templates(a: Tokenizer, b: Tokenizer) -> PartCheck | None:
    """Those that only a caller picks by name, such as `rag`. What they read is not known, so they go by their text."""
    ours, theirs = named_templates(a.source), named_templates(b.source)
    names = sorted((ours.keys() | theirs.keys()) - {"default", "tool_use"})
    examples = []
    for name in names:
        one, other = ours.get(name), theirs.get(name)
        if one != other:
            shown = [quoted(each, 120) if each else "no template" for each in (one, other)]
            texts = around_difference(one, other) if one and other else shown
            examples.append(PartExample(f"The template {quoted(name)}", texts[0], texts[1]))
    if not examples:
        return None
    summary = f"A difference in the text of {len(examples):,} of {counted(len(names), 'named template')}."
    return PartCheck.of(_PART, summary, len(names), len(examples), examples)


def _check_prompts(a: Tokenizer, b: Tokenizer) -> PartCheck:
    ours, theirs = own_format(a), own_format(b)
    if not (ours and theirs):
        if not (ours or theirs):
            return PartCheck(_PART, "passed", "Neither has one.")
        found = [_prompt(each, _CONVERSATIONS["A question"], True) if each else None for each in (ours, theirs)]
        shown = ["no template" if each is None else _shown(each) for each in found]
        summary = f"Only {(a if ours else b).name} has one."
        return PartCheck.of(_PART, summary, 1, 1, [PartExample("A question", shown[0], shown[1])])
    tried, findings = 0, {}
    for name, conversation in _conversations(a, b):
        for asks_reply in (False, True):
            one, other = (_prompt(each, conversation, asks_reply) for each in (ours, theirs))
            if stopped := next((each for each in (one, other) if isinstance(each, sandbox.TemplateStoppedError)), None):
                if type(one) is type(other):
                    return PartCheck(_PART, "not checked", str(stopped))
                return PartCheck.of(_PART, str(stopped), tried + 1, 1, [PartExample(name, _shown(one), _shown(other))])
            if isinstance(one, InputError) and isinstance(other, InputError):
                continue
            tried += 1
            subject = f"{name}, with the prompt for a reply" if asks_reply else name
            if finding := _compared(subject, a, one, b, other):
                findings[subject] = finding
    if not tried:
        return PartCheck(_PART, "not checked", "Neither template rendered any of the conversations.")
    prompts = f"{counted(tried, 'prompt')}, with system messages and tools among them"
    summary = f"A difference in {len(findings):,} of {prompts}." if findings else f"The same text for {prompts}."
    return PartCheck.of(_PART, summary, tried, len(findings), findings.values())


def _conversations(a: Tokenizer, b: Tokenizer) -> Iterator[tuple[str, Conversation]]:
    """The fixed ones, and some for the switches and words that these templates look for."""
    yield from _CONVERSATIONS.items()
    templates = {own_template(each, with_tools=tools) or "" for each in (a, b) for tools in (False, True)} - {""}
    words = sorted({found[1] or found[3] for each in templates for found in _TESTED_WORD.findall(each)})
    for word in words[:_MOST_WORDS]:
        texts = [_says(role, f"{word} a {word}") for role in ("system", "user", "assistant")]
        yield f"Messages that say {quoted(word)}", Conversation(texts)
        yield f"The role {quoted(word)}", Conversation([_USER, _says(word, "Cold.")])
    names: set[str] = set()
    for template in templates:
        with suppress(InputError):  # it cannot be parsed, which rendering has shown
            names |= sandbox.variables_read(template)
    for name in sorted(name for name in names if _is_argument(name))[:_MOST_WORDS]:
        for value in (True, False, "low"):
            for base in ("A question", "Tools and a system message"):
                yield f"{base}, {name}={value}", replace(_CONVERSATIONS[base], template_args={name: value})


def _is_argument(name: str) -> bool:
    try:
        check_name(name, "")
    except InputError:
        return False
    return not name.endswith("_token")  # one template may spell out what the other reads from its config


def _prompt(chat_format: ChatFormat, conversation: Conversation, asks_reply: bool) -> Prompt | InputError:
    try:
        return chat_format.prompt(conversation, generation_prompt=asks_reply)
    except InputError as error:
        return error


def _shown(prompt: Prompt | InputError) -> str:
    return f"refuses it: {as_typed(str(prompt), 120)}" if isinstance(prompt, InputError) else quoted(prompt.text)


def _compared(
    subject: str, a: Tokenizer, one: Prompt | InputError, b: Tokenizer, other: Prompt | InputError
) -> PartExample | None:
    if isinstance(one, InputError) or isinstance(other, InputError):
        return PartExample(subject, _shown(one), _shown(other))
    if one.text != other.text:
        return PartExample(subject, *around_difference(one.text, other.text), one.text, parse_special=True)
    if (one.ids is None) == (other.ids is None):
        return None
    # Mistral's format encodes each message by itself, which a template's one text may not match.
    ours, theirs = (p.ids or encoder_of(each, parse_special=True)(p.text) for each, p in ((a, one), (b, other)))
    found = ids_finding(one.text, a, ours, b, theirs, parse_special=True)
    return None if ours == theirs else replace(found, subject=subject)
