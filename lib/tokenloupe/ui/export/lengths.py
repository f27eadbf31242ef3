"""A histogram of the lengths of fine-tuning examples."""

import numpy as np

from tokenloupe.ui.parts import bins, charts
from tokenloupe.ui.parts.bins import Bin
from tokenloupe.ui.parts.palette import Chosen

_BINS = 30
_OVER_COLOUR = "#e5484d"


def show(lengths: list[int], limit: int | None, each: Chosen, scope: str) -> Bin | None:
    """Gives the bin that was clicked. None of them has lengths on both sides of the limit."""
    if not lengths:
        return None
    longest = max(lengths)
    width = max(1, -(-longest // _BINS))
    # Each bin holds the lengths above one edge, up to and with the next.
    edges = np.arange((limit or 0) % width - width, longest + width, width)
    heights = np.histogram(lengths, edges + 0.5)[0].tolist()
    spans = [Bin(0, max(0, edge + 1), edge + width) for edge in edges[:-1].tolist()]
    over = [bool(limit and span.least > limit) for span in spans]
    placement = {"x": (edges[:-1] + width / 2).tolist(), "width": width * 0.92}
    chart = charts.figure(x="Tokens", y="Examples", height=200)
    marker = {
        "color": [_OVER_COLOUR if is_over else each.colour for is_over in over],
        "pattern": {"shape": ["/" if is_over else "" for is_over in over]},
    }
    chart.add_bar(y=heights, marker=marker, hoverinfo="skip", **placement)
    bins.targets(chart, spans, heights, "example", max(heights), **placement)
    is_near = bool(limit and limit <= 4 * longest)  # a far limit would squeeze the bars into one
    if limit and is_near:
        charts.rule(chart, limit, f"limit {limit:,}")
    chart.update_layout(margin={"t": 8}, xaxis_range=[0, max(longest + width, (limit or 0) * 1.25 * is_near)])
    about = f"The longest has {longest:,} tokens"
    about += ", and no limit is set." if not limit else "." if is_near else f", far below the limit of {limit:,}."
    whole = Bin(0, min(lengths), longest)
    return bins.clickable(
        chart,
        whole,
        key="export-lengths",
        title=f"Lengths, of {scope}",
        about=f"{about} Click a bar to list its examples.",
    )
