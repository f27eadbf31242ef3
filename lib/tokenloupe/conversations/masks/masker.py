"""Conversations to ids, with a flag for each id that is trained on."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from tokenloupe.conversations.conversation import Conversation, Message
from tokenloupe.conversations.cost import Chat
from tokenloupe.conversations.masks.frames import Frames
from tokenloupe.conversations.masks.outline import ChatOutline, UncertainMaskError, is_reply
from tokenloupe.conversations.masks.replies import Passage
from tokenloupe.conversations.masks.tekken_replies import tekken_passages
from tokenloupe.conversations.masks.tokens import PlacedTokens, TokenPlacer
from tokenloupe.conversations.options import TrainOn
from tokenloupe.conversations.prompts import Prompt, TekkenFormat
from tokenloupe.conversations.sandbox import TemplateStoppedError
from tokenloupe.conversations.template_args import TemplateArgs
from tokenloupe.core.errors import InputError
from tokenloupe.core.process import cores
from tokenloupe.core.split import Split
from tokenloupe.core.stream_pool import StreamPool
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.engines.bulk import BulkEncoder, Encoded

_CHUNK = 128  # conversations that one sandbox renders while we work on those before
_MOST_STOPS = 2  # in a batch. Each takes seconds, and more are the template's fault rather than a record's
_NEEDS_PARTS = 'the template leaves out content that is not in parts, such as [{"type": "text", "text": "Hi"}]'
_LOSES_TEXT = "The tokenizer loses some of the text: it becomes unknown tokens, or vanishes."


@dataclass(frozen=True, slots=True)
class MaskedChat:
    """A whole conversation, with no doubled BOS, no extra EOS and no prompt for a reply."""

    ids: NDArray[np.uint32]
    trained: NDArray[np.bool_]
    reply_ends: tuple[int, ...]  # for each trained reply, the index just after its last trained token
    unended: int  # trained replies after which the template writes no end-of-turn token
    warnings: tuple[str, ...]  # equal causes are equal strings
    special_text: str = ""  # the one of the warnings that is about special-token text in a message


class _Located(NamedTuple):
    """A prompt, with passages of it in bytes."""

    prompt: Prompt
    data: bytes
    replies: list[Passage]  # those to train on
    unweighted: list[Passage]  # those of messages with `weight: 0`
    warnings: list[str]
    special_text: str


class Masker:
    """One tokenizer with its chat format, or with the template given. Threads may share only `mask_batch`."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        template: str | None = None,
        template_args: TemplateArgs | None = None,
        train_on: TrainOn = "assistant",
        *,
        threads: int | None = None,
        now: str = "",
    ) -> None:
        if train_on not in (choices := get_args(get_args(TrainOn)[0])):
            raise InputError(f"--train-on must be one of {', '.join(choices)}, not {quoted(str(train_on))}.")
        self.tokenizer, self._train_on, self._threads = tokenizer, train_on, threads or cores()
        self._chat = Chat(tokenizer, template, template_args)
        if self._chat.format is None:
            raise InputError(f"The chat format of {tokenizer.name} is not published. --template gives one.")
        self._chat.format.now = now
        self._format, self._frames = self._chat.format, Frames(self._chat.format)
        self.encoder = BulkEncoder(tokenizer, parse_special=True, threads=threads)
        self._placer = TokenPlacer(tokenizer)
        # One batch is rendered and located while another is encoded, since each stage leaves a core idle at times.
        self._locating, self._encoding = threading.Lock(), threading.Lock()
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
        tokens = PlacedTokens(split.ids.astype(np.uint32), split.starts.data, split.ends.data, ids is not None)
        return split, self._masked(located, tokens)

    def mask_batch(self, items: Sequence[tuple[Conversation, int]]) -> list[MaskedChat | InputError]:
        """What `mask` gives or raises for each, much faster. Only a template that keeps hitting its limits raises."""
        try:
            with self._locating:
                found = list(self._locate_each(items))
            with self._encoding:
                encoded = self.encoder.encode(list(map(_text_to_encode, found)))
                return [
                    each if isinstance(each, InputError) else self._masked(each, self._tokens(each, placed))
                    for each, placed in zip(found, self._placer.end_to_end(encoded), strict=True)
                ]
        except InputError:
            with self._locating, self._encoding:
                return self._one_by_one(items)

    def _one_by_one(self, items: Sequence[tuple[Conversation, int]]) -> list[MaskedChat | InputError]:
        """To find which conversation made a whole batch fail."""
        results, stops = list[MaskedChat | InputError](), 0
        for item in items:
            try:
                results.append(self.mask(*item))
            except InputError as error:
                stops += isinstance(error, TemplateStoppedError)
                if stops > _MOST_STOPS:
                    raise
                results.append(error)
        return results

    def _locate_each(self, items: Sequence[tuple[Conversation, int]]) -> Iterator[_Located | InputError]:
        fitted = [self._fitted(conversation) for conversation, _ in items]
        rendered = self._rendered([each for each in fitted if isinstance(each, Conversation)])
        for (conversation, prompt_messages), each in zip(items, fitted, strict=True):
            try:
                if isinstance(each, InputError):
                    raise each
                outline, prompt = next(rendered)
                if isinstance(prompt, InputError):
                    raise prompt
                located = self._locate(outline, prompt, prompt_messages)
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

    def _rendered(self, fitted: list[Conversation]) -> Iterator[tuple[ChatOutline, Prompt | InputError]]:
        chunks = [fitted[start : start + _CHUNK] for start in range(0, len(fitted), _CHUNK)]
        with StreamPool(min(self._threads, 2)) as pool:  # more sandboxes would only wait for us
            batches = (pool.map if len(chunks) > 1 else map)(self._format.whole_prompts, chunks)
            for chunk, prompts in zip(chunks, batches, strict=True):
                outlines = list(map(ChatOutline, chunk))
                if not isinstance(self._format, TekkenFormat):
                    self._frames.expect(outlines)
                yield from zip(outlines, prompts, strict=True)

    def _locate(self, outline: ChatOutline, prompt: Prompt, prompt_messages: int) -> _Located:
        conversation, messages, data = outline.source, outline.source.messages, prompt.text.encode()
        unweighted = {number for number, each in enumerate(messages) if "weight" in each and _is_off(each, number)}
        replies = [number for number, each in enumerate(messages) if is_reply(each)]
        first = 0 if self._train_on == "all" else prompt_messages
        wanted = {n for n in (replies[-1:] if self._train_on == "last" else replies) if n >= first} - unweighted
        warnings: list[str] = []
        try:
            if prompt.warnings:
                raise UncertainMaskError(_NEEDS_PARTS)
            if isinstance(self._format, TekkenFormat):
                passages = tekken_passages(conversation, self._format.version, wanted, unweighted)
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
        special_text = ""
        if spelled := self._special_text(outline):
            effect = "becomes a real control token" if prompt.ids is None else "this format keeps as plain text"
            warnings.append(special_text := f"A message or a tool holds {quoted(spelled)}, which {effect}.")
        trained = [each for each in passages if each.message in wanted]
        off = [each for each in passages if each.message in unweighted]
        return _Located(prompt, data, trained, off, warnings, special_text)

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

    def _tokens(self, located: _Located, placed: PlacedTokens) -> PlacedTokens:
        if located.prompt.ids is None:
            return self._placer.in_text(placed, located.prompt.text, located.data)
        return next(self._placer.end_to_end(Encoded.from_rows([np.array(located.prompt.ids, np.uint32)])))

    def _masked(self, located: _Located, tokens: PlacedTokens) -> MaskedChat:
        ids = tokens.ids
        trained = bytearray([self._train_on == "all"]) * len(ids)  # NumPy would give up the GIL at each step
        for passage in located.unweighted:
            own = tokens.of(passage, self.tokenizer)
            trained[own] = b"\0" * (own.stop - own.start)
        reply_ends, is_ended = {}, {}
        for passage in located.replies:
            own = tokens.of(passage, self.tokenizer)
            trained[own] = b"\1" * (own.stop - own.start)
            if own.start < own.stop:
                reply_ends[passage.message], is_ended[passage.message] = own.stop, passage.is_ended
        finder, warnings = self._chat.finder, located.warnings
        if not tokens.are_its_spelling and finder.loses(located.prompt.text, finder.has_unknown(ids)):
            warnings = [*warnings, _LOSES_TEXT]
        unended = len(is_ended) - sum(is_ended.values())
        ends = tuple(sorted({*reply_ends.values()}))
        return MaskedChat(ids, np.frombuffer(trained, bool), ends, unended, tuple(warnings), located.special_text)


def _text_to_encode(found: _Located | InputError) -> str:
    return found.prompt.text if isinstance(found, _Located) and found.prompt.ids is None else ""


def _is_off(message: Message, number: int) -> bool:
    if (weight := message["weight"]) not in (0, 1, None):
        raise InputError(f"The weight of message {number + 1} is {quoted(str(weight))}. A mask has only 0 and 1.")
    return bool(weight == 0)
