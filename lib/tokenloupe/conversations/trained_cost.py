"""A conversation's cost, with the tokens that a fine-tuning run would learn from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokenloupe.conversations.cost import Chat, ChatCost
from tokenloupe.conversations.examples import TrainingExample
from tokenloupe.conversations.masks import MaskedChat, Masker
from tokenloupe.conversations.options import ChatOptions
from tokenloupe.conversations.template_args import parse_template_args
from tokenloupe.core.errors import InputError
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted

_IGNORED = -100  # the label of a token that is not trained on, in transformers
_SAID_BY_BOTH = ("control token", "tool calls", "tool definitions")  # the cost and the mask word these differently


@dataclass(frozen=True)
class TrainedCost:
    """One conversation, or one side of a pair, under one tokenizer. It has no mask unless one was asked for."""

    cost: ChatCost
    side: str = ""  # of a pair: chosen or rejected
    trained: NDArray[np.bool_] | None = None  # for each token of the cost's split
    mask_error: str = ""  # why a mask was asked for in vain

    @property
    def summary(self) -> str:
        side = f"{self.side.capitalize()}, " if self.side else ""
        trained = "" if self.trained is None else f", {self.trained.sum():,} trained on"
        return f"{side}{self.cost.summary}{trained}"

    @property
    def remarks(self) -> list[str]:
        return [*self.cost.remarks, *([f"No mask. {self.mask_error}"] if self.mask_error else [])]

    def to_json(self) -> dict[str, Any]:
        row = self.cost.to_json() | ({"side": self.side} if self.side else {})
        if self.trained is not None:
            labels = np.where(self.trained, self.cost.split.ids, _IGNORED).tolist()
            return row | {"trained_tokens": int(self.trained.sum()), "labels": labels, "mask_error": None}
        return row | {"trained_tokens": None, "labels": None, "mask_error": self.mask_error} if self.mask_error else row


def costs_of(
    tokenizer: Tokenizer, example: TrainingExample, template: str | None, options: ChatOptions
) -> list[TrainedCost]:
    """One, or the two of a pair. `template` is the template's text. A mask that is not found spoils no count."""
    template_args = parse_template_args(options.template_args)
    chat, found = Chat(tokenizer, template, template_args), []
    # An export adds no prompt for a reply.
    generation_prompt = bool(options.generation_prompt) if options.train_on else options.generation_prompt
    sides = ("",) if example.rejected is None else ("chosen", "rejected")
    for side, conversation in zip(sides, example.conversations, strict=True):
        cost = chat.cost(conversation, generation_prompt, add_special=options.add_special)
        if not options.train_on:
            found.append(TrainedCost(cost, side))
            continue
        try:
            masker = Masker(tokenizer, template, template_args, options.train_on, threads=1)
            masked = masker.mask(conversation, example.prompt_messages)
            found.append(_with_mask(cost, side, masked, len(tokenizer.added_before) if options.add_special else 0))
        except InputError as error:
            found.append(TrainedCost(cost, side, mask_error=str(error)))
    return found


def _with_mask(cost: ChatCost, side: str, masked: MaskedChat, start: int) -> TrainedCost:
    """The cost may have more tokens than an export: `start` of them before, and any number after."""
    end, warnings = start + len(masked.ids), list(cost.warnings)
    if not np.array_equal(cost.split.ids[start:end], masked.ids):
        raise InputError(
            f"{cost.split.tokenizer.name}: the template writes other tokens for a prompt than for training. "
            "Use --no-generation-prompt."
        )
    trained = np.zeros(len(cost.split), bool)
    trained[start:end] = masked.trained
    said = [topic for topic in _SAID_BY_BOTH if any(topic in warning for warning in warnings)]
    warnings += [each for each in masked.warnings if each not in warnings and not any(topic in each for topic in said)]
    if not trained.any():
        warnings.append("There is nothing to train on.")
    elif extra := len(trained) - len(masked.ids):
        warnings.append(f"An export leaves out the {counted(extra, 'token')} added around the conversation here.")
    if masked.unended:
        warnings.append("A trained reply has no end-of-turn token, so it does not teach the model to stop.")
    return TrainedCost(replace(cost, warnings=warnings), side, trained)
