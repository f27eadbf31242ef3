"""The weights of an export's inputs, and the mix that they give."""

import glob
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import streamlit as st

from tokenloupe.core.errors import InputError
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.manifest import MixtureRecord
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import charts, exposure, messages, page, sources

_MOST_INPUTS, _COLUMNS = 24, 6
_LEAST, _MOST = 0.0, 1e9
_Weight = Annotated[float, msgspec.Meta(ge=_LEAST, le=_MOST)]


def ask(documents: Corpus) -> tuple[Corpus, tuple[float, ...]]:
    """Draws the switch and the weights. Gives the inputs that have a weight, and those weights."""
    if len(documents.files) < 2:
        return documents, ()
    about = "Give each input a share of the tokens. A folder's files and subfolders are its inputs, as are a glob's."
    if not st.toggle("Mix by weight", help=about, **page.kept("export-mix", holds=bool)):
        return documents, ()
    named = _inputs_of(documents)
    if not 1 < len(named) <= _MOST_INPUTS:
        raise InputError(
            f"This page weighs 2 to {_MOST_INPUTS} inputs, and here are {len(named):,}. "
            "Put each source in a folder of its own, and choose the folder that holds those."
        )
    weights: dict[str, float] = {}
    for number, (path, name) in enumerate(zip(named, sources.short_names(named), strict=True)):
        if not number % _COLUMNS:
            columns = st.columns(_COLUMNS)
        with columns[number % _COLUMNS], st.container(gap="xxsmall"):
            messages.note(name)  # a control's label would be Markdown
            kept = page.kept(f"export-weight-{number}", holds=_Weight, scope=path)
            label = f"Weight of input {number + 1}"
            weight = st.number_input(label, _LEAST, _MOST, 1.0, 1.0, "%g", label_visibility="collapsed", **kept)
        if weight:
            weights[path] = weight
    if not weights:
        raise InputError("Every weight is 0, which leaves its input out. Raise at least one.")
    files = find_inputs(weights, guard=exposure.guard if documents.origin == "path" else None)
    return replace(documents, files=files, named=list(weights)), tuple(weights.values())


def _inputs_of(documents: Corpus) -> list[str]:
    """A page takes one path, so the inputs are what a shell would make of `folder/*`, or of the glob."""
    if len(documents.named) != 1:
        return documents.named
    path = Path(documents.named[0]).expanduser()
    found = path.iterdir() if path.is_dir() else map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
    files = {Path((file.archive or file).location) for file in documents.files}
    holding = files | {folder for file in files for folder in file.parents}
    return sorted(str(each.absolute()) for each in found if each.absolute() in holding)


def draw(mixture: Sequence[MixtureRecord], options: ExportOptions, *, exact: bool) -> None:
    """A bar for each input, with its share, its tokens and its epochs."""
    chart = charts.figure(x="Tokens", height=80 + 30 * len(mixture))
    total, places = sum(each.tokens for each in mixture) or 1, list(range(len(mixture)))
    for number, each in enumerate(mixture):
        tokens = f"{each.tokens:,}" if exact else f"≈ {float(f'{each.tokens:.3g}'):,.0f}"
        epochs = f"{each.epochs:,.2f}" if each.epochs >= 0.1 else f"{each.epochs:.2g}"
        chart.add_bar(
            x=[each.tokens],
            y=[number],
            orientation="h",
            marker=sources.marker(number),
            text=[f"{each.tokens / total:.1%} · {tokens} tokens · {epochs} epochs"],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    names = [charts.text(name) for name in sources.short_names([each.input for each in mixture])]
    chart.update_layout(showlegend=False, barmode="overlay", margin_t=4)
    chart.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", showgrid=False)
    chart.update_xaxes(range=[0, 1.45 * max(each.tokens for each in mixture)])
    about = "An epoch is one pass over an input. "
    if options.max_tokens:
        about += "A short input is repeated until its share is filled."
    else:
        about += "The mix ends when the first input does. Set Most tokens, under Options, to repeat a short one."
    charts.show(chart, key="export-mixture", title="The mix", about=about)
