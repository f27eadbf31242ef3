"""A split, drawn in the terminal."""

from collections.abc import Sequence

from rich.text import Text

from tokenloupe.cli.output import console, harmless
from tokenloupe.core.display import role_at, runs
from tokenloupe.core.split import Split
from tokenloupe.core.wording import counted

_STYLES = [f"black on {colour}" for colour in ("#b9d7f9", "#fadcae", "#b5e6cf", "#ddc9f8", "#f6c7dc")]


def print_tokens(split: Split, turns: Sequence[tuple[str, int, int]] = ()) -> None:
    """Coloured in a terminal: token by token, or by the role whose turn it is. Without colour, bars part the tokens."""
    out, body = console(), Text()
    coloured = out.color_system is not None and not out.no_color
    roles = list(dict.fromkeys(role for role, _, _ in turns))
    for place, run in enumerate(runs(split)):
        text, ids, lost, _, _ = run
        style = _STYLES[place % len(_STYLES)] if ids else ""
        if turns:
            role = role_at(run, turns)
            style = (_STYLES[roles.index(role) % len(_STYLES)] if role else "dim") + (" underline" if place % 2 else "")
        shown = harmless(text).replace("\n", "↵\n") + (f"⁽×{len(ids)}⁾" if len(ids) > 1 else "")
        style = "white on red underline" if lost else style
        body.append(f"│{shown}" if place and not coloured else shown, style if coloured else None)
    out.print(body, soft_wrap=True)


def print_split(split: Split, *, show_ids: bool = False) -> None:
    out = console()
    heading = f"{split.tokenizer.name}: {counted(len(split), 'token')}, {split.bytes_per_token:.2f} bytes per token"
    out.print(harmless(heading), style="bold", soft_wrap=True)
    print_tokens(split)
    if show_ids:
        out.print(" ".join(map(str, split.ids.tolist())), soft_wrap=True)
    for warning in split.warnings:
        out.print(harmless(f"Warning: {warning}"), style="yellow", soft_wrap=True)
    for note in split.notes:
        out.print(harmless(note), style="dim", soft_wrap=True)
    out.print()
