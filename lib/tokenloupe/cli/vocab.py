"""`tokenloupe vocab`"""

from typing import TYPE_CHECKING

from tokenloupe.analysis.options import VocabOptions
from tokenloupe.cli.parameters import Json, Specs

if TYPE_CHECKING:
    from tokenloupe.analysis.vocabularies.report import Report


def run(specs: Specs, options: VocabOptions, as_json: Json = False) -> None:
    """Compare, search and audit vocabularies, by the bytes that tokens stand for."""
    from tokenloupe.analysis.vocabularies.report import vocabulary_report
    from tokenloupe.cli.output import load_all, print_json

    report = vocabulary_report(load_all(specs), options)
    if as_json:
        print_json(report)
    else:
        _print(report, options.limit)


def _print(result: "Report", limit: int) -> None:
    from tokenloupe.analysis.vocabularies.overlap import HOW_TOKENS_ARE_MATCHED
    from tokenloupe.cli.output import harmless, print_table, say

    def table(title: str, rows: list["Report"]) -> None:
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
