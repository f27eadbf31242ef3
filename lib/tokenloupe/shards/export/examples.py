"""From each fine-tuning record to its ids and its loss mask. The later stages only carry them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tokenloupe.conversations.examples import TrainingExample, example_in
from tokenloupe.conversations.masks import MaskedChat, Masker
from tokenloupe.conversations.masks.pair_prompt import prompt_length
from tokenloupe.conversations.template_args import parse_template_args
from tokenloupe.core.errors import InputError
from tokenloupe.core.stream_pool import StreamPool
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import UNIT, Document
from tokenloupe.shards.columns import LOSS_MASK, PAIR_PART, PairPart, TokenSequence
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.export.risks import ExampleFacts
from tokenloupe.shards.export.runs import runs

_BATCH_CHARACTERS, _BATCH_EXAMPLES = 2_000_000, 2_000
_UNTRAINED_IN_REPLY = (
    "A chosen or rejected reply holds tokens that are not to be trained on, such as a header or a tool's result. "
    "chosen_labels and rejected_labels mask them, but TRL's DPO trainer scores all of chosen_ids and rejected_ids."
)


class Refused(NamedTuple):
    """Stands for a record that is malformed, or that the template refuses."""

    message: str  # with its file and line


class ExampleEncoder:
    """Gives each example as one sequence. That of a pair is its prompt, its chosen reply and its rejected one."""

    def __init__(self, tokenizer: Tokenizer, options: ExportOptions, threads: int | None = None, now: str = "") -> None:
        """`options.template` must be the template's text. `now`, in ISO form, is the date that it may write."""
        self.tokenizer, self._pairs = tokenizer, options.pairs
        arguments = parse_template_args(options.template_args)
        self._masker = Masker(tokenizer, options.template, arguments, options.train_on, threads=threads, now=now)

    def start_fast_engine(self) -> bool:
        return self._masker.encoder.start_fast_engine()

    def name_engine(self) -> str:
        return self._masker.encoder.name_engine()

    def stream(self, documents: Iterable[Document]) -> Iterator[TokenSequence | Refused]:
        """Up to two batches are masked in threads, while the next is read and the last is written."""
        with StreamPool(2) as pool:
            running = None
            for batch in runs(documents, _BATCH_CHARACTERS, _BATCH_EXAMPLES):
                finished, running = running, pool.submit(self.encode, batch)
                yield from finished.result() if finished else ()
            yield from running.result() if running else ()

    def encode(self, batch: list[Document]) -> list[TokenSequence | Refused]:
        examples = list(map(self._example, batch))
        conversations = [
            (conversation, example.prompt_messages)
            for example in examples
            if isinstance(example, TrainingExample)
            for conversation in example.conversations
        ]
        masked = iter(self._masker.mask_batch(conversations))
        encoded: list[TokenSequence | Refused] = []
        for document, example in zip(batch, examples, strict=True):
            first = example if isinstance(example, InputError) else next(masked)
            second = next(masked) if self._pairs and isinstance(example, TrainingExample) else None
            if isinstance(first, InputError):
                encoded.append(_refused(document, first))
            elif isinstance(second, InputError):
                encoded.append(_refused(document, second))
            else:
                encoded.append(_single(document, first) if second is None else _pair(document, first, second))
        return encoded

    def _example(self, document: Document) -> TrainingExample | InputError:
        try:
            example = example_in(document)
        except InputError as error:
            return error
        if (example.rejected is not None) == self._pairs:
            return example
        this, first = ("no", "one") if self._pairs else ("a", "not")
        return InputError(f"This is {this} preference pair, and the first example is {first}. Export each kind apart")


def _refused(document: Document, error: InputError) -> Refused:
    return Refused(f"{document.place}: {str(error).rstrip('.')}.")


def _facts(document: Document, *chats: MaskedChat) -> ExampleFacts:
    return ExampleFacts(
        document.id,
        "",
        document.source,
        document.line,
        {UNIT: document.unit},
        length=max(len(chat.ids) for chat in chats),
        untrained=not all(map(_teaches, chats)),
        unended=any(chat.unended for chat in chats),
        warnings=tuple(dict.fromkeys(warning for chat in chats for warning in chat.warnings)),
        special_text=tuple(dict.fromkeys(chat.special_text for chat in chats if chat.special_text)),
    )


def _teaches(chat: MaskedChat) -> bool:
    """Nothing predicts a first token."""
    return 1 in chat.trained.tobytes()[1:]


def _single(document: Document, chat: MaskedChat) -> TokenSequence:
    facts = _facts(document, chat)
    facts.reply_ends = chat.reply_ends
    return TokenSequence(chat.ids, {LOSS_MASK: chat.trained.view(np.uint8)}, [(facts, len(chat.ids), True)])


def _pair(document: Document, chosen: MaskedChat, rejected: MaskedChat) -> TokenSequence:
    prompt = prompt_length(chosen, rejected)
    ids = np.concatenate([chosen.ids, rejected.ids[prompt:]])
    sizes = (prompt, len(chosen.ids) - prompt, len(rejected.ids) - prompt)
    columns = {
        LOSS_MASK: np.concatenate([chosen.trained, rejected.trained[prompt:]]).view(np.uint8),
        PAIR_PART: np.repeat(np.array(list(PairPart), np.uint8), sizes),
    }
    facts = _facts(document, chosen, rejected)
    facts.reply_ends = (*chosen.reply_ends, *rejected.reply_ends)
    if not all(chat.trained[prompt : max(chat.reply_ends, default=0)].all() for chat in (chosen, rejected)):
        facts.warnings += (_UNTRAINED_IN_REPLY,)
    return TokenSequence(ids, columns, [(facts, len(ids), True)])
