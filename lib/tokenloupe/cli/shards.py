"""`tokenloupe shards`"""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from tokenloupe.cli.options import Json
from tokenloupe.core.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.shards.dataset import Excerpt, Shards


def run(
    path: Annotated[str, Argument(metavar="PATH", help="A shard, or a folder of them.")],
    check: Annotated[bool, Option("--verify", help="Read everything, and look for damage.")] = False,
    document: Annotated[int | None, Option(metavar="N", help="Show this document, counting from 0.")] = None,
    offset: Annotated[int | None, Option(metavar="N", help="Show the tokens from this offset on.")] = None,
    spec: Annotated[str | None, Option("-t", "--tokenizer", metavar="SPEC", help="Default: the manifest's.")] = None,
    format: Annotated[str | None, Option(metavar="NAME", help="Default: found out.")] = None,
    dtype: Annotated[str | None, Option(metavar="NAME", help="Default: found out.")] = None,
    eos_id: Annotated[
        int | None, Option(metavar="N", help="The id between documents. Default: the tokenizer's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Look inside token shards, ours or another tool's."""
    from tokenloupe.cli.output import harmless, load_all, print_json, progress_bar
    from tokenloupe.shards.dataset import Shards
    from tokenloupe.shards.verify import Verdict, verify, visible_problems

    if document is not None and offset is not None:
        raise InputError("Give --document or --offset, not both.")
    dataset = Shards(path, tokenizer=load_all([spec])[0] if spec else None, format=format, dtype=dtype, eos_id=eos_id)
    documents = dataset.documents
    excerpt = dataset.document(document) if document is not None else None if offset is None else dataset.at(offset)
    with progress_bar() as show:
        verdict = (
            verify(dataset, lambda *done: show("Verifying", *done)) if check else Verdict(visible_problems(dataset))
        )
    shards = [
        {
            "path": dataset.name_of(each.path),
            "format": each.format,
            "dtype": each.dtype.name,
            "bytes": each.size,
            "tokens": each.tokens,
        }
        for each in dataset.shards
    ]
    if as_json:
        totals = {"ok": not verdict.problems, "documents": documents, "tokens": dataset.tokens, "shards": shards}
        shown = _excerpt_json(dataset, excerpt) if excerpt else {}
        print_json(totals | {"problems": verdict.problems, "not_checked": verdict.not_checked} | shown)
    else:
        if excerpt:
            _print_excerpt(dataset, excerpt)
        else:
            _print_overview(shards, documents, dataset.tokens)
        lines = [
            *(f"Problem: {each}" for each in verdict.problems),
            *(f"Not checked: {each}" for each in verdict.not_checked),
        ]
        for line in ["No problems found."] * (check and not verdict.problems) + lines:
            print(harmless(line))
    if verdict.problems:
        raise Exit(1)


def _print_overview(shards: list[dict[str, Any]], documents: int | None, tokens: int) -> None:
    from tokenloupe.cli.output import print_table
    from tokenloupe.core.wording import counted

    print_table(["Shard", "Format", "Type", "Bytes", "Tokens"], [list(shard.values()) for shard in shards])
    print(counted(tokens, "token") + ("" if documents is None else f" in {counted(documents, 'document')}"))


def _excerpt_json(dataset: "Shards", excerpt: "Excerpt") -> dict[str, Any]:
    origin = excerpt.origin
    return {
        "document": excerpt.document,
        "offset": excerpt.offset,
        "length": excerpt.length,
        "shard": dataset.name_of(excerpt.shard),
        "ids": excerpt.ids.tolist(),
        "text": dataset.tokenizer and dataset.tokenizer.decode(excerpt.ids),
        "origin": origin and {"id": origin.id, "source": origin.source, "line": origin.line},
    }


def _print_excerpt(dataset: "Shards", excerpt: "Excerpt") -> None:
    from tokenloupe.cli.output import harmless
    from tokenloupe.cli.token_view import print_split

    facts = [f"Offset {excerpt.offset:,} in {dataset.name_of(excerpt.shard)}"]
    facts += [] if excerpt.document is None else [f"document {excerpt.document:,}"]
    if origin := excerpt.origin:
        facts.append(f"from {origin.source}, line {origin.line} (id {origin.id})")
    facts += [f"the first {len(excerpt.ids):,} of {excerpt.length:,} tokens"] * (len(excerpt.ids) < excerpt.length)
    print(harmless(", ".join(facts)))
    if dataset.tokenizer:
        print_split(dataset.tokenizer.split_ids(excerpt.ids))
    else:
        print(*excerpt.ids.tolist(), "\nGive -t SPEC to see the text.")
