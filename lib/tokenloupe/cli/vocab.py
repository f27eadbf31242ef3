"""`tokenloupe vocab`"""

from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from tokenloupe.cli.options import Json, Specs
from tokenloupe.core.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.analysis.vocabularies.table import Entry
    from tokenloupe.core.tokenizer import Tokenizer

Report = dict[str, Any]


def run(
    specs: Specs,
    search: Annotated[str | None, Option(metavar="QUERY", help="List the tokens that hold this.")] = None,
    by: Annotated[Literal["text", "regex", "bytes", "id"], Option("--search-by", help="What the query is.")] = "text",
    ignore_case: Annotated[bool, Option("--ignore-case", help="For text and regex.")] = False,
    scripts: Annotated[
        list[str] | None, Option("--script", metavar="NAME", help="Only this script, such as Han.")
    ] = None,
    kinds: Annotated[list[str] | None, Option("--kind", metavar="NAME", help="Only this kind, such as digits.")] = None,
    min_length: Annotated[int, Option(metavar="BYTES", help="Only tokens at least this long.")] = 0,
    max_length: Annotated[int | None, Option(min=1, metavar="BYTES", help="Only tokens at most this long.")] = None,
    with_audit: Annotated[bool, Option("--audit", help="Add each one's fact sheet, composition and audit.")] = False,
    diff: Annotated[
        bool, Option("--diff", help="What was added, removed or renumbered, from the first to the second.")
    ] = False,
    limit: Annotated[int, Option(min=0, metavar="N", help="Tokens to list in each table. --json lists all.")] = 20,
    as_json: Json = False,
) -> None:
    """Compare, search and audit vocabularies, by the bytes that tokens stand for."""
    from tokenloupe.analysis.vocabularies.overlap import shared_count
    from tokenloupe.cli.output import load_all, print_json

    if diff and len(specs) != 2:
        raise InputError("--diff takes two tokenizers: the old one, then the new one.")
    tokenizers = load_all(specs)
    searching = search is not None or scripts or kinds or min_length or max_length
    described: list[Report] = [{"tokenizer": each.name, "size": len(each.vocabulary)} for each in tokenizers]
    for tokenizer, report in zip(tokenizers, described, strict=True) if searching or with_audit else ():
        from tokenloupe.analysis.vocabularies.audit import audit
        from tokenloupe.analysis.vocabularies.facts import fact_sheet
        from tokenloupe.analysis.vocabularies.table import VocabularyTable

        table = VocabularyTable(tokenizer)
        if searching:
            filters: Report = {
                "scripts": scripts or (),
                "kinds": kinds or (),
                "lengths": (min_length, max_length or 2**62),
            }
            report["matches"] = _listed(
                table.entries(table.search(search or "", by, ignore_case=ignore_case, **filters))
            )
        if with_audit:
            report |= {"facts": fact_sheet(tokenizer), "composition": table.composition(), "audit": audit(tokenizer)}
            report["unreachable"] = _listed(table.entries(table.places_of(report["audit"].unreachable)))
            report["longest"] = _listed(table.longest(limit))
    overlaps = [{"a": a.name, "b": b.name, "shared": shared_count(a, b)} for a, b in combinations(tokenizers, 2)]
    result = {"tokenizers": described, "overlaps": overlaps} | ({"diff": _diff(*tokenizers)} if diff else {})
    if as_json:
        print_json(result)
    else:
        _print(result, limit)


def _listed(entries: list["Entry"]) -> list[Report]:
    return [entry._asdict() for entry in entries]


def _diff(old: "Tokenizer", new: "Tokenizer") -> Report:
    from tokenloupe.analysis.vocabularies.overlap import difference
    from tokenloupe.core.vocabulary import show_bytes

    def token(tokenizer: "Tokenizer", token_id: int) -> Report:
        return {"id": token_id, "token": show_bytes(tokenizer.vocabulary.token_bytes[token_id])}

    found = difference(old, new)
    return {
        "added": [token(new, each) for each in found.added],
        "removed": [token(old, each) for each in found.removed],
        "renumbered": [token(old, before) | {"new_id": after} for before, after in found.renumbered],
        "settings": [
            {"setting": name, "old": before, "new": after} for name, (before, after) in found.settings.items()
        ],
    }


def _print(result: Report, limit: int) -> None:
    from tokenloupe.analysis.vocabularies.overlap import HOW_TOKENS_ARE_MATCHED
    from tokenloupe.cli.output import harmless, print_table, say

    def table(title: str, rows: list[Report]) -> None:
        if not rows:
            print(f"\n{harmless(title)}: 0")
            return
        shown = rows if title == "Settings" else rows[:limit]
        cells = [
            [repr(value) if name == "token" else str(value) if "id" in name else value for name, value in row.items()]
            for row in shown
        ]
        print()
        print_table(
            [name.replace("_", " ").capitalize() for name in rows[0]],
            cells,
            f"{title}: {len(rows):,}",
        )

    print_table(["Tokenizer", "Entries"], [(each["tokenizer"], each["size"]) for each in result["tokenizers"]])
    if result["overlaps"]:
        print()
        print_table(["This", "And this", "Shared tokens"], [list(each.values()) for each in result["overlaps"]])
        say(HOW_TOKENS_ARE_MATCHED)
    for each in result["tokenizers"]:
        if "facts" in each:
            shares = {
                f"By {name}": ", ".join(f"{key}: {n:,}" for key, n in counts.items())
                for name, counts in each["composition"].items()
            }
            print()
            print_table([each["tokenizer"], ""], list((each["facts"] | each["audit"].lines() | shares).items()))
            table("Longest", each["longest"])
            table("No text produces", each["unreachable"])
        if "matches" in each:
            table(f"Matches in {each['tokenizer']}", each["matches"])
    for name, rows in result.get("diff", {}).items():
        table(name.capitalize(), rows)
