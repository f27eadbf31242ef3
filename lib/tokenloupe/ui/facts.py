"""A row of headline figures."""

from collections.abc import Mapping

import streamlit as st

from tokenloupe.ui.messages import escaped


def show(facts: Mapping[str, str]) -> None:
    """Each value stands over its label."""
    cells = "".join(
        f'<div class="loupe-legend" style="margin: 0; border-color: #8a93a855">'
        f'<b style="font-size: 1.2rem">{escaped(value)}</b><small>{escaped(label)}</small></div>'
        for label, value in facts.items()
    )
    st.html(f'<div class="loupe-facts" style="display: flex; flex-wrap: wrap; gap: 8px 36px">{cells}</div>')
