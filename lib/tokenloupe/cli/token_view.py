"""A split, drawn in the terminal."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rich.text import Text

from tokenloupe.cli.output import console, harmless
from tokenloupe.core.display import role_at, runs
from tokenloupe.core.split import Split
from tokenloupe.core.wording import counted

_STYLES = [f"black on {colour}" for colour in ("#b9d7f9", "#fadcae", "#b5e6cf", "#ddc9f8", "#f6c7dc")]
_OPEN, _CLOSE = "⟦", "⟧"


def print_tokens(
    split: Split, turns: Sequence[tuple[str, int, int]] = (), trained: NDArray[np.bool_] | None = None
) -> None:
    """Coloured in a terminal: token by token, or by the role whose turn it is. Without colour, bars part the tokens.

    With a loss mask, each stretch of trained tokens stands in brackets, the rest is dim, and a legend follows.
    """
    out, body = console(), Text()
    coloured = out.color_system is not None and not out.no_color
    roles = list(dict.fromkeys(role for role, _, _ in turns))
    seen, inside = 0, False
    for place, run in enumerate(runs(split)):
        text, ids, lost, _, _ = run
        style = _STYLES[place % len(_STYLES)] if ids else ""
        if turns:
            role = role_at(run, turns)
            style = (_STYLES[roles.index(role) % len(_STYLES)] if role else "dim") + (" underline" if place % 2 else "")
        if trained is not None and ids:
            is_trained = bool(trained[seen : seen + len(ids)].any())
            if is_trained != inside:
                body.append(_OPEN if is_trained else _CLOSE, "bold")
            seen, inside = seen + len(ids), is_trained
            style = (_STYLES[place % len(_STYLES)] if "dim" in style else style) if is_trained else "dim"
        shown = harmless(text).replace("\n", "↵\n") + (f"⁽×{len(ids)}⁾" if len(ids) > 1 else "")
        style = "white on red underline" if lost else style
        body.append(f"│{shown}" if place and not coloured else shown, style if coloured else None)
    if inside:
        body.append(_CLOSE, "bold")
    out.print(body, soft_wrap=True)
    if trained is not None:
        legend = f"{_OPEN}In brackets{_CLOSE}: trained on, {int(trained.sum()):,} of {counted(len(trained), 'token')}."
        out.print(legend, style="dim", soft_wrap=True)


def print_split(split: Split, *, show_ids: bool = False, trained: NDArray[np.bool_] | None = None) -> None:
    out = console()
    heading = f"{split.tokenizer.name}: {counted(len(split), 'token')}, {split.bytes_per_token:.2f} bytes per token"
    out.print(harmless(heading), style="bold", soft_wrap=True)
    print_tokens(split, trained=trained)
    if show_ids:
        out.print(" ".join(map(str, split.ids.tolist())), soft_wrap=True)
    for warning in split.warnings:
        out.print(harmless(f"Warning: {warning}"), style="yellow", soft_wrap=True)
    for note in split.notes:
        out.print(harmless(note), style="dim", soft_wrap=True)
    out.print()
