"""The conversation under edit. It outlives its widgets, which Streamlit forgets when they are off the page."""

import json
import secrets
from dataclasses import dataclass, field

import msgspec
import streamlit as st

from tokenloupe.conversations.conversation import Conversation, Message, parse_conversation, parse_json
from tokenloupe.core.errors import InputError
from tokenloupe.documents.encoding import decode_text
from tokenloupe.ui.parts import saved
from tokenloupe.workspace.paths import SAMPLE_FOLDER

MOST_BYTES = 2_000_000


@dataclass
class DraftMessage:
    """One message. If it is more than a role and a text, `text` is the JSON of all but its role."""

    role: str
    text: str = ""
    is_json: bool = False
    key: str = field(default_factory=secrets.token_hex)

    @classmethod
    def of(cls, message: Message) -> "DraftMessage":
        """A message, in its form for editing."""
        rest = {name: value for name, value in message.items() if name != "role"}
        if list(rest) == ["content"] and isinstance(rest["content"], str):
            return cls(message["role"], rest["content"])
        return cls(message["role"], _pretty(rest), is_json=True)

    def message(self, number: int) -> Message:
        """The message again. `number` names it in an error."""
        rest = parse_json(self.text, f"Message {number}") if self.is_json else {"content": self.text}
        if not isinstance(rest, dict):
            raise InputError(f'Message {number} must be a JSON object, such as {{"content": "Hi"}}.')
        return {"role": self.role} | rest


@dataclass
class ChatDraft:
    """The messages, tools and template as they are typed, valid or not."""

    entries: list[DraftMessage] = field(default_factory=list)
    tools: str = ""
    template: str = ""
    first_shown: int = 0
    problem: str = ""  # with the last upload
    revision: int = 0  # in widgets' keys, so that they take over a replaced value

    def load(self, name: str, data: bytes) -> None:
        """A file that cannot be read leaves the conversation as it is."""
        self.revision += 1
        try:
            if len(data) > MOST_BYTES:
                raise InputError(f"{name} is over {MOST_BYTES / 1e6:g} MB. `tokenloupe chat` takes larger files.")
            loaded = parse_conversation(decode_text(data, name).text, name)
        except InputError as error:
            self.problem = str(error)
            return
        self.entries, self.first_shown = list(map(DraftMessage.of, loaded.messages)), 0
        self.tools = _pretty(loaded.tools) if loaded.tools else ""

    def load_example(self) -> None:
        self.load("chat.json", (SAMPLE_FOLDER / "chat.json").read_bytes())

    def fill(self, name: str, text: str) -> None:
        """Sets `tools` or `template`, and makes its box take the new text."""
        setattr(self, name, text)
        self.revision += 1

    def conversation(self) -> Conversation:
        """The draft, parsed. Bad JSON in it is an InputError."""
        tools = parse_json(self.tools, "Tool definitions") if self.tools.strip() else None
        return Conversation([entry.message(number) for number, entry in enumerate(self.entries, 1)], tools)


def _pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1)


class _SavedChat(msgspec.Struct, omit_defaults=True):
    """A stored format: a new field needs a default."""

    messages: list[tuple[str, str, bool]]  # the role, the text, and whether that is JSON
    tools: str = ""
    template: str = ""


def _stored(draft: ChatDraft) -> _SavedChat:
    return _SavedChat([(each.role, each.text, each.is_json) for each in draft.entries], draft.tools, draft.template)


def _restored(chat: _SavedChat) -> ChatDraft:
    return ChatDraft([DraftMessage(*message) for message in chat.messages], chat.tools, chat.template)


def _example() -> ChatDraft:
    draft = ChatDraft()
    draft.load_example()
    return draft


def current() -> ChatDraft:
    """This session's draft, which starts as the example."""
    saved.entry("chat_draft", _SavedChat, _example, restore=_restored, store=_stored)
    draft: ChatDraft = st.session_state.chat_draft
    return draft
