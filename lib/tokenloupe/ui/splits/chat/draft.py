"""The conversation under edit. It outlives its widgets, which Streamlit forgets when they are off the page."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count

import msgspec
import streamlit as st

from tokenloupe.conversations.conversation import Conversation, parse_json
from tokenloupe.conversations.examples import TrainingExample
from tokenloupe.conversations.template_args import parse_template_args, spell_template_args
from tokenloupe.core.errors import InputError
from tokenloupe.ui.parts import saved
from tokenloupe.ui.parts.page_wording import without_advice
from tokenloupe.ui.splits.chat.data_set import DataSet, example_or_data_set
from tokenloupe.ui.splits.chat.entries import DraftCall, DraftMessage, entries_of, pretty, record_of
from tokenloupe.workspace.paths import SAMPLE_FOLDER

_MOST_UNDONE = 20


@dataclass
class Removal:
    """Messages that were taken out, and what it takes to put them back without losing later edits."""

    what: str
    place: int
    entries: list[DraftMessage]
    stand_ins: list[DraftMessage] = field(default_factory=list)  # copies of what took their place
    boxes: dict[str, str] = field(default_factory=dict)  # the text of those that were replaced too, by name
    data_set: DataSet | None = None  # as it was when they were one of its records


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
    data_set: DataSet | None = None  # the records of the last upload, if it had several
    undone: int = 0  # in the key of the record's number, which an undo changes
    _loaded_args: str = ""  # the template arguments that came with the last record

    def load(self, name: str, data: bytes) -> None:
        """A file that cannot be read leaves the conversation as it is."""
        self.revision += 1
        try:
            found = example_or_data_set(name, data)
            if isinstance(found, TrainingExample):
                self._take(found)
        except InputError as error:
            self.problem = without_advice(str(error))
            return
        if isinstance(found, DataSet):
            self.go_to(found, 1)
        else:
            self.data_set = None

    def go_to(self, data_set: DataSet, number: int) -> None:
        """Shows that record, counting from 1."""
        self.revision += 1
        data_set = replace(data_set, number=number, problem="")
        try:
            self._take(data_set.example())
        except InputError as error:
            data_set.problem = without_advice(str(error))
        self.data_set = data_set

    def _take(self, example: TrainingExample) -> None:
        loaded = example.conversation
        template_args = "\n".join(spell_template_args(loaded.template_args))
        replaced = {"tools": self.tools}
        self.tools = pretty(loaded.tools) if loaded.tools else ""
        if template_args or (self.template_args and self.template_args == self._loaded_args):  # not the user's own
            replaced["template_args"], self.template_args = self.template_args, template_args
        self._replace(entries_of(example), "Replaced the conversation", **replaced)
        self.guesses, self._loaded_args = loaded.guesses, template_args

    def load_example(self) -> None:
        self.load("chat.json", (SAMPLE_FOLDER / "chat.json").read_bytes())

    def clear(self) -> None:
        """Leaves one empty message. The tools and the template stay."""
        self._replace([DraftMessage("user")], "Cleared the conversation")
        self.data_set = None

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
        if last.stand_ins:
            self.data_set, self.undone = last.data_set, self.undone + 1
        for name, text in last.boxes.items():
            self.fill(name, text)

    def add_tool_call(self) -> None:
        """Adds an assistant's call and the tool's result, filled in as an example."""
        used = {call.id for entry in self.entries for call in entry.calls} | {entry.answers for entry in self.entries}
        # Mistral's templates accept only ids of nine letters and digits.
        free = next(name for number in count(1) if (name := f"call{number:05}") not in used)
        call = DraftCall(free, "convert", '{"ingredient": "flour", "cups": 2}')
        self.add(DraftMessage("assistant", calls=[call]))
        self.add(DraftMessage("tool", '{"grams": 250}', answers=free))

    def add(self, entry: DraftMessage) -> None:
        """At the end, which in a pair is the end of the rejected side."""
        entry.part = "rejected" if self.entries[-1].part == "rejected" else ""
        self.entries.append(entry)

    def _replace(self, entries: list[DraftMessage], what: str, **boxes: str) -> None:
        if self.entries:
            self._remember(Removal(what, 0, self.entries, deepcopy(entries), boxes, self.data_set))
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

    def record(self) -> dict[str, object]:
        """As a data set would hold it: with `messages`, a prompt and a completion, or as a pair."""
        return record_of(self.conversation(), [entry.part for entry in self.entries])


class _SavedMessage(msgspec.Struct, omit_defaults=True):
    role: str
    text: str = ""
    is_json: bool = False
    calls: list[tuple[str, str, str]] = []  # each one's id, name and arguments
    answers: str = ""
    part: str = ""
    weight: int | None = None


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
        messages.append(_SavedMessage(each.role, each.text, each.is_json, calls, each.answers, each.part, each.weight))
    return _SavedChat(messages, draft.tools, draft.template, draft.template_args)


def _restored(chat: _SavedChat) -> ChatDraft:
    entries = []
    for each in chat.messages:
        calls = [DraftCall(*call) for call in each.calls]
        entries.append(
            DraftMessage(
                each.role,
                each.text,
                each.is_json,
                calls=calls,
                answers=each.answers,
                part=each.part,
                weight=each.weight,
            )
        )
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
