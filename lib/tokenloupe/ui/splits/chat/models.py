"""Which models the Chat mode shows. Most tokenizers have no chat template, and it must still open on an example."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenloupe.conversations.cost import can_chat
from tokenloupe.conversations.prompts import has_format
from tokenloupe.conversations.templates import CHATML
from tokenloupe.core.errors import InputError
from tokenloupe.ui.inputs import extra_tokenizers
from tokenloupe.ui.parts.palette import Chosen

EXAMPLE = "smollm2"


class Lineup(NamedTuple):
    """The tokenizers to show, and a remark on any that were left out or added."""

    models: list[Chosen]
    template: str | None  # for all of them, in place of their own
    remark: str


def lineup(chosen: Sequence[Chosen], pasted: str) -> Lineup:
    """Picks those that can chat. A `pasted` template makes all of them able."""
    if pasted.strip():
        return Lineup(list(chosen), pasted, "Every tokenizer uses your own template.")
    able = [each for each in chosen if can_chat(each.tokenizer)]
    left_out = ", ".join(each.spec for each in chosen if each not in able)
    remark = f"No chat template: {left_out}." if left_out else ""
    if not any(has_format(each.tokenizer) for each in able) and (example := _example(chosen)):
        return Lineup([example, *able], None, f"{remark} {EXAMPLE} is added as an example of a real template.".strip())
    if able:
        return Lineup(able, None, remark)
    return Lineup(list(chosen), CHATML, f"{remark} Plain ChatML stands in, so these are no real model's counts.")


def _example(chosen: Sequence[Chosen]) -> Chosen | None:
    try:
        return extra_tokenizers.load(EXAMPLE, chosen) if extra_tokenizers.can_be_had(EXAMPLE) else None
    except InputError:
        return None
