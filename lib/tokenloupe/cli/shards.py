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
    path: Annotated[str, Argument(metavar="PATH", help="A shard, or a folder of them, on disk or at a URL.")],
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
    if options.sequence is not None and (document, offset) != (None, None):
        raise InputError("Give --sequence without --document and --offset.")
    dataset = ShardSet(
        path,
        tokenizer=load_all([spec])[0] if spec else None,
        format=options.format,
        dtype=options.dtype,
        eos_id=options.eos_id,
    )
    documents = dataset.documents  # reads the indexes, which shows their damage
    excerpt = _excerpt(dataset, options)
    rejected = _excerpt(dataset.rejected, options) if dataset.rejected is not None and offset is None else None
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
            _print_overview(dataset, documents, verdict)
        if check and verdict.ok:
            print("No problems found.")
        for problem in verdict.problems:
            print(harmless(f"Problem: {problem}"))
        for gap in verdict.not_checked:
            print(harmless(f"Not checked: {gap}"))
    if not verdict.ok:
        raise Exit(1)


def _excerpt(dataset: "ShardSet", options: ShardsOptions) -> "Excerpt | None":
    from tokenloupe.shards.places import Places

    if options.document is not None:
        return Places(dataset).document(options.document)
    if options.sequence is not None:
        return Places(dataset).sequence(options.sequence)
    return None if options.offset is None else Places(dataset).at(options.offset)


def _print_overview(dataset: "ShardSet", documents: int | None, verdict: "Verdict") -> None:
    from tokenloupe.cli.output import print_table
    from tokenloupe.core.wording import counted
    from tokenloupe.shards.report import shard_facts, trained_tokens

    print_table(["Shard", "Format", "Type", "Bytes", "Tokens"], [list(row.values()) for row in shard_facts(dataset)])
    total = counted(dataset.all_tokens, "token")
    if documents is not None:
        total += f" in {counted(documents, 'document')}"
    if dataset.is_cut:
        total += f", stored as {counted(dataset.sequences or 0, 'sequence')}"
    print(total)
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
