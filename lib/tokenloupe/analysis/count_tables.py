"""A count as the rows and notes that every face shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tokenloupe.analysis.counts import Tally, count_tokens, total
from tokenloupe.analysis.options import CountOptions
from tokenloupe.conversations.cost import can_chat
from tokenloupe.conversations.estimate import ESTIMATE
from tokenloupe.conversations.prompts import has_format
from tokenloupe.conversations.run import read_template
from tokenloupe.conversations.template_args import parse_template_args
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.core.wording import counted
from tokenloupe.documents.reading import Reading

PERCENTILES = {"min": 0, "p50": 50, "p90": 90, "p99": 99, "max": 100}
_MOST_WARNINGS = 10
_NO_TEMPLATE = "It has no chat template, so only the text of the messages was counted. --template gives one."


@dataclass
class CountTable:
    """One tokenizer's tallies, by file or by group."""

    tokenizer: Tokenizer
    tallies: dict[str | None, Tally]
    options: CountOptions

    @cached_property
    def whole(self) -> Tally:
        return total(self.tallies.values())

    def rows(self) -> list[dict[str, object]]:
        """What `--json` prints."""
        rows = []
        for group, tally in self.tallies.items():
            row: dict[str, object] = {"tokenizer": self.tokenizer.name}
            row |= {"source": None, "group": group} if self.options.by else {"source": group}
            row |= figures_of(tally)
            row["added_left_out"] = self._left_out * (tally.documents - tally.conversations)
            if tally.conversations:
                row["estimate"] = self._is_estimate
            rows.append(row)
        return rows

    @property
    def notes(self) -> list[str]:
        name, whole, found = self.tokenizer.name, self.whole, []
        if whole.conversations:
            guess = ESTIMATE if can_chat(self.tokenizer) else _NO_TEMPLATE
            how = guess if self._is_estimate else "Each went through the chat template."
            found.append(f"{name}: {counted(whole.conversations, 'conversation')}. {how}")
        for warning, conversations in whole.warnings.most_common(_MOST_WARNINGS):
            found.append(f"{name}, in {counted(conversations, 'conversation')}: {warning}")
        if self._left_out and (plain := whole.documents - whole.conversations):
            found.append(
                f"{name} adds {counted(self._left_out, 'token')} to each document, {self._left_out * plain:,} in "
                "all, which this count leaves out. --add-special includes them."
            )
        return found

    @property
    def _left_out(self) -> int:
        return 0 if self.options.add_special else len(self.tokenizer.added_before + self.tokenizer.added_after)

    @property
    def _is_estimate(self) -> bool:
        return not (self.options.template or has_format(self.tokenizer))


def count_tables(tokenizers: Sequence[Tokenizer], reading: Reading, options: CountOptions) -> list[CountTable]:
    """Counts the documents, and gives a table for each tokenizer."""
    results = count_tokens(
        reading.documents(options.by, conversations=True),
        tokenizers,
        by=options.by,
        parse_special=options.parse_special,
        add_special=options.add_special,
        template=read_template(options.template),
        template_args=parse_template_args(options.template_args),
        skip=reading.report.skip if reading.options.skip_bad else None,
    )
    tables = []
    for tokenizer, tallies in zip(tokenizers, results, strict=True):
        if not options.by:  # a file without documents still gets its row
            named = [file.name for file in reading.files if not file.listed or file.name in tallies]
            tallies = {name: tallies.get(name) or Tally() for name in [*named, *tallies]}
        tables.append(CountTable(tokenizer, tallies, options))
    return tables


def figures_of(tally: Tally) -> dict[str, int | None]:
    """A tally's totals and length percentiles, by name."""
    lengths = {name: tally.percentile(percent) for name, percent in PERCENTILES.items()}
    return {"documents": tally.documents, "bytes": tally.bytes, "tokens": tally.tokens, **lengths}
