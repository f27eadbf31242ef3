"""The causes, and one example at a time: shrunk, and where it was found."""

from difflib import SequenceMatcher
from functools import lru_cache

import streamlit as st

from tokenloupe.analysis.agreement.check import Agreement, Difference
from tokenloupe.analysis.agreement.excerpts import excerpt
from tokenloupe.analysis.agreement.sides import IdList
from tokenloupe.analysis.agreement.stages import STAGES
from tokenloupe.core.differences import first_difference
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.core.wording import counted, quoted, quoted_token
from tokenloupe.ui.agreement.cases import choose_only
from tokenloupe.ui.agreement.question import Question
from tokenloupe.ui.inputs import extra_tokenizers, shared_text
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.short_names import short
from tokenloupe.ui.viewer.payload import Panel
from tokenloupe.ui.viewer.token_view import token_view

_TOKENS_LISTED = 8
_CODE = "color: inherit; background: #8a93a822; font-size: 0.8rem; white-space: pre"


def show(result: Agreement, question: Question) -> None:
    """The causes of a disagreement to pick from, and the examples of the one picked."""
    if not result.causes:
        return
    causes = {
        f"**{cause.stage.capitalize()}** · {counted(cause.documents, 'document')}": cause for cause in result.causes
    }
    explained = [STAGES[cause.stage] for cause in result.causes]
    kept = page.kept("agreement-cause", among=causes, scope=list(causes))
    cause = causes[
        st.radio("Causes", list(causes), captions=explained, label_visibility="collapsed", width="stretch", **kept)
    ]
    with st.container(border=True):
        with (row := st.container(horizontal=True, vertical_alignment="center")):
            names = [f"Example {number}" for number in range(1, len(cause.examples) + 1)]
            name = names[0]
            if len(names) > 1:
                kept = page.kept("agreement-example", among=names, scope=(cause.stage, names))
                name = st.segmented_control(
                    "Example", names, default=name, required=True, label_visibility="collapsed", **kept
                )
        example = cause.examples[names.index(name)]
        if example.minimal is not None and example.theirs is not None:
            with row:
                _heading(
                    "Minimal input" if example.is_minimal else "Shrunk until time ran out", quoted(example.minimal)
                )
                splits_button(example.minimal, question)
            _ids(question, example.ours, example.theirs)
            view(question, example.minimal, 0, example.theirs, key="agreement-minimal", height=150)
        _in_context(example, question)


def _in_context(example: Difference, question: Question) -> None:
    ours, theirs = example.document_ids
    _heading("In context", example.place)
    if example.minimal is None:
        messages.note("Saved ids cannot be shrunk: nothing says what they would be for another text.")
        _ids(question, ours, theirs or [])
    view(question, example.text, example.offset, theirs or [], key="agreement-context", height=260)


def _heading(title: str, detail: str) -> None:
    detail = f'<code style="{_CODE}; margin-left: 0.8em; white-space: pre-wrap">{messages.escaped(detail)}</code>'
    st.html(f'<div class="agreement-heading"><b>{title}</b>{detail}</div>')


def splits_button(text: str, question: Question, key: str | None = None) -> None:
    """Carries the text and the two tokenizers to Splits."""

    def take() -> None:
        choose_only(*question.specs)
        shared_text.draft().replace(text)
        st.session_state.agreement_leaves = True

    about = "Switch on the same special tokens there." if any(question.switches.values()) else None
    st.button("Open on Splits", icon=":material/content_cut:", on_click=take, help=about, key=key)


def leave_if_asked() -> None:
    """A callback cannot switch pages, so the page does it first thing."""
    if st.session_state.pop("agreement_leaves", False):
        page.switch_to("splits")


def _ids(question: Question, ours: IdList, theirs: IdList) -> None:
    """Each side's tokens over their ids, from just before the first that differs."""
    start, rows = max(first_difference(ours, theirs) - 2, 0), ""
    for name, reader, ids, others in (
        (question.first.spec, question.first, ours, theirs),
        (question.other_name, question.second or question.first, theirs, ours),
    ):
        vocabulary = reader.tokenizer.vocabulary
        cells = ["…"] if start else []
        near = slice(start, start + 2 * _TOKENS_LISTED)
        runs = SequenceMatcher(None, ids[near], others[near]).get_matching_blocks()
        for place, token_id in enumerate(ids[near][:_TOKENS_LISTED]):
            piece = (
                quoted_token(show_bytes(vocabulary.token_bytes[token_id]), 16) if token_id in vocabulary else "no token"
            )
            look = "opacity: 0.6" if any(run.a <= place < run.a + run.size for run in runs) else "font-weight: 700"
            cells.append(
                f'<code style="{_CODE}">{messages.escaped(piece)}</code> <span style="{look}">{token_id}</span>'
            )
        if len(ids) > start + _TOKENS_LISTED:
            cells.append("…")
        if not ids:
            cells.append("no ids")
        joined = "".join(f'<td style="padding: 1px 0 1px 20px; white-space: pre">{cell}</td>' for cell in cells)
        rows += f'<tr><td style="white-space: nowrap">{messages.escaped(short(name))}</td>{joined}</tr>'
    st.html(f'<div class="agreement-ids" style="overflow-x: auto; font-size: 0.9rem"><table>{rows}</table></div>')


def view(question: Question, text: str, offset: int, theirs: IdList, *, key: str, height: int) -> None:
    """Both sides' tokens around `offset`, aligned."""
    token_view(_panels(question, text, offset, tuple(theirs)), key=key, mode="aligned", height=height)


@lru_cache(maxsize=4)  # a long document takes seconds to split
def _panels(question: Question, text: str, offset: int, theirs: tuple[int, ...]) -> list[Panel]:
    first, second = question.first, question.second
    one, other = excerpt(
        text, offset, first.tokenizer, second.tokenizer if second else None, list(theirs), **question.switches
    )
    colour = second.colour if second else extra_tokenizers.spare_colour([first])
    return [Panel(one, first.colour, first.spec), Panel(other, colour, question.other_name)]
