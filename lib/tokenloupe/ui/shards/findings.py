"""The way from a fault in the masks to the rows that have it."""

from collections.abc import Sequence

import streamlit as st

from tokenloupe.shards.mask_audit import MaskFinding
from tokenloupe.ui.shards import browse

_MOST_LISTED = 500
_KEY = "shards-fault"


def offer(findings: Sequence[MaskFinding], noun: str) -> None:
    """A list of the faulty rows. Choosing one turns the token view to it."""
    places = {
        f"{noun.capitalize()} {document:,}: {finding.title} · row {row:,} of {finding.shard}": document
        for finding in findings
        for row, document in list(zip(finding.rows, finding.sequences or finding.documents, strict=False))[
            : max(_MOST_LISTED // len(findings), 1)
        ]
    }

    def turn() -> None:
        st.session_state[browse.WANTED] = places.get(st.session_state[_KEY])

    if places:
        st.selectbox("Go to a problem", list(places), None, key=_KEY, on_change=turn, placeholder="Choose a row")
