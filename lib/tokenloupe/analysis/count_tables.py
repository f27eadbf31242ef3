"""A count as the rows and notes that every face shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tokenloupe.analysis.counts import Tally, count_tokens, total
from tokenloupe.analysis.lengths import LengthMeter, measure, meters_for
from tokenloupe.analysis.options import CountOptions
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.reading import Reading

PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}


@dataclass
class CountTable:
    """One tokenizer's tallies, by file or by group."""

    meter: LengthMeter
    tallies: dict[str | None, Tally]
    options: CountOptions

    @cached_property
    def whole(self) -> Tally:
        return total(self.tallies.values())

    def rows(self) -> list[dict[str, object]]:
        """What `--json` prints."""
        rows = []
        for group, tally in self.tallies.items():
            row: dict[str, object] = {"tokenizer": self.meter.tokenizer.name}
            row |= {"source": None, "group": group} if self.options.by else {"source": group}
            row |= figures_of(tally)
            row["added_left_out"] = self.meter.left_out * (tally.documents - tally.conversations)
            if tally.conversations:
                row["estimate"] = self.meter.is_estimate
            rows.append(row)
        return rows


def count_tables(tokenizers: Sequence[Tokenizer], reading: Reading, options: CountOptions) -> list[CountTable]:
    """Counts the documents, and gives a table for each tokenizer."""
    meters = meters_for(tokenizers, options)
    results = count_tokens(measure(meters, reading, options.by), len(meters), options.by)
    tables = []
    for meter, tallies in zip(meters, results, strict=True):
        if not options.by:  # a file without documents still gets its row
            named = [file.name for file in reading.files if not file.listed or file.name in tallies]
            tallies = {name: tallies.get(name) or Tally() for name in [*named, *tallies]}
        tables.append(CountTable(meter, tallies, options))
    return tables


def figures_of(tally: Tally) -> dict[str, int | None]:
    """A tally's totals and length percentiles, by name."""
    lengths = {name: tally.percentile(percent) for name, percent in PERCENTILES.items()}
    return {"documents": tally.documents, "bytes": tally.bytes, "tokens": tally.tokens, **lengths}
