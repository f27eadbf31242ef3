"""Totals and length percentiles of a corpus, in memory that does not grow with it."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby

from tokenloupe.conversations.conversation import Conversation, texts_of
from tokenloupe.conversations.cost import Chat, can_chat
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


def total(tallies: Iterable[Tally]) -> Tally:
    """Several tallies added into one."""
    together = Tally()
    for tally in tallies:
        together.bytes += tally.bytes
        together.conversations += tally.conversations
        together.lengths.update(tally.lengths)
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
    skip: Callable[[str], None] | None = None,
) -> list[dict[str | None, Tally]]:
    """For each tokenizer, a tally for each file, or for each value of the kept field `by` (None where it is absent).

    A conversation that is malformed, or that any template refuses, is reported to `skip` and left out for all.
    """
    encoders = [BulkEncoder(each, parse_special=parse_special, add_special=add_special) for each in tokenizers]
    results: list[dict[str | None, Tally]] = [{} for _ in tokenizers]
    chats = cache(
        lambda: [Chat(each, template) if template is not None or can_chat(each) else each for each in tokenizers]
    )
    for read in batched(documents, _BATCH_BYTES):
        batch: list[Document] = []
        chat_lengths: dict[int, list[int]] = {}
        for document in read:
            if "tools" in document.fields and "messages" in document.fields:
                if (each_models := _chat_tokens(document, chats(), skip)) is None:
                    continue
                chat_lengths[len(batch)] = each_models
            batch.append(document)
        is_chat = [index in chat_lengths for index in range(len(batch))]
        texts = ["" if chat else document.text for document, chat in zip(batch, is_chat, strict=True)]
        sizes = [utf8_size(document.text) for document in batch]
        runs = [(group, len(list(run))) for group, run in groupby(batch, lambda document: group_of(document, by))]
        for place, (encoder, tallies) in enumerate(zip(encoders, results, strict=True)):
            lengths, start = encoder.encode(texts, partial(_place_in, batch)).lengths.tolist(), 0
            for index, each_models in chat_lengths.items():
                lengths[index] = each_models[place]
            for group, count in runs:
                tally = tallies.get(group) or tallies.setdefault(group, Tally())
                tally.bytes += sum(sizes[start : start + count])
                tally.conversations += sum(is_chat[start : start + count])
                tally.lengths.update(lengths[start : start + count])
                start += count
            if by and len(tallies) > MAX_FIELD_VALUES:
                raise InputError(f"{by!r} has over {MAX_FIELD_VALUES:,} values. Group by a field that has fewer.")
    if by and any(list(tallies) == [None] for tallies in results):
        raise InputError(f"No document has a value for {by!r}. Check its spelling; dots reach nested fields.")
    return results


def _place_in(batch: list[Document], index: int) -> str:
    return place_of(batch[index])


def _chat_tokens(
    document: Document, models: Sequence[Chat | Tokenizer], skip: Callable[[str], None] | None
) -> list[int] | None:
    """A tokenizer without a template counts the messages' own text."""
    try:
        conversation = Conversation(document.fields["messages"], document.fields["tools"])
        texts = [text for message in conversation.messages for text in texts_of(message)]
        return [
            model.count(conversation) if isinstance(model, Chat) else sum(len(model.encode(text)) for text in texts)
            for model in models
        ]
    except InputError as error:
        message = f"{document.source}, line {document.line}: {str(error).rstrip('.')}."
        if skip is None:
            raise InputError(f"{message} --skip-bad leaves such records out.") from None
        skip(message)
        return None
