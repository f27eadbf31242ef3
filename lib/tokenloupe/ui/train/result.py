"""A finished training run in the list of jobs."""

import io
import zipfile
from pathlib import Path

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.jobs.queue import Job
from tokenloupe.jobs.train import Result, held_out_texts
from tokenloupe.training import quality, record
from tokenloupe.training.quality import Score
from tokenloupe.ui.inputs import tokenizers
from tokenloupe.ui.parts import charts, messages, page
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.workspace import paths
from tokenloupe.workspace.tokenizer_names import former_names

_HEADERS = ("Tokenizer", "Vocabulary", "Bytes per token", "Lost text")
_NEXT_STEPS = (
    ("See it on Splits", "splits", ":material/content_cut:"),
    ("Compare it", "compare", ":material/balance:"),
    ("Export with it", "export", ":material/output:"),
)


def draw(job: Job, buttons: Container) -> None:
    """A finished training's scores, with what can be done with it in `buttons`."""
    result, key = msgspec.convert(job.record.result, Result), job.folder.name
    result.name = former_names().get(result.name) or result.name
    folder = paths.saved_tokenizers() / result.name
    if not folder.is_dir() or (made := record.read_record(folder)).files != result.files:
        raise InputError(f"The workspace no longer holds this tokenizer: {result.name} was deleted or replaced.")
    messages.note("\n".join([f"{made.summary}, saved in {folder}", *made.notes, *result.reading_notes]))
    if result.warnings:
        messages.warning("\n".join(result.warnings))

    with buttons:
        for label, target, icon in _NEXT_STEPS:
            if st.button(label, key=f"{target}-{key}", icon=icon, on_click=_take, args=(result.name,)):
                page.switch_to(target)
        names = {*made.files, record.NAME}
        page.download("Download zip", f"{result.name}.zip", lambda: _zipped(folder, names), key=f"zip-{key}")
    if not result.scores:
        return
    table, curve = st.columns(2, gap="medium")
    with table, st.container(gap="xxsmall"):
        st.html(f"<b>On {show_size(made.held_out_bytes)} of held-out text</b>")
        messages.note("More bytes per token is better, unless it comes from losing text.")
        _table(job, result)
    with curve:
        _curve(result, key)
        if len(result.scores) <= len(job.record.request["sweep"]):
            messages.note("Sizes under the model's minimum, or past the size reached, are left out.")


def _take(name: str) -> None:
    tokenizers.add(name)
    st.session_state.export_wanted = name


def _zipped(folder: Path, names: set[str]) -> bytes:
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(folder.iterdir()):
            if file.name in names:
                archive.write(file, file.name)
    return data.getvalue()


@st.cache_data(max_entries=200, show_spinner="Scoring the held-out text…")
def _score(job_folder: Path, identity: tuple[str, int], _tokenizer: Tokenizer) -> Score:
    return quality.score(_tokenizer, held_out_texts(job_folder))


def _table(job: Job, result: Result) -> None:
    others = {each.spec: each for each in tokenizers.chosen()}
    own = others.pop(result.name, None)
    rows = [_row(result.name, own.colour if own else charts.NEUTRAL, result.scores[-1], weight=700)]
    for spec, tokenizer, colour in others.values():
        try:
            rows.append(_row(spec, colour, _score(job.folder, (spec, id(tokenizer)), tokenizer)))
        except InputError as error:
            messages.error(f"{spec} cannot be scored. {error}")
    head = "".join(f"<th>{name}</th>" for name in _HEADERS)
    st.html(f'<table class="loupe-table loupe-scores"><tr>{head}</tr>{"".join(rows)}</table>')


def _row(name: str, colour: str, score: Score, weight: int = 400) -> str:
    lost = f"{max(score.lost_share, 0.0001):.2%}" if score.lost_share else "none"
    figures = f"{score.vocab_size:,}", f"{score.bytes_per_token:.2f}", lost
    cells = "".join(f"<td>{figure}</td>" for figure in figures)
    label = f'<span style="color: {colour}">●</span> {messages.escaped(name)}'
    return f'<tr style="font-weight: {weight}"><td>{label}</td>{cells}</tr>'


def _curve(result: Result, key: str) -> None:
    if len(result.scores) < 2:
        return
    chart = charts.figure(x="Vocabulary size", y="Bytes per token", height=220)
    colour = next((each.colour for each in tokenizers.chosen() if each.spec == result.name), charts.NEUTRAL)
    sizes, compression, _ = zip(*result.scores, strict=True)
    tip = "%{x:,} tokens: %{y:.2f} bytes per token<extra></extra>"
    charts.line(chart, result.name, colour, sizes, compression, hovertemplate=tip)
    chart.update_layout(margin={"t": 8, "l": 50, "b": 44}, xaxis_tickformat=",")
    about = "Where the curve flattens, more tokens buy little."
    charts.show(chart, key=f"sweep-{key}", title="Compression against size", about=about)
