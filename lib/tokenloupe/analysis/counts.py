"""Totals and length percentiles of a corpus, in memory that does not grow with it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

from tokenloupe.conversations.conversation import Conversation, texts_of
from tokenloupe.conversations.cost import Chat, can_chat
from tokenloupe.conversations.template_args import TemplateArgs
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import Document, batched, utf8_size
from tokenloupe.documents.records import as_text
from tokenloupe.engines.bulk import BulkEncoder, place_of

MAX_FIELD_VALUES = 100_000
_BATCH_BYTES = 4_000_000


@dataclass(slots=True)
class Tally:
    """Documents by their length in tokens. N tokens make at most √(2N) different lengths, so it is small and exact."""

    bytes: int = 0
    conversations: int = 0  # among the documents
    lengths: Counter[int] = field(default_factory=Counter)
    warnings: Counter[str] = field(default_factory=Counter)  # each with the number of conversations that had it

    @property
    def documents(self) -> int:
        return self.lengths.total()

    @property
    def tokens(self) -> int:
        return sum(length * documents for length, documents in self.lengths.items())

    def percentile(self, percent: float) -> int | None:
        """The least length that this share of the documents stays within. None without documents."""
        remaining = math.ceil(percent * self.documents / 100)
        for length in sorted(self.lengths):
            if (remaining := remaining - self.lengths[length]) <= 0:
                return length
        return None


class _CountedChat(NamedTuple):
    bytes: int
    tokens: list[int]  # for each tokenizer, as are the warnings
    warnings: list[list[str]]


def total(tallies: Iterable[Tally]) -> Tally:
    """Several tallies added into one."""
    together = Tally()
    for tally in tallies:
        together.bytes += tally.bytes
        together.conversations += tally.conversations
        together.lengths.update(tally.lengths)
        together.warnings.update(tally.warnings)
    return together


def group_of(document: Document, by: str | None) -> str | None:
    """Its file, or its value of the kept field `by`."""
    value = document.source if by is None else document.fields.get(by)
    return None if value is None or value == "" else as_text(value)


def count_tokens(
    documents: Iterable[Document],
    tokenizers: Sequence[Tokenizer],
    *,
    by: str | None = None,
    parse_special: bool = False,
    add_special: bool = False,
    template: str | None = None,
    template_args: TemplateArgs | None = None,
    skip: Callable[[str], None] | None = None,
) -> list[dict[str | None, Tally]]:
    """For each tokenizer, a tally for each file, or for each value of the kept field `by` (None where it is absent).

    A conversation that is malformed, or that any template refuses, is reported to `skip` and left out for all.
    """
    encoders = [BulkEncoder(each, parse_special=parse_special, add_special=add_special) for each in tokenizers]
    results: list[dict[str | None, Tally]] = [{} for _ in tokenizers]
    chats = cache(
        lambda: [
            Chat(each, template, template_args) if template is not None or can_chat(each) else each
            for each in tokenizers
        ]
    )
    for read in batched(documents, _BATCH_BYTES):
        batch: list[Document] = []
        counted: dict[int, _CountedChat] = {}
        for document in read:
            if "tools" in document.fields and "messages" in document.fields:
                if (chat := _count_chat(document, chats(), skip)) is None:
                    continue
                counted[len(batch)] = chat
            batch.append(document)
        is_chat = [index in counted for index in range(len(batch))]
        texts = ["" if chat else document.text for document, chat in zip(batch, is_chat, strict=True)]
        sizes = [counted[index].bytes if index in counted else utf8_size(each.text) for index, each in enumerate(batch)]
        runs = [(group, len(list(run))) for group, run in groupby(batch, lambda document: group_of(document, by))]
        for place, (encoder, tallies) in enumerate(zip(encoders, results, strict=True)):
            lengths, start = encoder.encode(texts, partial(_place_in, batch)).lengths.tolist(), 0
            for index, chat in counted.items():
                lengths[index] = chat.tokens[place]
            for group, count in runs:
                tally = tallies.get(group) or tallies.setdefault(group, Tally())
                tally.bytes += sum(sizes[start : start + count])
                tally.conversations += sum(is_chat[start : start + count])
                tally.lengths.update(lengths[start : start + count])
                start += count
            for index, chat in counted.items():
                tallies[group_of(batch[index], by)].warnings.update(chat.warnings[place])
            if by and len(tallies) > MAX_FIELD_VALUES:
                raise InputError(f"{by!r} has over {MAX_FIELD_VALUES:,} values. Group by a field that has fewer.")
    if by and any(list(tallies) == [None] for tallies in results):
        raise InputError(f"No document has a value for {by!r}. Check its spelling; dots reach nested fields.")
    return results


def _place_in(batch: list[Document], index: int) -> str:
    return place_of(batch[index])


def _count_chat(
    document: Document, models: Sequence[Chat | Tokenizer], skip: Callable[[str], None] | None
) -> _CountedChat | None:
    """A tokenizer without a template counts the messages' own text."""
    try:
        fields = document.fields
        conversation = Conversation.of(fields["messages"], fields["tools"], fields.get("chat_template_kwargs"))
        texts = ["".join(texts_of(message)) for message in conversation.messages]
        chat = _CountedChat(utf8_size(as_text(conversation.messages)), [], [])
        for model in models:
            if isinstance(model, Chat):
                chat.tokens.append(model.count(conversation, warn=chat.warnings.append))
            else:
                chat.tokens.append(sum(len(model.encode(text)) for text in texts))
                chat.warnings.append([])
        return chat
    except InputError as error:
        message = f"{document.source}, line {document.line}: {str(error).rstrip('.')}."
        if skip is None:
            raise InputError(f"{message} --skip-bad leaves such records out.") from None
        skip(message)
        return None
