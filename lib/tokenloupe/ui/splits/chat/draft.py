"""The conversation under edit. It outlives its widgets, which Streamlit forgets when they are off the page."""

import json
import secrets
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count

import msgspec
import streamlit as st

from tokenloupe.conversations.conversation import Conversation, Message, parse_conversation, parse_json
from tokenloupe.conversations.template_args import parse_template_args, spell_template_args
from tokenloupe.core.errors import InputError
from tokenloupe.documents.encoding import decode_text
from tokenloupe.ui.parts import saved
from tokenloupe.ui.parts.page_wording import without_advice
from tokenloupe.workspace.paths import SAMPLE_FOLDER

MOST_BYTES = 2_000_000
_MOST_UNDONE = 20


@dataclass
class DraftCall:
    """An assistant's call of a tool. `arguments` is JSON as typed."""

    id: str
    name: str = ""
    arguments: str = "{}"

    def call(self, number: int) -> dict[str, object]:
        """As transformers and its templates take it. `number` is that of its message."""
        if not self.name.strip():
            raise InputError(f"The tool call in message {number} needs the name of a tool.")
        arguments = parse_json(self.arguments, f"The tool call in message {number}")
        if not isinstance(arguments, dict):
            raise InputError(f'The arguments in message {number} must be a JSON object, such as {{"cups": 2}}.')
        return {"id": self.id, "type": "function", "function": {"name": self.name, "arguments": arguments}}


@dataclass
class DraftMessage:
    """One message. If the form has no fields for what it holds, `text` is the JSON of all but its role."""

    role: str
    text: str = ""
    is_json: bool = False
    key: str = field(default_factory=secrets.token_hex)
    calls: list[DraftCall] = field(default_factory=list)
    answers: str = ""  # the id of the call whose result this is

    @classmethod
    def of(cls, message: Message) -> "DraftMessage":
        """A message, in its form for editing."""
        rest = {name: value for name, value in message.items() if name != "role"}
        # Templates print what they are given, so the fields are used only if they give the message back exactly.
        with suppress(LookupError, TypeError, AttributeError, InputError):
            calls = [
                DraftCall(call["id"], call["function"]["name"], _compact(call["function"]["arguments"]))
                for call in rest.get("tool_calls", [])
            ]
            entry = cls(message["role"], rest["content"], calls=calls, answers=rest.get("tool_call_id", ""))
            texts = [entry.text, entry.answers, *(call.id for call in calls)]
            same = _compact(entry.message(0)) == _compact({"role": entry.role} | rest)
            if same and all(isinstance(text, str) for text in texts):
                return entry
        return cls(message["role"], _pretty(rest), is_json=True)

    def message(self, number: int) -> Message:
        """The message again. `number` names it in an error."""
        rest = parse_json(self.text, f"Message {number}") if self.is_json else {"content": self.text}
        if not isinstance(rest, dict):
            raise InputError(f'Message {number} must be a JSON object, such as {{"content": "Hi"}}.')
        if self.calls:
            rest["tool_calls"] = [call.call(number) for call in self.calls]
        if self.answers:
            rest["tool_call_id"] = self.answers
        return {"role": self.role} | rest


@dataclass
class Removal:
    """Messages that were taken out, and what it takes to put them back without losing later edits."""

    what: str
    place: int
    entries: list[DraftMessage]
    stand_ins: list[DraftMessage] = field(default_factory=list)  # copies of what took their place
    boxes: dict[str, str] = field(default_factory=dict)  # the text of those that were replaced too, by name


@dataclass
class ChatDraft:
    """The messages, tools and template as they are typed, valid or not."""

    entries: list[DraftMessage] = field(default_factory=list)
    tools: str = ""
    template: str = ""
    template_args: str = ""
    first_shown: int = 0
    problem: str = ""  # with the last upload
    guesses: tuple[str, ...] = ()  # made in reading it
    revision: int = 0  # in widgets' keys, so that they take over a replaced value
    removals: list[Removal] = field(default_factory=list)  # the latest last

    def load(self, name: str, data: bytes) -> None:
        """A file that cannot be read leaves the conversation as it is."""
        self.revision += 1
        try:
            if len(data) > MOST_BYTES:
                raise InputError(f"{name} is over {MOST_BYTES / 1e6:g} MB. Upload a shorter conversation.")
            loaded = parse_conversation(decode_text(data, name).text, name)
            template_args = spell_template_args(loaded.template_args)
        except InputError as error:
            self.problem = without_advice(str(error))
            return
        replaced = {"tools": self.tools}
        self.tools = _pretty(loaded.tools) if loaded.tools else ""
        if template_args:
            replaced["template_args"], self.template_args = self.template_args, "\n".join(template_args)
        self._replace(list(map(DraftMessage.of, loaded.messages)), "Replaced the conversation", **replaced)
        self.guesses = loaded.guesses

    def load_example(self) -> None:
        self.load("chat.json", (SAMPLE_FOLDER / "chat.json").read_bytes())

    def clear(self) -> None:
        """Leaves one empty message. The tools and the template stay."""
        self._replace([DraftMessage("user")], "Cleared the conversation")

    def remove(self, key: str) -> None:
        """Takes out one message, unless it is the only one."""
        keys = [entry.key for entry in self.entries]
        if key in keys and len(keys) > 1:
            place = keys.index(key)
            self._remember(Removal(f"Removed message {place + 1}", place, [self.entries.pop(place)]))

    def undo(self) -> None:
        """Puts back the last removal. What was written since then stays."""
        if not self.removals:
            return
        last = self.removals.pop()
        self.entries = [entry for entry in self.entries if entry not in last.stand_ins]
        self.entries[last.place : last.place] = last.entries
        for name, text in last.boxes.items():
            self.fill(name, text)

    def add_tool_call(self) -> None:
        """Adds an assistant's call and the tool's result, filled in as an example."""
        used = {call.id for entry in self.entries for call in entry.calls} | {entry.answers for entry in self.entries}
        # Mistral's templates accept only ids of nine letters and digits.
        free = next(name for number in count(1) if (name := f"call{number:05}") not in used)
        call = DraftCall(free, "convert", '{"ingredient": "flour", "cups": 2}')
        self.entries += [DraftMessage("assistant", calls=[call]), DraftMessage("tool", '{"grams": 250}', answers=free)]

    def _replace(self, entries: list[DraftMessage], what: str, **boxes: str) -> None:
        if self.entries:
            self._remember(Removal(what, 0, self.entries, deepcopy(entries), boxes))
        self.entries, self.first_shown = entries, 0

    def _remember(self, removal: Removal) -> None:
        self.removals = [*self.removals, removal][-_MOST_UNDONE:]

    def fill(self, name: str, text: str) -> None:
        """Sets `tools`, `template` or `template_args`, and makes its box take the new text."""
        setattr(self, name, text)
        self.revision += 1

    def conversation(self) -> Conversation:
        """The draft, parsed. Bad JSON in it is an InputError."""
        tools = parse_json(self.tools, "Tool definitions") if self.tools.strip() else None
        template_args = parse_template_args(filter(None, map(str.strip, self.template_args.split("\n"))))
        typed = Conversation.of([entry.message(number) for number, entry in enumerate(self.entries, 1)], tools)
        return replace(typed, template_args=template_args)


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1)


class _SavedMessage(msgspec.Struct, omit_defaults=True):
    role: str
    text: str = ""
    is_json: bool = False
    calls: list[tuple[str, str, str]] = []  # each one's id, name and arguments
    answers: str = ""


class _SavedChat(msgspec.Struct, omit_defaults=True):
    """A stored format: a new field needs a default."""

    messages: list[_SavedMessage]
    tools: str = ""
    template: str = ""
    template_args: str = ""


def _stored(draft: ChatDraft) -> _SavedChat:
    messages = []
    for each in draft.entries:
        calls = [(call.id, call.name, call.arguments) for call in each.calls]
        messages.append(_SavedMessage(each.role, each.text, each.is_json, calls, each.answers))
    return _SavedChat(messages, draft.tools, draft.template, draft.template_args)


def _restored(chat: _SavedChat) -> ChatDraft:
    entries = []
    for each in chat.messages:
        calls = [DraftCall(*call) for call in each.calls]
        entries.append(DraftMessage(each.role, each.text, each.is_json, calls=calls, answers=each.answers))
    return ChatDraft(entries or [DraftMessage("user")], chat.tools, chat.template, chat.template_args)


def _example() -> ChatDraft:
    draft = ChatDraft()
    draft.load_example()
    return draft


def current() -> ChatDraft:
    """This tab's draft, which starts as the example."""
    saved.entry("chat_draft", _SavedChat, _example, restore=_restored, store=_stored)
    draft: ChatDraft = st.session_state.chat_draft
    return draft
