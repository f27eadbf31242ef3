"""A conversation as one model's tokens."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tokenloupe.conversations.attribution import Turn, found_by_marks, found_by_search, tokens_by_role, tokens_of_tools
from tokenloupe.conversations.conversation import Conversation, Message, texts_of
from tokenloupe.conversations.estimate import ESTIMATE, can_estimate, estimate_tokens
from tokenloupe.conversations.loaders import LoaderDifferences
from tokenloupe.conversations.prompts import Prompt, TemplateFormat, has_format, own_format
from tokenloupe.conversations.template_args import TemplateArgs
from tokenloupe.core.errors import InputError
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.core.wording import quoted
from tokenloupe.engines.losses import LossFinder


@dataclass(frozen=True)
class ChatCost:
    """A conversation's tokens for one model, divided among roles, tools and the template."""

    split: Split  # of the rendered prompt; for an estimate, of the messages' texts alone
    turns: list[Turn]
    tokens: int
    by_role: dict[str, int]  # tokens that hold some of a message's own text
    tool_tokens: int  # what the tool definitions add, and the names and arguments of calls
    is_estimate: bool
    warnings: list[str]

    @property
    def template_tokens(self) -> int:
        return self.tokens - sum(self.by_role.values()) - self.tool_tokens

    @property
    def shares(self) -> list[tuple[str, int]]:
        """The parts of the total that are not zero."""
        parts = [*self.by_role.items(), ("tools", self.tool_tokens), ("template", self.template_tokens)]
        return [(name, count) for name, count in parts if count]

    @property
    def summary(self) -> str:
        shares = ", ".join(f"{name} {count:,}" for name, count in self.shares)
        return f"{self.split.tokenizer.name}: {'about ' if self.is_estimate else ''}{self.tokens:,} tokens ({shares})"

    @property
    def remarks(self) -> list[str]:
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return [ESTIMATE, *warnings] if self.is_estimate else warnings

    def to_json(self) -> dict[str, Any]:
        exact = {
            "text": self.split.text,
            "ids": self.split.ids.tolist(),
            "turns": [turn._asdict() for turn in self.turns],
        }
        return {
            "tokenizer": self.split.tokenizer.name,
            "tokens": self.tokens,
            "estimate": self.is_estimate,
            "by_role": self.by_role,
            "tool_tokens": self.tool_tokens,
            "template_tokens": self.template_tokens,
            "warnings": self.warnings,
        } | (dict.fromkeys(exact) if self.is_estimate else exact)


def can_chat(tokenizer: Tokenizer) -> bool:
    """Whether it has a format of its own, or an estimate."""
    return has_format(tokenizer) or can_estimate(tokenizer)


class Chat:
    """One tokenizer with its chat format, or with the template given. A conversation's own `template_args` win."""

    def __init__(
        self, tokenizer: Tokenizer, template: str | None = None, template_args: TemplateArgs | None = None
    ) -> None:
        if template is not None and not template.strip():
            raise InputError("The chat template is empty.")
        if not (template or can_chat(tokenizer)):
            raise InputError(
                f"{tokenizer.name} has no chat template. Choose a chat model, such as smollm2, or give one."
            )
        self.tokenizer, self._template_args = tokenizer, dict(template_args or {})
        self.format = TemplateFormat(tokenizer, template, template) if template else own_format(tokenizer)
        self._loaders = LoaderDifferences(tokenizer)
        self.is_estimate = self.format is None
        self.finder = LossFinder(tokenizer, parse_special=True)

    def prompt(self, conversation: Conversation, generation_prompt: bool | None = None) -> Prompt:
        """By default, the prompt for a reply is added unless the assistant spoke last."""
        if self.format is None:
            raise InputError(f"The chat format of {self.tokenizer.name} is not published. --template gives one.")
        wanted = conversation.awaits_reply if generation_prompt is None else generation_prompt
        try:
            return self.format.prompt(self.with_arguments(conversation), generation_prompt=wanted)
        except InputError as error:
            raise InputError(f"{self.tokenizer.name}: {error}") from None

    def with_arguments(self, conversation: Conversation) -> Conversation:
        """With the template's arguments under its own."""
        if not self._template_args:
            return conversation
        return replace(conversation, template_args={**self._template_args, **conversation.template_args})

    def count(
        self,
        conversation: Conversation,
        generation_prompt: bool | None = None,
        *,
        add_special: bool = False,
        warn: Callable[[list[str]], None] | None = None,
        on_loss: Callable[[str], None] | None = None,
    ) -> int:
        """The total alone. `warn` gets those warnings of `cost` that take no further rendering.

        `on_loss` gets the prompt, if the tokenizer loses some of it.
        """
        tokenizer = self.tokenizer
        if self.is_estimate:
            wanted = conversation.awaits_reply if generation_prompt is None else generation_prompt
            prompt, tokens = Prompt(""), estimate_tokens(tokenizer, conversation, generation_prompt=wanted)
        else:
            prompt = self.prompt(conversation, generation_prompt)
            # The batch call moves to the fast engine once it has seen enough text.
            ids = tokenizer.encode_batch([prompt.text], parse_special=True)[0] if prompt.ids is None else prompt.ids
            if on_loss and prompt.ids is None and self.finder.loses(prompt.text, self.finder.has_unknown(ids)):
                on_loss(prompt.text)
            tokens = len(ids)
            if add_special:
                tokens += len(tokenizer.added_before + tokenizer.added_after)
        if warn:
            warn(self.doubts(conversation, prompt))
        return tokens

    def cost(
        self, conversation: Conversation, generation_prompt: bool | None = None, *, add_special: bool = False
    ) -> ChatCost:
        """The prompt's tokens, and whose they are. `add_special` shows what encoding the prompt again does."""
        own = [(message["role"], text) for message in conversation.messages for text in texts_of(message)]
        if self.is_estimate:
            text = "\n\n".join(text for _, text in own)
            split, turns = self.tokenizer.split(text), found_by_search(text, own)
            tokens, by_role = self.count(conversation, generation_prompt), dict.fromkeys((role for role, _ in own), 0)
            for message in filter(texts_of, conversation.messages):
                by_role[message["role"]] += len(self.tokenizer.encode("".join(texts_of(message))))
            prompt, warnings = Prompt(""), list(split.warnings)
        else:
            prompt = self.prompt(conversation, generation_prompt)
            text, split = prompt.text, _split_of(prompt, self.tokenizer, add_special)
            render = partial(self.prompt, generation_prompt=generation_prompt)
            turns = found_by_marks(text, conversation, render) or found_by_search(text, own)
            tokens, by_role = len(split), tokens_by_role(split, turns)
            warnings = list(split.warnings)
            if split.lost_bytes and (loss := self.finder.first_loss(text)):
                warnings.append(f"The first loss: {loss.describe('the prompt')}.")
            if prompt.ids is None:
                warnings += self._warnings(split, conversation, add_special)
        count = partial(self.count, generation_prompt=generation_prompt, add_special=add_special)
        tool_tokens, ignored = tokens_of_tools(conversation, tokens, count)
        warnings += [f"This template ignores the tool {what}." for what in ignored]
        warnings += self.doubts(conversation, prompt)
        return ChatCost(split, turns, tokens, by_role, tool_tokens, self.is_estimate, warnings)

    def doubts(self, conversation: Conversation, prompt: Prompt) -> list[str]:
        """Why the count may not be the one that the user expects."""
        found = [*conversation.guesses, *prompt.warnings, *self._loaders.in_prompt(prompt.text)]
        if any(map(_has_other_parts, conversation.messages)):
            found.append("Some parts are not text. What a model charges for images or sound is not counted.")
        for name, value in {**self._template_args, **conversation.template_args}.items():
            if not (self.format and self.format.reads(name, conversation)):
                found.append(f"The template argument {quoted(name)} changes nothing: this format does not read it.")
            elif value in ("True", "False", "None"):
                found.append(f"{quoted(name)} is the text {quoted(str(value))}. JSON has true, false and null.")
            elif self._template_args.get(name, value) != value:
                found.append(f"{quoted(name)} was taken from the conversation's own chat_template_kwargs.")
        return found

    def _warnings(self, split: Split, conversation: Conversation, add_special: bool) -> list[str]:
        tokenizer, found = self.tokenizer, []
        places: dict[str, Any] = {f"Message {n}": each for n, each in enumerate(conversation.messages, 1)}
        for place, value in (places | {"A tool definition": conversation.tools}).items():
            stretches = tokenizer.stretches(json.dumps(value, ensure_ascii=False), True)
            if spelled := next(
                (text for text, special_id in stretches if special_id in tokenizer.special_tokens.values()), None
            ):
                found.append(f"{place} holds {quoted(spelled)}, which becomes a real control token.")
        if not add_special and split.ids[:1].tolist() == [tokenizer.bos_id]:
            if split.ids[1:2].tolist() == [tokenizer.bos_id]:
                found.append("BOS is doubled: the prompt starts with two.")
            elif tokenizer.bos_id in tokenizer.added_before:
                found.append(
                    "The template writes BOS, and the tokenizer adds one too. To avoid a doubled BOS, add none."
                )
        return found


def _split_of(prompt: Prompt, tokenizer: Tokenizer, add_special: bool) -> Split:
    if prompt.ids is None:
        return tokenizer.split(prompt.text, parse_special=True, add_special=add_special)
    split = tokenizer.split_ids(prompt.ids)
    if not add_special:
        return split
    margins = (len(tokenizer.added_before), len(tokenizer.added_after))
    return replace(
        split,
        ids=np.array([*tokenizer.added_before, *prompt.ids, *tokenizer.added_after], np.int32),
        kinds=np.pad(split.kinds, margins, constant_values=Kind.ADDED),
        starts=np.pad(split.starts, margins, constant_values=(0, len(split.data))),
        ends=np.pad(split.ends, margins, constant_values=(0, len(split.data))),
    )


def _has_other_parts(message: Message) -> bool:
    content = message.get("content")
    return isinstance(content, list) and len(texts_of(message)) < len(content)
