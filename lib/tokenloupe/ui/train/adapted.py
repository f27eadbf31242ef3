"""What extending and pruning both show: the change in tokens, against the size, by file, and token by token."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st

from tokenloupe.training.gain import Gain, total
from tokenloupe.training.token_lists import ListedToken
from tokenloupe.ui.parts import facts
from tokenloupe.ui.train import chips, figures, next_steps


class Wording(NamedTuple):
    """What a task calls the parts of its result."""

    curve_title: str
    curve_about: str
    curve_axis: str
    tokens_title: str
    token_detail: str
    english: str  # what happens to some of an English text's tokens


class Adaptation(NamedTuple):
    """The figures of one result."""

    sizes: tuple[int, int]  # of the vocabulary, before and after
    about_size: str
    measured_on: str
    gains: Sequence[Gain]
    english_share: float
    curve: Sequence[tuple[int, float]]
    tokens: Sequence[ListedToken]


def show(name: str, found: Adaptation, wording: Wording, key: str) -> None:
    """`name` is the new tokenizer's, which decides the colour."""
    whole, colour, (before, after) = total(found.gains), next_steps.colour_of(name), found.sizes
    facts.show(
        {
            f"tokens on the {found.measured_on}: {whole.before:,} → {whole.after:,}": figures.change(whole),
            f"tokens in the vocabulary; {found.about_size}": f"{before:,} → {after:,}",
            f"of an English text's tokens {wording.english}": f"{found.english_share:.1%}",
        }
    )
    by_size, by_file, tokens = st.columns([3, 4, 3])
    with by_size:
        figures.curve(
            found.curve,
            colour,
            y=wording.curve_axis,
            spelled=".1~%",
            title=wording.curve_title,
            about=wording.curve_about,
            key=key,
            chosen=after if after < before else None,  # an extension's curve ends at its size
        )
    with by_file:
        figures.gains(found.gains, colour, about=f"On the {found.measured_on}.", key=key)
    with tokens:
        chips.listed(wording.tokens_title, found.tokens, colour, key=key, detail=wording.token_detail)
