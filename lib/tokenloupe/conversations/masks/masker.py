"""Conversations to ids, with a flag for each id that is trained on."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from tokenloupe.conversations.conversation import Conversation, Message
from tokenloupe.conversations.cost import Chat
from tokenloupe.conversations.masks.frames import Frames
from tokenloupe.conversations.masks.outline import ChatOutline, UncertainMaskError, is_reply
from tokenloupe.conversations.masks.replies import Passage
from tokenloupe.conversations.options import TrainOn
from tokenloupe.conversations.prompts import Prompt, TekkenFormat
from tokenloupe.conversations.sandbox import TemplateStoppedError
from tokenloupe.conversations.tekken import tekken_turns, tekken_version
from tokenloupe.conversations.template_args import TemplateArgs
from tokenloupe.core.errors import InputError
from tokenloupe.core.spans import Offsets
from tokenloupe.core.split import Split
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import Kind
from tokenloupe.core.wording import quoted
from tokenloupe.engines.bulk import BulkEncoder, IdArray, cores

_CHUNK = 128  # conversations that one sandbox renders while we work on those before
_LOSES_TEXT = "The tokenizer loses some of the text: it becomes unknown tokens, or vanishes."


@dataclass(frozen=True, slots=True)
class MaskedChat:
    """A whole conversation, with no doubled BOS, no extra EOS and no prompt for a reply."""

    ids: NDArray[np.uint32]
    trained: NDArray[np.bool_]
    reply_ends: tuple[int, ...]  # for each trained reply, the index just after its last trained token
    unended: int  # trained replies after which the template writes no end-of-turn token
    warnings: tuple[str, ...]  # equal causes are equal strings


class _Located(NamedTuple):
    """A prompt, with passages of it in bytes."""

    prompt: Prompt
    data: bytes
    replies: list[Passage]  # those to train on
    unweighted: list[Passage]  # those of messages with `weight: 0`
    warnings: list[str]


class Masker:
    """One tokenizer with its chat format, or with the template given. For one thread at a time.

    A token is trained if any of its bytes is, unless it is a header's control token that only swallowed white space.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        template: str | None = None,
        template_args: TemplateArgs | None = None,
        train_on: TrainOn = "assistant",
        *,
        threads: int | None = None,
    ) -> None:
        if train_on not in (choices := get_args(get_args(TrainOn)[0])):
            raise InputError(f"--train-on must be one of {', '.join(choices)}, not {quoted(str(train_on))}.")
        self.tokenizer, self._train_on, self._threads = tokenizer, train_on, threads or cores()
        self._chat = Chat(tokenizer, template, template_args)
        if self._chat.format is None:
            raise InputError(f"The chat format of {tokenizer.name} is not published. --template gives one.")
        self._format, self._frames = self._chat.format, Frames(self._chat.format)
        self.encoder = BulkEncoder(tokenizer, parse_special=True, threads=threads)
        self._special_starts = {text[0] for text in tokenizer.special_tokens if text}
        self._special_ids = set(tokenizer.special_tokens.values())

    def mask(self, conversation: Conversation, prompt_messages: int = 0) -> MaskedChat:
        """The first `prompt_messages` are not trained on. An InputError says why no mask is certain."""
        return self.split(conversation, prompt_messages)[1]

    def split(self, conversation: Conversation, prompt_messages: int = 0) -> tuple[Split, MaskedChat]:
        """As `mask`, with the same tokens for drawing."""
        if isinstance(located := next(self._locate_each([(conversation, prompt_messages)])), InputError):
            raise located
        text, ids, _ = located.prompt
        split = self.tokenizer.split(text, parse_special=True) if ids is None else self.tokenizer.split_ids(ids)
        return split, self._masked(located, split.ids.astype(np.uint32), split.starts, split.ends)

    def mask_batch(self, items: Sequence[tuple[Conversation, int]]) -> list[MaskedChat | InputError]:
        """What `mask` gives or raises for each, much faster. Only a template that hits its limits raises here."""
        found = list(self._locate_each(items))
        texts = [each.prompt.text if isinstance(each, _Located) and each.prompt.ids is None else "" for each in found]
        try:
            rows = self.encoder.encode(texts).rows()
        except InputError:
            if len(items) > 1:  # to find whose fault it is
                return [self.mask_batch([item])[0] for item in items]
            raise
        return [
            each if isinstance(each, InputError) else self._masked(each, *self._tokens(each, ids))
            for each, ids in zip(found, rows, strict=True)
        ]

    def _locate_each(self, items: Sequence[tuple[Conversation, int]]) -> Iterator[_Located | InputError]:
        fitted = [self._fitted(conversation) for conversation, _ in items]
        prompts = self._prompts([each for each in fitted if isinstance(each, Conversation)])
        for (conversation, prompt_messages), each in zip(items, fitted, strict=True):
            try:
                if isinstance(each, InputError):
                    raise each
                if isinstance(prompt := next(prompts), InputError):
                    raise prompt
                located = self._locate(each, prompt, prompt_messages)
                located.warnings.extend(self._chat.doubts(conversation, prompt))
                yield located
            except TemplateStoppedError:
                raise
            except UncertainMaskError as error:
                yield InputError(
                    f"{self.tokenizer.name}: the trained tokens cannot be found for certain: {error}. "
                    "Give another --template, or use --train-on all."
                )
            except InputError as error:
                yield InputError(f"{self.tokenizer.name}: {error}")

    def _fitted(self, conversation: Conversation) -> Conversation | InputError:
        try:
            return self._format.fitted(self._chat.with_arguments(conversation))
        except TemplateStoppedError:
            raise
        except InputError as error:
            return error

    def _prompts(self, fitted: list[Conversation]) -> Iterator[Prompt | InputError]:
        if len(fitted) <= _CHUNK:
            yield from self._format.whole_prompts(fitted)
            return
        chunks = [fitted[start : start + _CHUNK] for start in range(0, len(fitted), _CHUNK)]
        with ThreadPoolExecutor(min(self._threads, 2)) as pool:  # more sandboxes would only wait for us
            for prompts in pool.map(self._format.whole_prompts, chunks):
                yield from prompts

    def _locate(self, conversation: Conversation, prompt: Prompt, prompt_messages: int) -> _Located:
        messages, data = conversation.messages, prompt.text.encode()
        unweighted = {number for number, each in enumerate(messages) if "weight" in each and _is_off(each, number)}
        replies = [number for number, each in enumerate(messages) if is_reply(each)]
        first = 0 if self._train_on == "all" else prompt_messages
        wanted = {n for n in (replies[-1:] if self._train_on == "last" else replies) if n >= first} - unweighted
        outline, warnings = ChatOutline(conversation), list[str]()
        try:
            if isinstance(self._format, TekkenFormat):
                passages = self._tekken_passages(conversation, wanted, unweighted)
            else:
                if any("tool_responses" in messages[number] for number in replies):
                    raise UncertainMaskError("a reply holds tool_responses, which belong in messages of their own")
                passages, left_out = self._frames.locate(outline, prompt.text, data)
                warnings += left_out
            if missing := wanted - {each.message for each in passages}:
                raise UncertainMaskError(f"the template leaves out message {min(missing) + 1}")
        except UncertainMaskError:
            if self._train_on != "all" or unweighted:
                raise
            passages = []
        if spelled := self._special_text(outline):
            effect = "becomes a real control token" if prompt.ids is None else "this format keeps as plain text"
            warnings.append(f"A message or a tool holds {quoted(spelled)}, which {effect}.")
        trained = [each for each in passages if each.message in wanted]
        return _Located(prompt, data, trained, [each for each in passages if each.message in unweighted], warnings)

    def _tekken_passages(self, conversation: Conversation, wanted: set[int], unweighted: set[int]) -> list[Passage]:
        """We write this format ourselves, so there is nothing to find out."""
        numbered = [each | {"number": number} for number, each in enumerate(conversation.messages)]
        passages, end = [], 0
        for run, pieces in tekken_turns(
            Conversation(numbered, conversation.tools), tekken_version(self.tokenizer) or 0
        ):
            start, numbers = end, [each["number"] for each in run]
            end += sum(len((each if isinstance(each, str) else each.text).encode()) for each in pieces)
            if self._train_on == "last" and wanted & {*numbers} and not unweighted & {*numbers}:
                numbers = numbers[-1:]  # the last turn is one reply, however many messages made it
            if len({(number in wanted, number in unweighted) for number in numbers}) > 1:
                raise UncertainMaskError(f"the format joins message {numbers[0] + 1} with the next, to make one turn")
            is_ended = not any(each.get("prefix") for each in run)
            passages += [Passage(number, start, end, is_ended or number != numbers[-1]) for number in numbers]
        return passages

    def _special_text(self, outline: ChatOutline) -> str | None:
        """The first that the user's data spells, apart from the tags of a reply's own reasoning."""
        texts = [slot.value for slot in outline.slots]
        texts += [str(each.get("content")) for each in outline.messages if not is_reply(each)]
        if outline.source.tools:
            texts.append(json.dumps(outline.source.tools, ensure_ascii=False, default=str))
        text = "\n".join(texts)
        if not any(start in text for start in self._special_starts):
            return None
        found = self.tokenizer.stretches(text, True)
        return next((spelled.strip() for spelled, token_id in found if token_id in self._special_ids), None)

    def _tokens(self, located: _Located, ids: IdArray) -> tuple[IdArray, Offsets, Offsets]:
        """With the bytes at which each starts and ends. Tokens that spell the prompt need only their lengths."""
        vocabulary = self.tokenizer.vocabulary
        if located.prompt.ids is not None:
            ids = np.array(located.prompt.ids, np.uint32)
        elif vocabulary.bytes_of(ids.tolist()) != located.data:
            split = self.tokenizer.split(located.prompt.text, parse_special=True)
            return ids, split.starts, split.ends
        ends = (lengths := vocabulary.lengths[ids]).cumsum()
        return ids, ends - lengths, ends

    def _masked(self, located: _Located, ids: IdArray, starts: Offsets, ends: Offsets) -> MaskedChat:
        def tokens(passage: Passage) -> slice:
            if passage.start == passage.end:
                return slice(0, 0)
            first, last = int(ends.searchsorted(passage.start, "right")), int(starts.searchsorted(passage.end))
            if first < last and starts[first] < passage.start:
                first += int(self.tokenizer.vocabulary.kinds[ids[first]] == Kind.SPECIAL)
            return slice(first, last)

        trained = np.full(len(ids), self._train_on == "all")
        for passage in located.unweighted:
            trained[tokens(passage)] = False
        reply_ends, is_ended = {}, {}
        for passage in located.replies:
            own = tokens(passage)
            trained[own] = True
            if own.start < own.stop:
                reply_ends[passage.message], is_ended[passage.message] = own.stop, passage.is_ended
        finder, warnings = self._chat.finder, located.warnings
        if located.prompt.ids is None and finder.loses(located.prompt.text, finder.has_unknown(ids)):
            warnings = [*warnings, _LOSES_TEXT]
        unended = len(is_ended) - sum(is_ended.values())
        return MaskedChat(ids, trained, tuple(sorted({*reply_ends.values()})), unended, tuple(warnings))


def _is_off(message: Message, number: int) -> bool:
    if (weight := message["weight"]) not in (0, 1, None):
        raise InputError(f"The weight of message {number + 1} is {quoted(str(weight))}. A mask has only 0 and 1.")
    return bool(weight == 0)
