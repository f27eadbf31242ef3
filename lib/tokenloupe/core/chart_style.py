"""What charts share, on a page or in a report. The colours read well on a light and on a dark ground."""

import html

COLOURS = ("#4c86f0", "#ec8a1e", "#1fae7f", "#e0559a", "#9570f0", "#17a9c9", "#b0a017", "#b9765a")
GRID = "rgba(138, 147, 168, 0.2)"


def text(words: str) -> str:
    """Users' words for a name, tick or tip, where plotly would read tags, `%{…}` and `$…$`."""
    return html.escape(words, quote=False).replace("%", "&#37;").replace("$", "&#36;")


def faded(colour: str, opacity: float) -> str:
    """A `#rrggbb` colour, made translucent."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red}, {green}, {blue}, {opacity})"
