"""Messages in their form for editing, from an example and back to a record."""

import json
import secrets
from contextlib import suppress
from dataclasses import dataclass, field, replace

from tokenloupe.conversations.conversation import Conversation, Message, parse_json
from tokenloupe.conversations.examples import TrainingExample
from tokenloupe.core.errors import InputError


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
    part: str = ""  # of a record that has parts: prompt, chosen or rejected
    weight: int | None = None  # 0 keeps a reply from being trained on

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
            entry.weight = rest["weight"] if rest.get("weight") in (0, 1) and type(rest["weight"]) is int else None
            texts = [entry.text, entry.answers, *(call.id for call in calls)]
            same = _compact(entry.message(0)) == _compact({"role": entry.role} | rest)
            if same and all(isinstance(text, str) for text in texts):
                return entry
        return cls(message["role"], pretty(rest), is_json=True)

    def message(self, number: int) -> Message:
        """The message again. `number` names it in an error."""
        rest = parse_json(self.text, f"Message {number}") if self.is_json else {"content": self.text}
        if not isinstance(rest, dict):
            raise InputError(f'Message {number} must be a JSON object, such as {{"content": "Hi"}}.')
        if self.calls:
            rest["tool_calls"] = [call.call(number) for call in self.calls]
        if self.answers:
            rest["tool_call_id"] = self.answers
        if self.weight is not None:
            rest["weight"] = self.weight
        return {"role": self.role} | rest


def entries_of(example: TrainingExample) -> list[DraftMessage]:
    """Of a pair: the prompt, the chosen side and the rejected one."""
    messages, start = example.conversation.messages, example.prompt_messages
    parts = {"prompt": messages[:start], "chosen" if example.rejected else "": messages[start:]}
    parts["rejected"] = example.rejected.messages[start:] if example.rejected else []
    return [replace(DraftMessage.of(message), part=part) for part, some in parts.items() for message in some]


def record_of(typed: Conversation, parts: list[str]) -> dict[str, object]:
    """`parts` has the part of each message. With a side removed, a pair is an ordinary example."""

    def of(*wanted: str) -> list[Message]:
        return [message for message, part in zip(typed.messages, parts, strict=True) if part in wanted]

    record = typed.to_json()
    prompt, reply, rejected = of("prompt"), of("", "chosen"), of("rejected")
    beside = {name: value for name, value in record.items() if name != "messages"}
    if reply and rejected:
        return {"prompt": prompt, "chosen": reply, "rejected": rejected} | beside
    return {"prompt": prompt, "completion": reply or rejected} | beside if prompt and (reply or rejected) else record


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def pretty(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=1)
