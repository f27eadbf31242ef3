"""The parts of the two sides, as a checklist, with examples of each failure."""

from dataclasses import replace

import streamlit as st

from tokenloupe.analysis.agreement.check import Agreement
from tokenloupe.analysis.agreement.parts import PartCheck, PartExample
from tokenloupe.core.errors import InputError
from tokenloupe.ui.agreement import examples
from tokenloupe.ui.agreement.question import Question
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.short_names import short

_MARKS = {"passed": "✓", "failed": "✗", "not checked": "–"}


def _mark(check: PartCheck) -> str:
    look = check.status.replace(" ", "-")
    return f'<span class="agreement-mark {look}" role="img" aria-label="{check.status}">{_MARKS[check.status]}</span>'


def overview(result: Agreement) -> None:
    """Every part's result, in one line."""
    parts = "".join(f"<span>{_mark(each)} {each.part.capitalize()}</span>" for each in result.checklist)
    st.html(f'<div class="agreement-overview">{parts}</div>')


def show(result: Agreement, question: Question) -> None:
    """A line for each part. Those that failed unfold."""
    with st.container(border=True, gap="xsmall"):
        st.html('<div class="agreement-heading"><b>Checklist</b></div>')
        messages.note("Equal ids on some texts do not make two tokenizers the same. So each part is compared too.")
        for check in result.checklist:
            said = f"Not checked. {check.summary}" if check.status == "not checked" else check.summary
            st.html(
                f'<div class="agreement-part">{_mark(check)}<b>{check.part.capitalize()}</b>'
                f"<span>{messages.escaped(short(said))}</span></div>"
            )
            if check.examples:
                _findings(check, question)


def _row(tag: str, *cells: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{messages.escaped(cell)}</{tag}>" for cell in cells) + "</tr>"


def _findings(check: PartCheck, question: Question) -> None:
    name = check.part.replace(" ", "-")
    key = f"agreement-{name}"
    with st.container(key=f"agreement-findings-{name}", gap="xsmall"):
        head = _row("th", "", short(question.first.spec), short(question.other_name))
        rows = "".join(_row("td", each.subject, each.ours, each.theirs) for each in check.examples)
        st.html(f'<table class="loupe-table agreement-findings">{head}{rows}</table>')
        shown = {f"Example {number}": each for number, each in enumerate(check.examples, 1) if each.text}
        if not (shown and question.second):
            return
        fold = st.expander("See the tokens", key=f"{key}-fold", on_change="rerun", type="compact")
        if fold.open:
            with fold:
                _tokens(shown, question, key)


def _tokens(findings: dict[str, PartExample], question: Question, key: str) -> None:
    names = list(findings)
    with st.container(horizontal=True, vertical_alignment="center"):
        kept = page.kept(f"{key}-example", among=names, scope=names)
        name = st.segmented_control(
            "Example", names, default=names[0], required=True, label_visibility="collapsed", **kept
        )
        found = findings[name]
        asked = replace(question, parse_special=found.parse_special, add_special=found.add_special)
        examples.splits_button(found.text or "", asked, key=f"{key}-splits")
    try:
        examples.view(asked, found.text or "", 0, [], key=f"{key}-view", height=150)
    except InputError as error:  # one side refuses the text, which may be the very difference
        messages.error(str(error))
