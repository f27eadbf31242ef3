"""A tokenizer that was trained from nothing: its preview, and its card in the list of jobs."""

from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.jobs.queue import Job
from tokenloupe.jobs.train import Result, held_out_texts
from tokenloupe.training import quality, record
from tokenloupe.training.boundaries import describe_encoding
from tokenloupe.training.quality import FileScore, Score
from tokenloupe.training.request import TrainingOutcome
from tokenloupe.training.token_lists import learned_tokens
from tokenloupe.ui.inputs import extra_tokenizers, tokenizers
from tokenloupe.ui.parts import messages
from tokenloupe.ui.parts.short_names import short
from tokenloupe.ui.parts.streamlit_internals import Container
from tokenloupe.ui.train import chips, figures, next_steps, task

_HEADERS = ("Tokenizer", "Vocabulary", "Bytes per token", "Lost text")


def draw_preview(name: str, outcome: TrainingOutcome) -> None:
    run = outcome.run
    texts = quality.held_out_texts(run)
    _figures(name, run.tokenizer, outcome.scores, outcome.file_scores, "preview")
    _table(name, outcome.scores, run.record, lambda each: quality.score(each, texts))
    said_below = describe_encoding(run.record.options)  # by the boundaries' own controls
    task.tell([_summary(run.record), *(note for note in outcome.notes if note != said_below)], outcome.warnings)


def draw(job: Job, buttons: Container) -> None:
    """A finished training's scores, with what can be done with it in `buttons`."""
    result = msgspec.convert(job.record.result, Result)
    folder = next_steps.saved_folder(result.name, lambda each: record.read_record(each).files == result.files)
    made = record.read_record(folder)
    with buttons:
        next_steps.buttons(job, folder, {*made.files, record.NAME})
    trained = extra_tokenizers.load(str(folder), []).tokenizer
    _figures(folder.name, trained, result.scores, result.file_scores, job.folder.name)
    _table(folder.name, result.scores, made, lambda each: _score(job.folder, (each.name, id(each)), each))
    notes = [f"{_summary(made)}, saved in {folder}", *made.notes, *result.reading_notes]
    if 0 < len(result.scores) <= len(job.record.request["sweep"]):
        notes.append("The chart leaves out sizes under the model's minimum, or past the size reached.")
    task.tell(notes, result.warnings)


def _summary(made: record.TrainingRecord) -> str:
    pattern = made.options.pattern
    return f"{made.summary}, with the split pattern {pattern}" if pattern else made.summary


def _figures(name: str, trained: Tokenizer, scores: Sequence[Score], by_file: Sequence[FileScore], key: str) -> None:
    """A run with no sweep or no held-out text has fewer columns."""
    colour = next_steps.colour_of(name)
    columns = iter(st.columns(1 + (len(scores) > 1) + bool(by_file)))
    if len(scores) > 1:
        with next(columns):
            figures.curve(
                [(each.vocab_size, each.bytes_per_token) for each in scores],
                colour,
                y="Bytes per token",
                spelled=".2f",
                title="Compression against size",
                about="Where it flattens, more tokens buy little.",
                key=key,
            )
    if by_file:
        with next(columns):
            figures.file_scores(by_file, colour, key=key)
    with next(columns):
        chips.listed("Learned tokens", learned_tokens(trained), colour, key=key)


@st.cache_data(max_entries=200, show_spinner="Scoring the held-out text…")
def _score(job_folder: Path, identity: tuple[str, int], _tokenizer: Tokenizer) -> Score:
    return quality.score(_tokenizer, held_out_texts(job_folder))


def _table(
    name: str, scores: Sequence[Score], made: record.TrainingRecord, score: Callable[[Tokenizer], Score]
) -> None:
    if not scores:
        return
    rows = [_row(name, next_steps.colour_of(name), scores[-1], weight=700)]
    for spec, tokenizer, colour in tokenizers.chosen():
        try:
            if spec != name:
                rows.append(_row(spec, colour, score(tokenizer)))
        except InputError as error:
            messages.error(f"{spec} cannot be scored. {error}")
    with st.container(gap="xxsmall"):
        st.html(f"<b>On {show_size(made.held_out_bytes)} of held-out text</b>")
        messages.note("More bytes per token is better, unless it comes from losing text.")
        head = "".join(f"<th>{header}</th>" for header in _HEADERS)
        st.html(f'<table class="loupe-table loupe-scores"><tr>{head}</tr>{"".join(rows)}</table>')


def _row(name: str, colour: str, score: Score, weight: int = 400) -> str:
    lost = f"{max(score.lost_share, 0.0001):.2%}" if score.lost_share else "none"
    values = f"{score.vocab_size:,}", f"{score.bytes_per_token:.2f}", lost
    cells = "".join(f"<td>{value}</td>" for value in values)
    label = f'<span style="color: {colour}">●</span> {messages.escaped(short(name))}'
    return f'<tr style="font-weight: {weight}"><td>{label}</td>{cells}</tr>'
