"""Rows of pasted ids as one panel of the token view."""

import numpy as np

from tokenloupe.analysis.decoding import mask_text, runs
from tokenloupe.core.pasted_ids.rows import PastedIds
from tokenloupe.core.split import Split
from tokenloupe.core.wording import counted
from tokenloupe.ui.parts.palette import Chosen
from tokenloupe.ui.viewer.payload import Panel, Summary


def panel(chosen: Chosen, pasted: PastedIds) -> Panel:
    """Each row starts a line. Its name, and the words for masked labels, belong to no token and get no colour."""
    tokenizer, several = chosen.tokenizer, len(pasted.rows) > 1
    data = bytearray()
    pieces = [(0, tokenizer.split_ids([]))]
    for number, row in enumerate(pasted.rows, 1):
        if number > 1:
            data += b"\n"
        if several:
            name = f"{row.name} {number}" if row.name else f"row {number}"
            data += f"{name}: ".encode()
        for masked, ids in runs(row):
            if masked:
                data += mask_text(len(ids)).encode()
            else:
                pieces.append((len(data), tokenizer.split_ids(ids)))
                data += pieces[-1][1].data
    if data == pieces[-1][1].data and not several:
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
    return Panel(split, chosen.colour, summary=Summary(f"{len(split):,}", facts))
