"""`tokenloupe shards`"""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from tokenloupe.cli.parameters import Json
from tokenloupe.core.errors import InputError
from tokenloupe.shards.options import ShardsOptions

if TYPE_CHECKING:
    from tokenloupe.shards.shard_set import Excerpt, ShardSet
    from tokenloupe.shards.verify import Verdict


def run(
    path: Annotated[str, Argument(metavar="PATH", help="A shard, or a folder of them.")],
    options: ShardsOptions,
    spec: Annotated[str | None, Option("-t", "--tokenizer", metavar="SPEC", help="Default: the manifest's.")] = None,
    as_json: Json = False,
) -> None:
    """Look inside token shards, ours or another tool's."""
    from tokenloupe.cli.output import harmless, load_all, print_json, progress_bar
    from tokenloupe.shards.report import report
    from tokenloupe.shards.shard_set import ShardSet
    from tokenloupe.shards.verify import Verdict, verify, visible_problems

    document, offset, check = options.document, options.offset, options.verify
    if document is not None and offset is not None:
        raise InputError("Give --document or --offset, not both.")
    dataset = ShardSet(
        path,
        tokenizer=load_all([spec])[0] if spec else None,
        format=options.format,
        dtype=options.dtype,
        eos_id=options.eos_id,
    )
    entries = dataset.entries  # reads the indexes, which shows their damage
    excerpt = dataset.entry(document) if document is not None else None if offset is None else dataset.at(offset)
    rejected = dataset.rejected.entry(document) if dataset.rejected is not None and document is not None else None
    with progress_bar() as show:
        verdict = (
            verify(dataset, lambda *done: show("Verifying", *done)) if check else Verdict(visible_problems(dataset))
        )
    if as_json:
        print_json(report(dataset, verdict, excerpt, rejected))
    else:
        if excerpt:
            _print_excerpt(dataset, excerpt, rejected)
        else:
            _print_overview(dataset, entries, verdict)
        if check and verdict.ok:
            print("No problems found.")
        for problem in verdict.problems:
            print(harmless(f"Problem: {problem}"))
        for gap in verdict.not_checked:
            print(harmless(f"Not checked: {gap}"))
    if not verdict.ok:
        raise Exit(1)


def _print_overview(dataset: "ShardSet", entries: int | None, verdict: "Verdict") -> None:
    from tokenloupe.cli.output import print_table
    from tokenloupe.core.wording import counted
    from tokenloupe.shards.report import shard_facts, trained_tokens

    print_table(["Shard", "Format", "Type", "Bytes", "Tokens"], [list(row.values()) for row in shard_facts(dataset)])
    print(counted(dataset.all_tokens, "token") + ("" if entries is None else f" in {counted(entries, 'document')}"))
    if dataset.has_masks:
        trained = trained_tokens(dataset, verdict)
        share = (
            "--verify counts them" if trained is None else f"{trained:,} ({trained / max(dataset.all_tokens, 1):.1%})"
        )
        print(f"Trained tokens: {share}")
    if dataset.rejected is not None:
        print("Each document is a preference pair. --document shows both of its sides.")


def _print_excerpt(dataset: "ShardSet", excerpt: "Excerpt", rejected: "Excerpt | None") -> None:
    from tokenloupe.cli.output import harmless

    facts = [f"Offset {excerpt.offset:,} in {dataset.name_of(excerpt.shard)}"]
    facts += [] if excerpt.entry is None else [f"document {excerpt.entry:,}"]
    if origin := excerpt.origin:
        facts.append(f"from {origin.source}, line {origin.line} (id {origin.id})")
    if len(excerpt.ids) < excerpt.length:
        facts.append(f"the first {len(excerpt.ids):,} of {excerpt.length:,} tokens")
    print(harmless(", ".join(facts)))
    if rejected:
        print("Chosen:")
    _print_tokens(dataset, excerpt)
    if rejected:
        print("Rejected:")
        _print_tokens(dataset, rejected)


def _print_tokens(dataset: "ShardSet", excerpt: "Excerpt") -> None:
    from tokenloupe.cli.token_view import print_split
    from tokenloupe.core.display import bracketed_ids

    if dataset.tokenizer:
        print_split(dataset.tokenizer.split_ids(excerpt.ids), trained=excerpt.trained)
    else:
        print(bracketed_ids(excerpt.ids, excerpt.trained), "\nGive -t SPEC to see the text.")
