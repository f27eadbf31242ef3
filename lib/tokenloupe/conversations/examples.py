"""One fine-tuning example, from a record of any shape. `documents/example_shapes.py` says which field is which."""

from dataclasses import dataclass, replace
from typing import Any

from tokenloupe.conversations.conversation import Conversation, Message, texts_of
from tokenloupe.conversations.pairs import shared_messages, split_texts
from tokenloupe.conversations.turns import decoded, is_filled, spells_turns, standard_tools, standard_turns
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.documents.document import Document
from tokenloupe.documents.example_shapes import EXAMPLE, PLACE, Parts, are_turns, is_one_example, listed, parts_of

_DECODED = "A string that spells out messages was read as those messages."


@dataclass(frozen=True)
class TrainingExample:
    """A conversation to train on, or a preference pair."""

    conversation: Conversation  # the whole of it; for a pair, prompt + chosen
    prompt_messages: int = 0  # leading messages that the record gave as its prompt, which are not trained on
    rejected: Conversation | None = None  # for a pair, prompt + rejected

    @property
    def conversations(self) -> tuple[Conversation, ...]:
        """One, or the two of a pair."""
        return (self.conversation,) if self.rejected is None else (self.conversation, self.rejected)


def example_in(document: Document) -> TrainingExample:
    """Of a document that was read with `chat`. An error says what is malformed, and the caller adds where."""
    if EXAMPLE not in document.fields:
        raise InputError("It is plain text, and --chat needs records of conversations.")
    parts = document.fields[EXAMPLE]
    try:
        return _ExampleReader(parts).example()
    except InputError as error:
        raise InputError(f"{parts.get(PLACE, '')}{error}") from None


def as_example(value: Any, name: str) -> TrainingExample:
    """From one parsed record of any shape, a list of messages, or a list that holds one of those."""
    if isinstance(value, list) and value and not are_turns(value) and is_one_example(value[0]):
        if len(value) > 1:
            raise InputError(f"{name} holds {len(value):,} conversations. Give one, or use `tokenloupe count`.")
        value = value[0]
    parts, shape = parts_of(value)
    reader = _ExampleReader(parts)
    if unread := [field for field in shape.unread if field != "id"]:
        reader.guesses.append(f"These fields are no part of the conversation, and were left out: {listed(unread)}.")
    return reader.example()


class _ExampleReader:
    """Reads one record's parts, and gathers what the user should be told."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._tools = standard_tools(parts["functions"]) if "functions" in parts else parts.get("tools")
        self.guesses: list[str] = []

    def example(self) -> TrainingExample:
        parts = self._parts
        if "label" in parts and (label := str(parts["label"]).lower()) != "true":
            if label == "false":
                raise InputError("Its label is false, which marks a reply to avoid, and not one to train on.")
            self.guesses.append("A label that is neither true nor false was left out, and its reply was kept.")
        if "chosen" in parts:
            prompt, *replies = self._pair()
        elif "messages" in parts:
            prompt, replies = [], [self._whole()]
        else:
            prompt, replies = self._prompt(), [self._reply("reply")]
            if len(replies[0]) > len(prompt) and replies[0][: len(prompt)] == prompt:
                raise InputError("Its completion repeats its prompt. Give only the reply, or use --text-field.")
        system = self._system((prompt or replies[0])[0])
        whole, *rejected = [self._conversation(system + prompt + reply) for reply in replies]
        return TrainingExample(whole, len(system + prompt) if prompt else 0, *rejected)

    def _conversation(self, messages: list[Message]) -> Conversation:
        tools = decoded(self._tools, "The field of tools") if is_filled(self._tools) else None
        read = Conversation.of(messages, tools, self._parts.get("chat_template_kwargs"))
        return replace(read, guesses=(*read.guesses, *dict.fromkeys(self.guesses))) if self.guesses else read

    def _whole(self) -> list[Message]:
        messages = self._messages()
        if (reply := self._parts.get("reply")) is not None and not _is_among(reply, messages):
            raise InputError(
                "It has messages, and beside them a reply that is not among them. Add it to the messages, or name "
                "their field with --text-field to read them alone."
            )
        return messages

    def _messages(self) -> list[Message]:
        name = "The conversation"
        return standard_turns(decoded(self._parts["messages"], name), name, self.guesses)

    def _value(self, part: str, name: str) -> str | list[Message]:
        """A text, or messages."""
        value = self._parts[part]
        if isinstance(value, str):
            if not spells_turns(value):
                return value
            value = decoded(value, name)
            self.guesses.append(_DECODED)
        if isinstance(value, dict) and "messages" in value:  # the `input` of OpenAI's pairs
            self._tools = value.get("tools") or self._tools
            value = value["messages"]
        if not isinstance(value, list | dict):
            raise InputError(f"{name} is {quoted(str(value), 40)}, which is neither a string nor messages.")
        return standard_turns([value] if isinstance(value, dict) else value, name, self.guesses)

    def _reply(self, part: str) -> list[Message]:
        return _said("assistant", self._value(part, "The reply" if part == "reply" else f"The {part} reply"))

    def _prompt(self) -> list[Message]:
        """Empty if the record has none."""
        parts = self._parts
        if "instruction" in parts and "input" in parts:
            texts = parts["instruction"], parts["input"]
            if not all(isinstance(text, str) for text in texts):
                raise InputError("Its instruction and its input must both be strings.")
            asked = _said("user", "\n".join(texts))
        elif part := next((each for each in ("instruction", "prompt", "question", "input") if each in parts), None):
            asked = _said("user", self._value(part, f"The {part}"))
        else:
            asked = []
        if "instruction" in parts and "prompt" in parts:
            self.guesses.append("The prompt was made from `instruction` and `input`, and `prompt` was left out.")
        return self._history() + asked if "history" in parts else asked

    def _history(self) -> list[Message]:
        history = decoded(self._parts["history"], "The history")
        if are_turns(history):
            return standard_turns(history, "The history", self.guesses)
        if not isinstance(history, list) or not all(map(_is_exchange, history)):
            raise InputError('The history must be a list of exchanges, such as [["Hi", "Hello"]].')
        return [turn for asked, answer in history for turn in _said("user", asked) + _said("assistant", answer)]

    def _system(self, first: Message) -> list[Message]:
        """The message to put first, if any."""
        if (text := self._parts.get("system")) is None:
            return []
        if not isinstance(text, str | list):
            raise InputError(f"The field `system` is {quoted(str(text), 40)}, which is not a string.")
        if first["role"] != "system":
            return [{"role": "system", "content": text}]
        if first.get("content") != text:
            raise InputError("It has a field `system`, and also a system message that differs. Keep only one.")
        return []

    def _pair(self) -> tuple[list[Message], list[Message], list[Message]]:
        """The prompt, and what follows it on each side."""
        parts, prompt = self._parts, self._prompt()
        chosen, rejected = (self._value(side, f"The {side} reply") for side in ("chosen", "rejected"))
        if not prompt and "messages" not in parts and isinstance(chosen, str) and isinstance(rejected, str):
            return split_texts(chosen, rejected)
        chosen, rejected = _said("assistant", chosen), _said("assistant", rejected)
        given = self._messages() if "messages" in parts else []
        if chosen[0]["role"] != "assistant" or rejected[0]["role"] != "assistant":  # whole conversations
            if len(prompt) > 1 and chosen[0] != prompt[0] and chosen[0]["role"] == rejected[0]["role"] == "tool":
                return prompt, chosen, rejected
            shared = shared_messages(chosen, rejected)
            start, chosen, rejected = chosen[:shared], chosen[shared:], rejected[shared:]
            return self._shared_prompt(start, prompt, given, start + chosen), chosen, rejected
        if given:
            if prompt and not all(_is_among(each.get("content"), given) for each in prompt):
                raise InputError("It has a prompt, and also messages that do not hold it. Keep only one.")
            prompt = given[: -len(chosen)] if given[-len(chosen) :] == chosen else given
        if not prompt:
            raise InputError("The pair has no prompt, neither in a field nor at the start of its two sides.")
        return prompt, chosen, rejected

    def _shared_prompt(
        self, start: list[Message], prompt: list[Message], given: list[Message], chosen: list[Message]
    ) -> list[Message]:
        """UltraFeedback repeats the prompt as a string, and the chosen side as `messages`."""
        if given and given != chosen[: len(given)]:
            self.guesses.append("The messages beside a pair differ from its chosen side, and were left out.")
        if all(_is_among(each.get("content") or "", start) for each in prompt):
            return start
        if prompt[-1]["role"] != "user" and start[0]["role"] != "system":  # the two sides go on from it
            return prompt + start
        raise InputError("Its prompt differs from the messages that `chosen` and `rejected` start with. Keep only one.")


def _said(role: str, value: str | list[Message]) -> list[Message]:
    return [{"role": role, "content": value}] if isinstance(value, str) else value


def _is_exchange(value: Any) -> bool:
    return isinstance(value, list) and len(value) == 2 and all(isinstance(text, str) for text in value)


def _is_among(content: Any, messages: list[Message]) -> bool:
    if any((message.get("content") or "") == content for message in messages):
        return True
    return isinstance(content, str) and any("".join(texts_of(each)).strip() == content.strip() for each in messages)
