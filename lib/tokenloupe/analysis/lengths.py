"""The length in tokens of each document or conversation, a batch at a time, and what to say about those lengths."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tokenloupe.analysis.options import CountOptions
from tokenloupe.conversations.conversation import Conversation, texts_of
from tokenloupe.conversations.cost import Chat, can_chat
from tokenloupe.conversations.estimate import ESTIMATE
from tokenloupe.conversations.examples import TrainingExample, example_in
from tokenloupe.conversations.masks import MaskedChat, Masker
from tokenloupe.conversations.masks.pair_prompt import prompt_length
from tokenloupe.conversations.prompts import has_format
from tokenloupe.conversations.run import read_template
from tokenloupe.conversations.template_args import parse_template_args
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.documents.example_shapes import EXAMPLE
from tokenloupe.documents.reading import Reading
from tokenloupe.documents.records import as_text
from tokenloupe.engines.bulk import BulkEncoder, place_of
from tokenloupe.engines.losses import Losses, LossFinder

_BATCH_BYTES = 4_000_000
_MOST_WARNINGS = 10
_PROMPT_TWICE = "The end of a pair's prompt could not be found in its tokens, so the prompt was counted on both sides."
_NO_TEMPLATE = "It has no chat template, so only the text of the messages was counted. --template gives one."


class Measured(NamedTuple):
    """A batch of documents, with a value for each in every other list."""

    documents: list[Document]
    is_chat: list[bool]
    sizes: list[int]  # in bytes
    lengths: list[list[int]]  # for each tokenizer
    sides: dict[int, list[tuple[int, ...]]]  # of each pair, by index: each tokenizer's chosen and rejected lengths

    def limiting(self, place: int) -> list[int]:
        """What must fit a length limit, on that tokenizer: of a pair, its longer side."""
        lengths = self.lengths[place]
        if not self.sides:
            return lengths
        return [max(self.sides[index][place]) if index in self.sides else each for index, each in enumerate(lengths)]


class CountedChat(NamedTuple):
    """One conversation, or the two of a pair, on one tokenizer."""

    tokens: int
    warnings: list[str]
    lossy_texts: list[str]
    sides: tuple[int, ...] = ()  # a pair's two lengths


class LengthMeter:
    """Counts with one tokenizer, and keeps what the user should be told."""

    def __init__(self, tokenizer: Tokenizer, options: CountOptions, template: str | None = None) -> None:
        self.tokenizer, self._template = tokenizer, template
        self.reads_examples = options.chat
        self._template_args = parse_template_args(options.template_args)
        self._encoder = BulkEncoder(tokenizer, parse_special=options.parse_special)
        self._finder = LossFinder(tokenizer, parse_special=options.parse_special)
        self._added = len(tokenizer.added_before + tokenizer.added_after)
        self.left_out = 0 if options.add_special else self._added  # of each plain document's length
        self._documents = self._conversations = self._pairs = 0
        self._losses, self._chat_losses, self._chat_warnings = Losses(), Losses(), Counter[str]()

    @cached_property
    def chat(self) -> Chat | None:
        """None if there is no template for it."""
        if self._template is None and not can_chat(self.tokenizer):
            return None
        return Chat(self.tokenizer, self._template, self._template_args)

    @property
    def is_estimate(self) -> bool:
        """For conversations."""
        return not (self._template or has_format(self.tokenizer))

    def count_chat(self, conversation: Conversation) -> CountedChat:
        """Without a template, it counts the messages' own text."""
        warnings, lossy = list[str](), list[str]()
        if self.chat:
            prompts_reply = False if self.reads_examples else None  # an export never asks for a reply
            tokens = self.chat.count(conversation, prompts_reply, warn=warnings.extend, on_loss=lossy.append)
            return CountedChat(tokens, warnings, lossy)
        tokens = 0
        for text in message_texts(conversation):
            tokens += len(ids := self.tokenizer.encode(text))
            if self._chat_finder.loses(text, self._chat_finder.has_unknown(ids)):
                lossy.append(text)
        return CountedChat(tokens, warnings, lossy)

    def count_example(self, example: TrainingExample) -> CountedChat:
        """A pair is its prompt, once, and its two replies, as an export stores it."""
        if example.rejected is None:
            return self.count_chat(example.conversation)
        lossy: list[str] = []
        if masked := self._masked(example):
            sides, prompt = tuple(len(each.ids) for each in masked), prompt_length(*masked)
            warnings = [warning for each in masked for warning in each.warnings]
        else:
            chosen, rejected = map(self.count_chat, example.conversations)
            sides, prompt = (chosen.tokens, rejected.tokens), 0
            warnings = [*chosen.warnings, *rejected.warnings, _PROMPT_TWICE]
            lossy = chosen.lossy_texts + rejected.lossy_texts
        return CountedChat(sum(sides) - prompt, list(dict.fromkeys(warnings)), lossy, sides)

    def _masked(self, pair: TrainingExample) -> list[MaskedChat] | None:
        """None without a template, or where its masks are not certain."""
        if self.is_estimate:
            return None
        sides = self._masker.mask_batch([(each, pair.prompt_messages) for each in pair.conversations])
        masked = [each for each in sides if isinstance(each, MaskedChat)]
        return masked if len(masked) == len(sides) else None

    @cached_property
    def _masker(self) -> Masker:
        return Masker(self.tokenizer, self._template, self._template_args)

    def lengths(self, batch: Sequence[Document], chats: dict[int, CountedChat]) -> list[int]:
        """`chats` has the conversations among the documents, by index."""
        texts = ["" if index in chats else document.text for index, document in enumerate(batch)]
        encoded = self._encoder.encode(texts, lambda index: place_of(batch[index]))
        if lossy := self._finder.lossy(texts, encoded):
            self._finder.note(self._losses, texts[lossy[0]], place_of(batch[lossy[0]]), len(lossy))
        lengths: list[int] = (encoded.lengths + self._added - self.left_out).tolist()
        for index, chat in chats.items():
            lengths[index] = chat.tokens
            self._pairs += bool(chat.sides)
            self._chat_warnings.update(chat.warnings)
            if chat.lossy_texts:
                self._chat_finder.note(self._chat_losses, chat.lossy_texts[0], place_of(batch[index]))
        self._documents += len(batch) - len(chats)
        self._conversations += len(chats)
        return lengths

    @cached_property
    def _chat_finder(self) -> LossFinder:
        return self.chat.finder if self.chat else LossFinder(self.tokenizer)

    @property
    def notes(self) -> list[str]:
        name, found = self.tokenizer.name, []
        if self._conversations:
            guess = ESTIMATE if can_chat(self.tokenizer) else _NO_TEMPLATE
            how = guess if self.is_estimate else "Each went through the chat template."
            found.append(f"{name}: {counted(self._conversations, 'conversation')}. {how}")
        if self._pairs:
            found.append(
                f"{name}: {counted(self._pairs, 'pair')} among them. A pair's tokens are its prompt, once, and "
                "both replies."
            )
        for warning, conversations in self._chat_warnings.most_common(_MOST_WARNINGS):
            found.append(f"{name}, in {counted(conversations, 'conversation')}: {warning}")
        if self.left_out and self._documents:
            found.append(
                f"{name} adds {counted(self.left_out, 'token')} to each document, {self.left_out * self._documents:,} "
                "in all, which this count leaves out. --add-special includes them."
            )
        return found

    @property
    def warnings(self) -> list[str]:
        """The text that was lost."""
        name, whole = self.tokenizer.name, "a message" if self.is_estimate else "its prompt"
        return self._losses.warnings(name) + self._chat_losses.warnings(name, "conversation", whole)


def meters_for(tokenizers: Sequence[Tokenizer], options: CountOptions) -> list[LengthMeter]:
    template = read_template(options.template)  # once, since it may come through a pipe
    return [LengthMeter(each, options, template) for each in tokenizers]


def is_chat(document: Document) -> bool:
    return EXAMPLE in document.fields or ("tools" in document.fields and "messages" in document.fields)


def _example_of(document: Document) -> TrainingExample:
    """Without --chat, its messages are taken just as they are."""
    if EXAMPLE in (fields := document.fields):
        return example_in(document)
    return TrainingExample(Conversation.of(fields["messages"], fields["tools"], fields.get("chat_template_kwargs")))


def message_texts(conversation: Conversation) -> list[str]:
    return ["".join(texts_of(message)) for message in conversation.messages]


def measure(meters: Sequence[LengthMeter], reading: Reading, kept_field: str | None = None) -> Iterator[Measured]:
    """With --skip-bad, a conversation that is malformed, or that any template refuses, is left out for all."""
    as_examples = any(meter.reads_examples for meter in meters)
    for read in batched(reading.documents(kept_field, conversations=True, chat=as_examples), _BATCH_BYTES):
        batch, sizes = list[Document](), list[int]()
        chats: dict[int, list[CountedChat]] = {}
        for document in read:
            if not is_chat(document):
                sizes.append(utf8_size(document.text))
            elif found := _count_chat(document, meters, reading):
                size, chats[len(batch)] = found
                sizes.append(size)
            else:
                continue
            batch.append(document)
        lengths = [
            meter.lengths(batch, {index: each[place] for index, each in chats.items()})
            for place, meter in enumerate(meters)
        ]
        sides = {index: [chat.sides for chat in each] for index, each in chats.items() if each and each[0].sides}
        yield Measured(batch, [index in chats for index in range(len(batch))], sizes, lengths, sides)


def _count_chat(
    document: Document, meters: Sequence[LengthMeter], reading: Reading
) -> tuple[int, list[CountedChat]] | None:
    """Its bytes, and its count on each tokenizer. None if it is skipped."""
    _ = [meter.chat for meter in meters]  # a bad template is no fault of this record's, so it is not skipped
    try:
        example = _example_of(document)
        size = sum(utf8_size(as_text(each.messages)) for each in example.conversations)
        return size, [meter.count_example(example) for meter in meters]
    except InputError as error:
        message = f"{document.place}: {str(error).rstrip('.')}."
        if not reading.options.skip_bad:
            raise InputError(f"{message} --skip-bad leaves such records out.") from None
        reading.report.skip(message)
        return None
