"""Boundaries that no token may cross: their controls and their preview. A page never takes code."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import streamlit as st

from tokenloupe.documents.document import Document
from tokenloupe.training.boundaries import RULES, cutter, describe_encoding
from tokenloupe.training.options import APPLIES_TO, Model, TrainOptions
from tokenloupe.ui.parts import messages, page

_SHOWN = 240  # characters
_EXAMPLE = "parseHTTPResponse took 1250ms in Tokyo東京, didn't it?"
_RULE_LABELS = {"digits": "Digits", "scripts": "Script changes", "camelcase": "camelCase", "punctuation": "Punctuation"}
_CUT = '<span class="loupe-cut" style="border-left: 2px solid #ec8a1e; margin: 0 2px"></span>'
_BOX = "background: #8a93a81f; font-family: monospace; line-height: 1.6"


def form(model: Model) -> dict[str, Any]:
    """Draws the choice of places that no token may cross, and gives it as training options."""
    if model not in APPLIES_TO["rules"]:
        return {}
    with page.toolbar(gap="small"):
        ways, about = ["None", "Rules", "Regex", "Delimiter"], "Places that no learned token may cross."
        way = st.segmented_control(
            "Boundaries", ways, default="None", required=True, help=about, **page.kept("train-cuts", among=ways)
        )
        if way == "Rules":
            rules = st.pills(
                "Cut at",
                list(RULES),
                selection_mode="multi",
                default=["digits", "camelcase"],
                format_func=_RULE_LABELS.__getitem__,
                **page.kept("train-rules", holds=list[str], among=RULES),
            )
            return {"rules": tuple(name for name in RULES if name in rules)}
        if way == "Regex":
            label = "Cut before and after each match"
            return {"regex": st.text_input(label, r"\d{1,3}", live=True, **page.kept("train-regex", 360)) or None}
        if way == "Delimiter":
            label = "The mark of a cut in the documents"
            return {"delimiter": st.text_input(label, "|", live=True, **page.kept("train-delimiter", 360)) or None}
    return {}


def opening(documents: Iterator[Document]) -> str:
    """The start of the first document that has text."""
    return next((each.text[:_SHOWN] for each in islice(documents, 1000) if each.text.strip()), "")


def preview(options: TrainOptions, start: str) -> None:
    """Shows where the options cut an example."""
    if not (when_encoding := describe_encoding(options)):
        return
    cut = cutter(options)
    example = f"un{options.delimiter}break{options.delimiter}able words" if options.delimiter else _EXAMPLE
    own, theirs = st.columns(2)
    with own, st.container(gap="xsmall"):
        typed = st.text_input(
            "Try the cuts on", placeholder=example, max_chars=1000, live=True, **page.kept("train-trial")
        )
        _draw(cut(typed or example))
    if start:
        with theirs, st.container(gap="xsmall"):
            messages.note("The start of the documents")
            _draw(cut(start))
    messages.note(when_encoding)


def _draw(pieces: list[str]) -> None:
    text = _CUT.join(messages.escaped(piece).replace("&#10;", "↵") for piece in pieces)
    st.html(f'<div class="loupe-message loupe-cuts" style="{_BOX}">{text}</div>')
