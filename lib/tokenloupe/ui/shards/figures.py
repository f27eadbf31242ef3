"""What reading a whole dataset shows: its faults, its lengths and its tokens' frequencies."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from tokenloupe.analysis.characters import visible
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.vocabulary import show_bytes
from tokenloupe.core.wording import counted
from tokenloupe.shards.verify import HASH_MISMATCH, visible_problems
from tokenloupe.ui.parts import bins, charts, messages, page
from tokenloupe.ui.parts.page_wording import without_paths
from tokenloupe.ui.shards import findings, records
from tokenloupe.ui.shards.opened import Opened
from tokenloupe.ui.viewer import id_view

_PROBLEMS_SHOWN = 12
_TOKENS_LISTED = 200
_BINS = 24


def verdict(opened: Opened) -> None:
    """Says what is wrong with the shards, or that they are sound, or not yet verified."""
    problems = list(dict.fromkeys(opened.verdict.problems if opened.verdict else visible_problems(opened.dataset)))
    if problems:
        problems.sort(key=lambda problem: HASH_MISMATCH not in problem)  # the surest sign of damage leads
        more = [f"and {len(problems) - _PROBLEMS_SHOWN:,} more"] if len(problems) > _PROBLEMS_SHOWN else []
        messages.error("\n".join([f"{counted(len(problems), 'problem')}:", *problems[:_PROBLEMS_SHOWN], *more]))
        if more:
            with st.expander(f"All {len(problems):,} problems"):
                everything = "\n".join(problems)
                st.code(without_paths(everything), language=None, wrap_lines=True, height=300)
                page.download("Download the list", "problems.txt", everything.encode, key="shards-problems")
    if opened.verdict and opened.ends is not None:
        findings.offer(opened.verdict.mask_findings, opened.noun)
    if not opened.verdict:
        messages.note("Not verified yet. Verify reads every token, and also counts their frequencies.")
        return
    if not problems:
        messages.success("✓ Verified: no problem found.")
    for what in opened.verdict.not_checked:
        messages.note(f"Not checked: {what}")
    if opened.ends is None:
        messages.note(
            "There is no index. To browse by document, choose the tokenizer, or give an EOS id under Read as."
        )


def show(opened: Opened) -> None:
    """Charts the lengths and the tokens' frequencies, as far as they are known."""
    left, right = st.columns(2, gap="medium")
    if opened.ends is not None and len(opened.ends):
        with left:
            _lengths(np.diff(opened.ends, prepend=0), opened)
    if opened.verdict and opened.verdict.frequencies.any():
        with right, st.container(gap="xxsmall"):
            _frequencies(opened.verdict.frequencies, opened.tokenizer)


def _lengths(lengths: NDArray[np.int64], opened: Opened) -> None:
    noun, colour = opened.noun, id_view.colour_of(opened.tokenizer)
    low, high = int(lengths.min()), int(lengths.max())
    edges = np.unique(np.append(np.geomspace(max(low, 1), high + 1, _BINS).round(), [low, high + 1]).astype(int))
    names = [f"{start:,}–{end - 1:,}" if end - start > 1 else f"{start:,}" for start, end in pairwise(edges.tolist())]
    chart = charts.figure(x="Tokens", y=f"{noun.capitalize()}s", height=300)
    heights = np.histogram(lengths, edges)[0].tolist()
    chart.add_bar(x=names, y=heights, marker={"color": colour, "cornerradius": 2}, hoverinfo="skip")
    spans = [bins.Bin(0, start, end - 1) for start, end in pairwise(edges.tolist())]
    bins.targets(chart, spans, heights, noun, max(heights), x=names)
    ticks = names[:: 1 + len(names) // 8]
    chart.update_xaxes(type="category", tickvals=ticks, ticktext=[name.partition("–")[0] for name in ticks])
    about = f"From {low:,} to {high:,}; median {np.median(lengths):,.0f}, mean {lengths.mean():,.0f}. Logarithmic bins."
    about += f" Click one to list its {noun}s."
    title = f"{noun.capitalize()} lengths"
    if clicked := bins.clickable(chart, bins.Bin(0, low, high), key="shard-lengths", title=title, about=about):
        records.show(clicked, lengths, opened)


def _frequencies(counts: NDArray[np.int64], tokenizer: Tokenizer | None) -> None:
    used, total = np.flatnonzero(counts), int(counts.sum())
    ranked = used[np.argsort(-counts[used], kind="stable")]
    header = ["id", "token", "count", "share"]

    def rows(ids: NDArray[np.intp]) -> Iterator[tuple[int, str, int, float]]:
        for each in ids.tolist():
            vocabulary = tokenizer.vocabulary if tokenizer else None
            text = show_bytes(vocabulary.token_bytes[each]) if vocabulary and each in vocabulary else ""
            yield each, text, int(counts[each]), int(counts[each]) / total

    st.html("<b>Token frequencies</b>")
    vocabulary = f" of the tokenizer's {len(tokenizer.vocabulary):,}" if tokenizer else ""
    messages.note(f"Ids that occur: {len(used):,}{vocabulary}. The most frequent:")
    table = [
        {"Id": each, "Token": visible(text), "Count": count, "Share": share}
        for each, text, count, share in rows(ranked[:_TOKENS_LISTED])
    ]
    formats = {
        "Count": st.column_config.NumberColumn(format="localized"),
        "Share": st.column_config.NumberColumn(format="percent"),
    }
    st.dataframe(table, height=261, row_height=28, hide_index=True, column_config=formats)
    page.download("All frequencies as CSV", "frequencies.csv", lambda: safe_csv(header, rows(ranked)), type="tertiary")
