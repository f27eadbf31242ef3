"""Replies in Mistral's format. We write that ourselves, so there is nothing to find out."""

from collections.abc import Container

from tokenloupe.conversations.conversation import Conversation
from tokenloupe.conversations.masks.outline import UncertainMaskError
from tokenloupe.conversations.masks.replies import Passage
from tokenloupe.conversations.tekken import tekken_turns


def tekken_passages(conversation: Conversation, version: int, *chosen: Container[int]) -> list[Passage]:
    """Each message's whole turn. Messages that make one turn must be all in, or all out of, each of `chosen`."""
    numbered = [each | {"number": number} for number, each in enumerate(conversation.messages)]
    passages, end = [], 0
    for run, pieces in tekken_turns(Conversation(numbered, conversation.tools), version):
        start, numbers = end, [each["number"] for each in run]
        end += sum(len((each if isinstance(each, str) else each.text).encode()) for each in pieces)
        if any(len({number in group for number in numbers}) > 1 for group in chosen):
            raise UncertainMaskError(f"the format joins message {numbers[0] + 1} with the next, to make one turn")
        is_ended = not any(each.get("prefix") for each in run)
        passages += [Passage(number, start, end, is_ended or number != numbers[-1]) for number in numbers]
    return passages
