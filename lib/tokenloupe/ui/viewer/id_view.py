"""Stored ids in the token view."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.ui.inputs import extra_tokenizers, tokenizers
from tokenloupe.ui.parts import charts, messages
from tokenloupe.ui.viewer.payload import Mark, Panel
from tokenloupe.ui.viewer.token_view import token_view

MOST_TOKENS = 50_000
_STRAYS_NAMED = 5


class Stretch(NamedTuple):
    """A run of tokens to mark, such as a document."""

    start: int
    end: int
    tag: str
    label: str


def colour_of(tokenizer: Tokenizer | None) -> str:
    """A shard's own tokenizer has the colour of its namesake in the sidebar, or else one that none has."""
    chosen = tokenizers.chosen()
    namesakes = [each.colour for each in chosen if tokenizer and each.spec == tokenizer.name]
    return namesakes[0] if namesakes else extra_tokenizers.spare_colour(chosen)


def show(
    tokenizer: Tokenizer,
    ids: NDArray[Any],
    stretches: Sequence[Stretch],
    *,
    key: str,
    height: int,
    offset: int = 0,
    trained: NDArray[np.bool_] | None = None,
) -> None:
    """Ids that the tokenizer lacks are named above the view, counting from `offset`, and left out of it.

    `trained` is a loss mask, with a value for each id.
    """
    ids = ids[:MOST_TOKENS]
    known = np.isin(ids, tokenizer.vocabulary.ids)
    if len(strays := np.flatnonzero(~known)):
        named = ", ".join(f"{ids[place]} at offset {offset + int(place):,}" for place in strays[:_STRAYS_NAMED])
        if len(strays) > _STRAYS_NAMED:
            named += ", …"
        messages.warning(
            f"Not drawn: {counted(len(strays), 'id')} that {tokenizer.name} does not have "
            f"({named}). The tokenizer or the dtype may be wrong."
        )
    split = tokenizer.split_ids(ids[known])
    colour = colour_of(tokenizer)
    edges = np.append(split.starts, len(split.data))[np.append(0, np.cumsum(known))]
    marks = [
        Mark(
            edges[each.start],
            edges[min(each.end, len(ids))],
            charts.NEUTRAL if number % 2 or trained is not None else colour,
            each.label,
            each.tag,
        )
        for number, each in enumerate(stretches)
        if each.start < len(ids)
    ]
    shading = None if trained is None else np.asarray(trained, bool)[:MOST_TOKENS][known]
    token_view([Panel(split, colour, marks=marks, trained=shading, stored=True)], key=key, height=height)
