"""The answer in one line, and the ways to take it along."""

import json
import shlex
from functools import partial

import streamlit as st

from tokenloupe.analysis.agreement import sides
from tokenloupe.analysis.agreement.check import Agreement
from tokenloupe.loading.spec import saved_names
from tokenloupe.ui.agreement import checklist
from tokenloupe.ui.agreement.question import IDS_FILE, Question
from tokenloupe.ui.inputs import read_options
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.short_names import short


def show(result: Agreement, question: Question) -> None:
    """The verdict, as a banner."""
    mark, look = ("✓", "loupe-success") if result.agree else ("≠", "loupe-warning")
    words = short(result.verdict(question.first.spec, question.other_name))
    if question.strict:  # saved ids have no parts to check
        words += f" {result.checklist_verdict()}"
    st.html(f'<div class="loupe-message {look} agreement-verdict" role="status">{mark} {messages.escaped(words)}</div>')
    if question.strict:
        checklist.overview(result)
    for warning in result.warnings:
        messages.warning(warning)


def offer_lines(result: Agreement, question: Question, documents: Corpus | None) -> None:
    if result.agree or result.documents != 1 or not (question.listing and documents):
        return
    if warning := documents.compute("lines", question.listing, partial(sides.joined_lines, listing=question.listing)):
        with page.toolbar(vertical_alignment="center"):
            messages.warning(warning)
            read_options.offer_lines()


def take_along(result: Agreement, question: Question, documents: Corpus | None) -> None:
    """The command that repeats the check, and its downloads."""
    with st.container(gap="xsmall"):
        about = "Check it in CI: the command exits with 1 on a difference."
        if local := [spec for spec in question.specs if spec.partition("#")[0] in saved_names()]:
            about += f" On another machine, write a file's path in place of {' and '.join(local)}."
        messages.note(about)
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="agreement-command"):
            command = ["tokenloupe", *question.arguments, *(documents.arguments if documents else [])]
            lines = shlex.join(command)
            st.code(lines, language="bash", wrap_lines=True, height=110 if lines.count("\n") > 2 else "content")
            with st.container(width=150):
                page.menu_download(
                    "Download JSON", "agreement.json", lambda: json.dumps(result.to_json(), ensure_ascii=False).encode()
                )
                if listing := question.listing:
                    page.menu_download(f"Download {IDS_FILE}", IDS_FILE, listing.encode)
