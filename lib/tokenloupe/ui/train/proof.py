"""What a conversion can do and what it proved: the formats, the checklist, and the smallest differing input."""

from collections.abc import Mapping

import streamlit as st

from tokenloupe.analysis.characters import visible
from tokenloupe.analysis.conversion.options import Target
from tokenloupe.analysis.conversion.outcome import Mismatch, ReaderCheck
from tokenloupe.core.wording import counted
from tokenloupe.jobs.convert import Result
from tokenloupe.ui.parts import charts, facts, messages
from tokenloupe.ui.train import chips, next_steps, task

_USES = {
    "tokenizer.json": "For transformers and tokenizers.",
    "tiktoken": "Ranks, with the pattern and the special tokens.",
    "sentencepiece": "A .model file.",
    "gguf": "The vocabulary alone, for llama.cpp.",
}
_GREEN, _RED = "#1fae7f", "#f0383f"
_LONGEST_SHOWN = 300  # characters


def targets(obstacles: Mapping[Target, str | None], chosen: Target) -> None:
    cards = []
    for target, obstacle in obstacles.items():
        label = f"<b>{target}</b>" if target == chosen else target
        about = f"Not possible: {obstacle}." if obstacle else _USES[target]
        cards.append(facts.card("#8a93a855" if obstacle else _GREEN, f"{'✗' if obstacle else '✓'} {label}", about))
    facts.row(cards, "train-targets")


def show(result: Result, source: str, target: Target, *, if_same: str, if_different: str) -> None:
    """`if_same` and `if_different` end the verdict with what becomes of the files."""
    smallest = next((check.smallest for check in result.checks if check.smallest), None)
    if smallest:
        messages.warning(f"{source} as {target} gives other ids. {if_different}")
    else:
        messages.success(f"{source} as {target} gives the same ids. {if_same}".strip())
    rows = [_check_row(check) for check in result.checks]
    rows += [_row("–", charts.NEUTRAL, "Not carried over", lost) for lost in result.not_carried]
    with st.container(gap="xxsmall"):
        st.html("<b>Checklist</b>")
        messages.note("Each reader gets only the written files: on hard cases, and on texts built from the vocabulary.")
        st.html(f'<table class="train-rows train-checks">{"".join(rows)}</table>')
    if smallest:
        _difference(result, smallest, source, target)
    task.tell(result.notes, result.warnings)


def _check_row(check: ReaderCheck) -> str:
    texts = counted(check.texts, "text")
    if check.differing:
        return _row("✗", _RED, check.reader, f"Other ids on {check.differing:,} of {texts}.")
    return _row("✓", _GREEN, check.reader, f"The same ids on all {texts}.")


def _row(mark: str, colour: str, subject: str, said: str) -> str:
    head = f'<b style="color: {colour}">{mark}</b> {messages.escaped(subject)}'
    return f"<tr><td>{head}</td><td>{messages.escaped(said)}</td></tr>"


def _difference(result: Result, smallest: Mismatch, source: str, target: Target) -> None:
    text = visible(smallest.text[:_LONGEST_SHOWN]) + ("…" if smallest.text[_LONGEST_SHOWN:] else "")
    rows = {counted(len(smallest.text), "character"): f"<code>{messages.escaped(text)}</code>"}
    for name, tokens in ((source, result.source_tokens), (f"as {target}", result.result_tokens)):
        drawn = chips.as_html(tokens, next_steps.colour_of(name), with_ids=True) if tokens else "No tokens."
        rows[name] = "It cannot encode this text." if tokens is None else drawn
    body = "".join(f"<tr><td>{messages.escaped(name)}</td><td>{cell}</td></tr>" for name, cell in rows.items())
    with st.container(gap="xxsmall"):
        st.html("<b>The smallest input that differs</b>")
        if not smallest.is_minimal:
            messages.note("Shrinking ran out of time, so there may be a smaller one.")
        st.html(f'<table class="train-rows train-difference">{body}</table>')
