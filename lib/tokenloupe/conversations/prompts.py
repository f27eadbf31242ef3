"""From a conversation to a model's prompt, by its template or by its maker's format."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from tokenloupe.conversations import sandbox
from tokenloupe.conversations.conversation import Conversation
from tokenloupe.conversations.forms import Forms
from tokenloupe.conversations.harmony import HARMONY_ARGS, harmony_messages, harmony_prompt, speaks_harmony
from tokenloupe.conversations.tekken import ids_of, tekken_pieces, tekken_version
from tokenloupe.conversations.templates import has_template, own_template, token_variables
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer

_LEAVES_OUT_TEXT = (
    "This template leaves out content that is a plain string, here as in transformers, so that text is not counted. "
    'Give it as parts: [{"type": "text", "text": "Hi"}].'
)


class Prompt(NamedTuple):
    """What a model reads."""

    text: str
    ids: list[int] | None = None  # only where they are not those of the text with its special tokens parsed
    warnings: tuple[str, ...] = ()


class ChatFormat(ABC):
    """One model's way to write a conversation."""

    now = ""  # in ISO form, to stand for the clock in a format that writes today's date

    @abstractmethod
    def prompt(self, conversation: Conversation, *, generation_prompt: bool) -> Prompt:
        """An InputError says why the format cannot hold the conversation."""

    def fitted(self, conversation: Conversation) -> Conversation:
        """With its messages in the form that this format writes. The prompt stays the same."""
        return conversation

    def whole_prompts(self, fitted: Sequence[Conversation]) -> list[Prompt | InputError]:
        """For many conversations that went through `fitted`, with no prompt for a reply."""
        return list(map(self._whole_prompt, fitted))

    def _whole_prompt(self, conversation: Conversation) -> Prompt | InputError:
        try:
            return self.prompt(conversation, generation_prompt=False)
        except sandbox.TemplateStoppedError:
            raise
        except InputError as error:
            return error

    def reads(self, name: str, conversation: Conversation) -> bool:
        """Whether a template argument of this name can change the conversation's prompt."""
        return False


class TemplateFormat(ChatFormat):
    """A Jinja template, and perhaps another for conversations with tools."""

    def __init__(self, tokenizer: Tokenizer, plain: str | None, with_tools: str) -> None:
        self._plain, self._with_tools = plain, with_tools
        self._variables = {"documents": None, **token_variables(tokenizer)}
        self._forms = {each: Forms(partial(self._render, each)) for each in (plain, with_tools) if each}

    def prompt(self, conversation: Conversation, *, generation_prompt: bool) -> Prompt:
        template = self._template(conversation)
        forms = self._forms[template]
        messages = [forms.fit(each, number) for number, each in enumerate(conversation.messages, 1)]
        fitted = Conversation(messages, conversation.tools, conversation.template_args)
        warnings = (_LEAVES_OUT_TEXT,) if any(map(forms.leaves_out, messages)) else ()
        try:
            return Prompt(self._render(template, fitted, generation_prompt), warnings=warnings)
        except sandbox.TemplateStoppedError:
            raise
        except InputError as error:
            if warnings:
                in_parts = replace(fitted, messages=list(map(forms.in_parts, messages)))
                return Prompt(self._render(template, in_parts, generation_prompt))
            odd = [n for n, each in enumerate(messages, 1) if each.get("content") is None and "tool_calls" not in each]
            if not odd:
                raise
            hint = f"It may need plain text as the content, which message {odd[0]} lacks."
            raise InputError(f"{str(error).rstrip('.')}. {hint}") from None

    def fitted(self, conversation: Conversation) -> Conversation:
        forms = self._forms[self._template(conversation)]
        messages = [forms.fit(each, number) for number, each in enumerate(conversation.messages, 1)]
        return conversation if messages == conversation.messages else replace(conversation, messages=messages)

    def whole_prompts(self, fitted: Sequence[Conversation]) -> list[Prompt | InputError]:
        texts: dict[int, str | InputError] = {}
        for template, forms in self._forms.items():
            places = [
                place
                for place, each in enumerate(fitted)
                if self._template(each) == template and not any(map(forms.leaves_out, each.messages))
            ]
            batch = [self._given(fitted[place], False) for place in places]
            texts.update(zip(places, sandbox.render_each(template, batch), strict=True))
        return [  # `prompt` knows what to try or to say where the plain way fails
            Prompt(text) if isinstance(text := texts.get(place), str) else self._whole_prompt(each)
            for place, each in enumerate(fitted)
        ]

    def reads(self, name: str, conversation: Conversation) -> bool:
        return name in sandbox.variables_read(self._template(conversation))

    def _template(self, conversation: Conversation) -> str:
        if not (template := self._with_tools if conversation.tools else self._plain):
            raise InputError("It has a chat template only for conversations with tools. --template gives another.")
        return template

    def _render(self, template: str, conversation: Conversation, generation_prompt: bool = False) -> str:
        return sandbox.render(template, self._given(conversation, generation_prompt))

    def _given(self, conversation: Conversation, generation_prompt: bool) -> dict[str, Any]:
        own = {"messages": conversation.messages, "tools": conversation.tools, "the time": self.now}
        return {**self._variables, **conversation.template_args, **own, "add_generation_prompt": generation_prompt}


class TekkenFormat(ChatFormat):
    """Mistral's, in the version that the tekken.json names."""

    def __init__(self, tokenizer: Tokenizer, version: int) -> None:
        self._tokenizer, self.version = tokenizer, version

    def prompt(self, conversation: Conversation, *, generation_prompt: bool) -> Prompt:
        pieces = tekken_pieces(conversation, self.version)
        text = "".join(piece if isinstance(piece, str) else piece.text for piece in pieces)
        return Prompt(text, ids_of(pieces, self._tokenizer))


class HarmonyFormat(ChatFormat):
    """That of gpt-oss."""

    def prompt(self, conversation: Conversation, *, generation_prompt: bool) -> Prompt:
        return Prompt(harmony_prompt(conversation, generation_prompt=generation_prompt, today=self.now[:10]))

    def fitted(self, conversation: Conversation) -> Conversation:
        return replace(conversation, messages=harmony_messages(conversation.messages))

    def reads(self, name: str, conversation: Conversation) -> bool:
        return name in HARMONY_ARGS


def own_format(tokenizer: Tokenizer) -> ChatFormat | None:
    """The model's real format, if it is known."""
    if version := tekken_version(tokenizer):  # a template beside the file only imitates this
        return TekkenFormat(tokenizer, version)
    if with_tools := own_template(tokenizer, with_tools=True):
        return TemplateFormat(tokenizer, own_template(tokenizer), with_tools)
    return HarmonyFormat() if speaks_harmony(tokenizer) else None


def has_format(tokenizer: Tokenizer) -> bool:
    """Whether its chats are exact with no template from the user."""
    return bool(tekken_version(tokenizer) or has_template(tokenizer) or speaks_harmony(tokenizer))
