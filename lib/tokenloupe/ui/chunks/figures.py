"""The corpus against the size: its lengths, its packed rows, and what is dropped or padded."""

import shlex
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np
import streamlit as st

from tokenloupe.chunking.options import TEXT_MODES, Cut, Strategy
from tokenloupe.chunking.packing import STRATEGIES
from tokenloupe.chunking.waste import Filling, Groups, Lengths, Waste, first_rows, waste
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import counted
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.ui.chunks import records
from tokenloupe.ui.chunks.sample import HeldDocuments
from tokenloupe.ui.chunks.settings import ChunkForm
from tokenloupe.ui.inputs.corpus import Corpus
from tokenloupe.ui.parts import bins, charts, messages, page
from tokenloupe.ui.parts.controls import help_of
from tokenloupe.ui.parts.palette import COLOURS, Chosen
from tokenloupe.ui.parts.short_names import short, shortener

_BINS = 24
_LABEL_CHARACTERS = 18
_ROWS_DRAWN = 14
_ROWS_SEARCHED = 1_000
_MOST_SEGMENTS = 4_000
_SIZES = [2**power for power in range(5, 14)]
# For each size apart, so that a new size packs only that one.
_waste = st.cache_data(max_entries=1_000, show_spinner=False)(waste)


def show(sample: HeldDocuments, corpus: Corpus, settings: ChunkForm) -> None:
    """The charts are about training, and take seconds on a large sample, so for retrieval they start folded."""
    if sample.caveat:
        messages.warning(f"The charts and the document picker use only {sample.caveat}. The download covers all.")
    training = settings.options.mode not in TEXT_MODES
    fold = page.kept_fold("Document lengths, and packing for training", f"chunk-charts-{training}", expanded=training)
    if fold.open:
        with fold:
            _charts(sample, corpus, settings)


def _charts(sample: HeldDocuments, corpus: Corpus, settings: ChunkForm) -> None:
    st.subheader(f"{counted(len(sample.documents), 'document')} at a size of {settings.size:,}", anchor=False)
    lengths: dict[Chosen, Lengths] = {}
    for each in settings.tokenizers:
        try:
            lengths[each] = sample.lengths(each, settings.for_export(each))
        except InputError as error:
            messages.note(f"{each.spec} is not in the charts. {error}")
    if lost := [
        said for each in lengths for said in sample.losses[each, settings.for_export(each)].warnings(each.spec)
    ]:
        messages.warning("\n".join(lost))
    if not any(counts.any() for counts in lengths.values()):
        return
    left, right = st.columns(2, gap="medium")
    with left:
        about = "Those to the right of the size must be cut. Click a bar to list its documents."
        chart, first = histogram(lengths, settings.size), next(iter(lengths.values()))
        whole = bins.Bin(0, int(first.min()), int(first.max()))
        if clicked := bins.clickable(chart, whole, key="lengths", title="Document lengths", about=about):
            records.show(clicked, lengths, sample, corpus)
    with right:
        about = "The share of all tokens that trim throws away. Window and text drop none."
        charts.show(dropped(lengths, settings.size), key="dropped", title="Dropped at each size", about=about)
    _packing(lengths, settings, sample, corpus)


@st.fragment
def _packing(lengths: dict[Chosen, Lengths], settings: ChunkForm, sample: HeldDocuments, corpus: Corpus) -> None:
    size, by_spec = settings.size, {each.spec: each for each in lengths}
    cut: Cut = "trim" if settings.options.mode == "trim" else "window"
    with page.toolbar(gap="small"):
        kept = page.kept("chunk-packed", 190, among=by_spec)
        each = by_spec[st.selectbox("Pack the tokens of", list(by_spec), format_func=shortener(), **kept)]
        strategy = st.segmented_control(
            "Strategy",
            STRATEGIES,
            default="first-fit",
            required=True,
            help=help_of(ExportOptions, "pack"),
            **page.kept("chunk-strategy", among=STRATEGIES),
        )
    filling, groups = Filling(size, cut, strategy, settings.options.overlap), sample.groups(corpus)
    here = _waste(lengths[each], filling, groups)
    left, right = st.columns(2, gap="medium")
    with left:
        title = f"{counted(here.rows, 'row')}: {here.padded:.1%} padding, {here.dropped:.1%} dropped"
        if filling.repeats:
            title += f", {here.repeated:.1%} overlap"
        picture, drawn = rows(lengths[each], filling, groups, each.colour, lambda number: sample.name(number, corpus))
        about = f"{drawn} shown. A number is a document; hatching is padding."
        charts.show(picture, key="rows", title=title, about=about)
    with right:
        with st.spinner("Packing at other sizes…"):
            curves = _curves(lengths[each], filling, groups)
        about = "The share of all rows that is padding."
        if filling.overlap:
            about = f"With an overlap of {filling.overlap:,}, except concatenate, which takes none."
        charts.show(padded(curves, size), key="padded", title="Padded at each size", about=about)
    options = msgspec.structs.replace(
        settings.for_export(each), sequence_length=size, cut=cut, overlap=filling.repeats, pack=strategy
    )
    messages.note(f"This command {'packs all the documents in this way' if sample.caveat else 'writes these rows'}:")
    command = ["tokenloupe", "export", "-t", each.spec, *options.arguments(), *corpus.arguments, "--out", "shards"]
    st.code(shlex.join(command), language="bash", wrap_lines=True)


def _curves(lengths: Lengths, filling: Filling, groups: Groups) -> dict[Strategy, dict[int, Waste]]:
    # At a size just over the overlap there would be a window for nearly every token.
    sizes = sorted({filling.length, *(size for size in _SIZES if size >= 2 * filling.overlap)})
    return {
        strategy: {size: _waste(lengths, filling._replace(length=size, strategy=strategy), groups) for size in sizes}
        for strategy in STRATEGIES
    }


def histogram(lengths: dict[Chosen, Lengths], size: int) -> Any:
    """A band for each tokenizer. The axis is logarithmic, as lengths vary widely, and the size is a bin's edge."""
    filled = np.concatenate([counts[counts > 0] for counts in lengths.values()])
    low, high = np.log2(min(filled.min(), size) / size), np.log2(max(filled.max(), size) / size)
    step = max(high - low, 2) / _BINS
    edges = np.unique(np.floor(size * 2 ** (step * np.arange(np.floor(low / step) - 1, np.ceil(high / step) + 2))))
    edges = np.unique([min(edges[0], filled.min() - 1), *edges])
    chart = charts.figure(x="Tokens in a document", height=_height(lengths))
    edges += 0.5  # between whole numbers, so that a document of exactly the size stands to the left
    heights = {each: np.histogram(counts, edges)[0].tolist() for each, counts in lengths.items()}
    tallest, band = max(map(max, heights.values())), 1 / len(lengths)
    for number, (each, counts) in enumerate(lengths.items()):
        axis, top = str(number + 1) if number else "", 1 - number * band
        chart.add_scatter(
            x=edges.tolist(),
            y=[0, *heights[each]],
            yaxis=f"y{axis}",
            mode="lines",
            line={"shape": "vh", "color": each.colour, "width": 1.5},
            fill="tozeroy",
            fillcolor=charts.faded(each.colour, 0.45),
            hoverinfo="skip",
        )
        own = [bins.Bin(number, int(low + 0.5), int(high - 0.5)) for low, high in pairwise(edges)]
        placement = {"x": edges[:-1].tolist(), "width": np.diff(edges).tolist(), "offset": 0, "yaxis": f"y{axis}"}
        bins.targets(chart, own, heights[each], "document", tallest, **placement)
        scale = {"range": [0, tallest], "tickvals": [tallest], "showgrid": False, "zeroline": False}
        chart.update_layout({f"yaxis{axis}": {"domain": [max(0, top - band), top - band * 0.3], **scale}})
        label = f"<b>{charts.text(_shortened(short(each.spec)))}</b><br>{np.mean(counts > size):.0%} too long"
        # Beside its band: between two bands, it could belong to either.
        place = {"x": 1, "y": top - band, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
        chart.add_annotation(text=label, align="left", xshift=6, showarrow=False, **place)
    chart.update_layout(showlegend=False, margin_t=8, margin_r=130, xaxis_anchor=f"y{axis}")
    _size_axis(chart, size, edges[0], edges[-1], most_ticks=7)
    return chart


def dropped(lengths: dict[Chosen, Lengths], size: int) -> Any:
    """A chart of the share of tokens that trimming drops, by size."""
    sizes = sorted({*_SIZES, size})
    chart = charts.figure(x="Size, in tokens", y="Tokens dropped", height=_height(lengths))
    for each, counts in lengths.items():
        shares = [waste(counts, Filling(at, "trim", "pad")).dropped for at in sizes]
        charts.line(chart, short(each.spec), each.colour, sizes, shares)
    return _shares(chart, size)


def padded(curves: dict[Strategy, dict[int, Waste]], size: int) -> Any:
    """A chart of the share of padding that each way of packing leaves, by size."""
    chart = charts.figure(x="Size, in tokens", y="Padding", height=320)
    # From the end of the palette, which the tokenizers reach last.
    for (strategy, curve), colour in zip(curves.items(), reversed(COLOURS), strict=False):
        charts.line(chart, strategy, colour, list(curve), [each.padded for each in curve.values()])
    return _shares(chart, size)


def rows(
    lengths: Lengths, filling: Filling, groups: Groups, colour: str, name: Callable[[int], str]
) -> tuple[Any, int]:
    """The picture, and the number of rows in it."""
    size = filling.length
    every = list(enumerate(first_rows(lengths, filling, _ROWS_SEARCHED, groups), 1))
    # Rows that one document fills all look alike, so the others come first.
    telling = sorted(sorted(every, key=lambda row: row[1][0][1] == size)[:_ROWS_DRAWN])
    segments: list[tuple[str, int, int, int]] = []  # row, start, tokens, document
    filled: dict[str, int] = {}
    for number, row in telling:
        if len(segments) > _MOST_SEGMENTS:
            break
        label, start = f"{number:,}", 0
        for document, tokens in row:
            segments.append((label, start, tokens, document))
            start += tokens
        filled[label] = start
    chart = charts.figure(x="Position in the row", y="Row", height=320)
    if segments:
        numbers, starts, widths, documents = zip(*segments, strict=True)
        chart.add_bar(
            y=numbers,
            base=starts,
            x=widths,
            text=[str(document + 1) if tokens > size / 14 else "" for *_, tokens, document in segments],
            hovertext=[
                f"{charts.text(name(document))}: {counted(tokens, 'token')}" for *_, tokens, document in segments
            ],
            marker={
                "color": [charts.faded(colour, 0.75 if document % 2 else 1) for document in documents],
                "line": {"color": "#11141c", "width": 0.6},
            },
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
            textfont={"size": 11, "color": "#11141c"},
            constraintext="none",
        )
    chart.add_bar(
        y=list(filled),
        base=list(filled.values()),
        x=[size - each for each in filled.values()],
        hovertext=[f"Padding: {size - each:,}" for each in filled.values()],
        marker={"color": "rgba(0, 0, 0, 0)", "pattern": {"shape": "/", "fgcolor": charts.NEUTRAL, "size": 6}},
    )
    chart.update_traces(orientation="h", hoverinfo="text")
    chart.update_layout(barmode="overlay", bargap=0.18, showlegend=False, xaxis_range=[0, size], margin_t=8)
    chart.update_yaxes(autorange="reversed", showgrid=False, type="category", dtick=1)
    return chart, len(filled)


def _height(lengths: dict[Chosen, Lengths]) -> int:
    return max(280, 56 * len(lengths) + 56)


def _shortened(spec: str) -> str:
    """A path or a Hub id ends with what tells it from others."""
    return spec if len(spec) <= _LABEL_CHARACTERS else f"…{spec[1 - _LABEL_CHARACTERS :]}"


def _shares(chart: Any, size: int) -> Any:
    chart.update_yaxes(tickformat=".0%", hoverformat=".1%", range=[-0.03, 1.12])  # room for the label of the size
    chart.update_layout(hovermode="x unified", showlegend=True)
    _size_axis(chart, size, min(_SIZES[0], size), max(_SIZES[-1], size))
    return chart


def _size_axis(chart: Any, size: int, low: float, high: float, most_ticks: int = 10) -> None:
    ticks = [2**power for power in range(32) if low <= 2**power <= high]
    chart.update_xaxes(type="log", tickvals=ticks[:: len(ticks) // most_ticks + 1], tickformat=",d")
    charts.rule(chart, size, f"Size {size:,}")
