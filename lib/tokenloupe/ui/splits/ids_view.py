"""Rows of pasted ids as one panel of the token view."""

import numpy as np

from tokenloupe.analysis.decoding import mask_text, runs
from tokenloupe.core.pasted_ids.rows import PastedIds
from tokenloupe.core.split import Split
from tokenloupe.core.wording import counted
from tokenloupe.ui.parts import charts
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.viewer.payload import Mark, Panel, Summary


def panel(chosen: Chosen, pasted: PastedIds) -> Panel:
    """Each row starts a line. The line ends between rows, and the words for masked labels, belong to no token."""
    tokenizer, several = chosen.tokenizer, len(pasted.rows) > 1
    data, marks = bytearray(), []
    pieces = [(0, tokenizer.split_ids([]))]
    for number, row in enumerate(pasted.rows, 1):
        if number > 1:
            data += b"\n"
        if several:
            name = f"{row.name} {number}" if row.name else f"row {number}"
            marks.append(_append(data, f"{name}: ", "The row's name, and no part of its text"))
        for masked, ids in runs(row):
            if masked:
                marks.append(_append(data, mask_text(len(ids)), "Masked with -100, so left out of the loss"))
            else:
                pieces.append((len(data), tokenizer.split_ids(ids)))
                data += pieces[-1][1].data
    if not marks:
        return Panel(pieces[-1][1], chosen.colour)
    ids_drawn, kinds = (np.concatenate([getattr(piece, name) for _, piece in pieces]) for name in ("ids", "kinds"))
    starts, ends, unknown, dropped, changed = (
        np.concatenate([getattr(piece, name) + offset for offset, piece in pieces])
        for name in ("starts", "ends", "unknown", "dropped", "changed")
    )
    split = Split(tokenizer, data.decode(), bytes(data), ids_drawn, kinds, starts, ends, unknown, dropped, changed)
    facts = [counted(len(pasted.rows), "row")]
    if count := sum(row.masked for row in pasted.rows):
        facts.append(f"{count:,} masked")
    return Panel(split, chosen.colour, marks=marks, summary=Summary(f"{len(split):,}", facts))


def _append(data: bytearray, words: str, label: str) -> Mark:
    start = len(data)
    data += words.encode()
    return Mark(start, len(data), charts.NEUTRAL, label)
