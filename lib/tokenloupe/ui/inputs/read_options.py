"""The reader's options as a form, and as answers to its errors. They belong to one set of files."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.documents.fields import SEVERAL_FIELDS_ADVICE
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.report import ReadReport
from tokenloupe.ui.parts import messages, page
from tokenloupe.ui.parts.controls import Form

_MOST_OFFERED = 12
_TEXT_FIELD, _MORE_TEXT_FIELDS = "read-text_field", "read-more_text_fields"
_UNANSWERED: dict[str, object] = {
    "read-per": "file",
    "read-separator": "",
    _TEXT_FIELD: "",
    _MORE_TEXT_FIELDS: [],
    "read-id_field": "",
    "read-encoding": "",
    "read-format": None,
    "read-skip_bad": False,
    "read-no_header": False,
    "read-quoting": None,
}


@dataclass
class Answers:
    """Which files the form's values were given for, and the values for the session's earlier files.

    A new session has no earlier files, so it takes the values that a reload or a link restores.
    """

    files: Hashable
    origin: str
    found: bool = False  # whether there were such files
    earlier: dict[Hashable, dict[str, object]] = field(default_factory=dict)


def answers_for(origin: str, files: Hashable) -> Answers:
    """Before `form`: other files start with no answers, and earlier ones get theirs back."""
    state = st.session_state
    answers: Answers = state.setdefault("read_answers", Answers(files, origin))
    if files == answers.files:
        return answers
    if answers.found:
        answers.earlier[answers.files] = {key: state.get(key, blank) for key, blank in _UNANSWERED.items()}
    given_in_advance = origin == answers.origin and not answers.found
    if files in answers.earlier or not given_in_advance:
        state.update(answers.earlier.pop(files, _UNANSWERED))
    answers.files, answers.origin, answers.found = files, origin, False
    return answers


def form(*, own_files: bool) -> Form[ReadOptions]:
    """Fields, formats and encodings apply only to the user's own files."""
    asked = Form(ReadOptions, "read")
    with st.popover("Read as"):
        asked.ask("per")
        asked.ask("separator")
        if own_files:
            left, right = st.columns(2)
            with left:
                first = asked.ask("text_field")
                asked.ask("encoding")
            with right:
                asked.ask("id_field")
                asked.ask("format")
            if more := _more_text_fields():
                # The last wins, and a later answer must not change how an earlier file is read.
                asked.values["text_field"] = ([first, *more] if first else more)[::-1]
            left, right = st.columns(2, vertical_alignment="bottom")
            with left:
                asked.ask("quoting")
            with right, st.container(gap="xxsmall"):
                asked.ask("no_header")
                asked.ask("skip_bad")
    return asked


def _more_text_fields() -> list[str]:
    kept = page.kept(_MORE_TEXT_FIELDS, holds=list[str])
    return st.multiselect(
        "Other text fields",
        st.session_state.get(_MORE_TEXT_FIELDS, []),
        accept_new_options=True,
        select_all=False,
        placeholder="For files that lack the text field",
        help="Each file uses the first that it has.",
        **kept,
    )


def show_error(error: InputError, *, key: str, several_files: bool) -> None:
    """The error, with a button for each way out that it names."""
    state = st.session_state
    advice = "Files that have a field chosen earlier keep it." if several_files else ""
    messages.error(str(error).replace(SEVERAL_FIELDS_ADVICE, advice))
    offers: list[tuple[str, str, object]] = []
    for name in getattr(error, "candidates", ())[:_MOST_OFFERED]:
        label = f"Use {messages.literal(name)}"
        if several_files and state.get(_TEXT_FIELD):  # another file may need the field that is already chosen
            offers.append((label, _MORE_TEXT_FIELDS, [*state.get(_MORE_TEXT_FIELDS, []), name]))
        else:
            offers.append((label, _TEXT_FIELD, name))
    if "--input-format text" in str(error):
        offers.append(("Read it as plain text", "read-format", "text"))
    if "--quoting none" in str(error):
        offers.append(("Quotes are text", "read-quoting", "none"))
    if "--quoting csv" in str(error):
        offers.append(("Quotes enclose cells", "read-quoting", "csv"))
    if "--skip-bad" in str(error):
        offers.append(("Skip bad records", "read-skip_bad", True))
    with st.container(horizontal=True, gap="xsmall"):
        if "`export` read them whole" in str(error) and st.button("Export as fine-tuning data", key=f"examples-{key}"):
            state.export_kind = "Fine-tuning data"
            page.switch_to("export")
        for number, (label, control, value) in enumerate(offers):
            st.button(label, key=f"offer-{key}-{number}", on_click=_answer, args=(control, value))


def offer_html(report: ReadReport) -> None:
    """A button for the note that says web pages were read with their markup."""
    if not st.session_state.get("read-format") and any("--input-format html" in note for note in report.notes):
        st.button("Read web pages without their markup", on_click=_answer, args=("read-format", "html"))


def offer_lines() -> None:
    """A button that makes each line a document."""
    st.button("Read each line as a document", on_click=_answer, args=("read-per", "line"))


def _answer(control: str, value: object) -> None:
    st.session_state[control] = value
    st.rerun()  # the whole page: a fragment alone would read again with the options that it was given before
