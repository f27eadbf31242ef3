"""Which tokenizer to take, and why."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenloupe.analysis.corpora.comparison import Comparison, MetricRow
from tokenloupe.analysis.corpora.metrics import Usage


class Recommendation(NamedTuple):
    """`place` is that of the tokenizer to take, or None if none keeps the text."""

    place: int | None
    sentence: str


def verdict_of(comparison: Comparison, totals: Sequence[MetricRow], labels: Sequence[str]) -> Recommendation:
    """The fewest tokens among those that keep the text. A tie goes to the smaller vocabulary."""
    if not totals[0]["bytes"]:
        return Recommendation(None, "The documents are empty, so there is nothing to choose by.")
    keepers = [place for place, row in enumerate(totals) if not row["flagged"]]
    if not keepers:
        least = min(range(len(totals)), key=lambda place: totals[place]["lost"] + totals[place]["changed"])
        name, harm = totals[least]["tokenizer"], _harm(comparison.totals[least])
        if len(totals) == 1:
            return Recommendation(None, f"{name} does not keep this text: it {harm}.")
        return Recommendation(None, f"None of these keeps the text: the closest, {name}, {harm}.")

    keepers.sort(key=lambda place: (totals[place]["tokens"], len(comparison.tokenizers[place].vocabulary)))
    best, *others = (totals[place] for place in keepers)
    keeps = _keeps(comparison, keepers[0])
    if len(totals) == 1:
        return Recommendation(0, f"{best['tokenizer']} {keeps}, in {best['tokens']:,} tokens.")
    if not others:
        reason = f"it is the only one that {keeps}"
    elif saved := others[0]["tokens"] - best["tokens"]:
        fewer = percent(saved / others[0]["tokens"])
        reason = f"it {keeps} and takes {fewer} fewer tokens than the next best, {others[0]['tokenizer']}"
    else:
        reason = f"it {keeps} and takes as few tokens as {others[0]['tokenizer']}, with no larger a vocabulary"
    cheapest, usage = min(zip(totals, comparison.totals, strict=True), key=lambda pair: pair[0]["tokens"])
    if cheapest["tokens"] < best["tokens"]:
        cheaper = percent(1 - cheapest["tokens"] / best["tokens"])
        reason += f"; {cheapest['tokenizer']} looks {cheaper} cheaper, but {_harm(usage)}"
    exceptions = _exceptions(comparison, keepers[0], labels)
    return Recommendation(keepers[0], f"Take {best['tokenizer']}: {reason}.{exceptions}")


def percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def _keeps(comparison: Comparison, place: int) -> str:
    if harmed := sum(usages[place].harms_text for usages in comparison.groups.values()):
        return f"keeps nearly all the text (but not in {harmed:,} of {len(comparison.groups):,} groups)"
    total = comparison.totals[place]
    return "keeps nearly all the text" if total["lost"] or total["changed"] else "keeps the text"


def _exceptions(comparison: Comparison, place: int, labels: Sequence[str]) -> str:
    """The best for all the text can be a poor choice for one language in it."""
    beaten = []
    for label, usages in zip(labels, comparison.groups.values(), strict=True):
        own = usages[place]["tokens"]
        rivals = [(usage["tokens"], other) for other, usage in enumerate(usages) if not usage.harms_text]
        fewest, rival = min(rivals, default=(own, place))
        if fewest < own:
            beaten.append((1 - fewest / own, label, comparison.tokenizers[rival].name))
    if not beaten:
        return ""
    saved, label, name = max(beaten, key=lambda each: each[0])
    if len(beaten) == 1:
        return f" On {label}, {name} keeps the text in {percent(saved)} fewer tokens."
    return (
        f" In {len(beaten):,} of {len(labels):,} groups another keeps the text in fewer tokens, "
        f"most of all {name} on {label} ({percent(saved)} fewer)."
    )


def _harm(usage: Usage) -> str:
    """Whitespace is named, since its loss ruins code and may not matter to a list of sentences."""
    kinds = (("loses", usage["lost"]), ("changes", usage["changed"]))
    harm = " and ".join(f"{verb} {percent(size / usage['bytes'])}" for verb, size in kinds if size) + " of the text"
    whitespace = usage["changed_whitespace"] / (usage["lost"] + usage["changed"])
    if whitespace == 1:
        return f"{harm}, all of it whitespace"
    return f"{harm}, mostly whitespace" if whitespace > 0.5 else harm
