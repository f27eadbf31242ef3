"""The documents behind a bar of the histogram of lengths."""

from contextlib import suppress

import numpy as np
import streamlit as st
from numpy.typing import NDArray

from tokenloupe.core.errors import InputError
from tokenloupe.core.spreadsheets import safe_csv
from tokenloupe.core.wording import counted, quoted
from tokenloupe.ui.parts import bins, messages, page
from tokenloupe.ui.shards import browse
from tokenloupe.ui.shards.opened import Opened


def show(found: bins.Bin, lengths: NDArray[np.int64], opened: Opened) -> None:
    """Opens the list in a dialog."""
    numbers, starts = found.members(lengths), np.cumsum(lengths) - lengths

    def describe(number: int) -> tuple[str, str]:
        return f"{opened.noun} {number:,}", _source(opened, int(starts[number])) if lengths[number] else ""

    def as_csv() -> bytes:
        return safe_csv([opened.noun, "tokens"], zip(numbers.tolist(), lengths[numbers].tolist(), strict=True))

    def draw() -> None:
        messages.note("Longest first.")
        if (number := bins.pick(numbers, lengths, describe, "Open")) is not None:
            st.session_state[browse.WANTED] = number
            st.rerun()
        page.download("Download the list", "records.csv", as_csv)

    bins.dialog(f"{counted(len(numbers), opened.noun)} of {found.span}", draw)


def _source(opened: Opened, offset: int) -> str:
    """Only where that is quick. Opening the document finds it in any case, or says why not."""
    shard, own = opened.dataset.shard_at(offset)
    with suppress(InputError, OSError):
        if shard.origins_path.stat().st_size <= browse.QUICK_ORIGINS_BYTES and (origin := shard.origin(own)):
            name = f", id {quoted(origin.id)}" if origin.id != f"{origin.source}:{origin.line}" else ""
            return f"{opened.place_of(origin)}{name}"
    return ""
