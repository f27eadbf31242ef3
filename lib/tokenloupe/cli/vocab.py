"""`tokenloupe vocab`"""

from typing import TYPE_CHECKING

from tokenloupe.analysis.options import VocabOptions
from tokenloupe.cli.parameters import Json, Specs
from tokenloupe.core.wording import quoted_token

if TYPE_CHECKING:
    from tokenloupe.analysis.vocabularies.report import Report
    from tokenloupe.analysis.vocabularies.sets import VocabularySets


def run(specs: Specs, options: VocabOptions, as_json: Json = False) -> None:
    """Compare, search and audit vocabularies, by the bytes that tokens stand for."""
    from tokenloupe.analysis.vocabularies.report import vocabulary_report
    from tokenloupe.analysis.vocabularies.sets import VocabularySets
    from tokenloupe.cli.output import load_all, print_json

    sets = VocabularySets(load_all(specs))
    report = vocabulary_report(sets, options)
    if as_json:
        print_json(report)
    else:
        _print_sets(report, sets, options.limit)
        _print_each(report, options.limit)
        if "set_tokens" in report:
            _print_tokens(report["set_title"], report["set_tokens"], options.limit)
        if options.diff:
            _print_changes(report["diff"], *sets.names, limit=options.limit)


def _print_sets(report: "Report", sets: "VocabularySets", limit: int) -> None:
    from tokenloupe.analysis.vocabularies.sets import HOW_TOKENS_ARE_MATCHED
    from tokenloupe.cli.output import harmless, print_table, say

    print_table(["Tokenizer", "Entries"], [(each["tokenizer"], each["size"]) for each in report["tokenizers"]])
    if not report["overlaps"]:
        return
    print()
    print_table(["This", "And this", "Shared tokens"], [list(each.values()) for each in report["overlaps"]])
    rows = [(each["tokens"], ", ".join(each["tokenizers"])) for each in report["intersections"]]
    print()
    print_table(["Tokens", "In these and no other"], rows[:limit], _title("Intersections", len(rows), limit))
    print(f"\n{harmless(sets.summary())}")
    say(HOW_TOKENS_ARE_MATCHED)


def _print_each(report: "Report", limit: int) -> None:
    from tokenloupe.cli.output import print_table, say

    if note := report.get("search_note"):
        say(note)
    for each in report["tokenizers"]:
        if "facts" in each:
            shares = {
                f"By {name}": ", ".join(f"{key}: {n:,}" for key, n in counts.items())
                for name, counts in each["composition"].items()
            }
            print()
            print_table([each["tokenizer"], ""], list((each["facts"] | each["audit"].lines() | shares).items()))
            _print_tokens("Longest", each["longest"], limit)
            _print_tokens("No text produces", each["unreachable"], limit)
        if "matches" in each and "set_tokens" not in report:
            _print_tokens(f"Matches in {each['tokenizer']}", each["matches"], limit)


def _print_changes(changes: "Report", old: str, new: str, *, limit: int) -> None:
    from tokenloupe.cli.output import harmless, print_table

    print(harmless(f"\nFrom {old} to {new}, special tokens included"))
    _print_tokens("Added", changes["added"], limit, id=f"{new} id")
    _print_tokens("Removed", changes["removed"], limit, id=f"{old} id")
    _print_tokens("Renumbered", changes["renumbered"], limit, id=f"{old} id", new_id=f"{new} id")
    print()
    if settings := [list(row.values()) for row in changes["settings"]]:
        print_table(["Setting", old, new], settings, f"Settings: {len(settings)}")
    else:
        print("Settings: 0")


def _print_tokens(title: str, rows: list["Report"], limit: int, **headers: str) -> None:
    """`headers` replace those made from the rows' keys."""
    from tokenloupe.cli.output import harmless, print_table

    def cell(key: str, value: object) -> object:
        if key == "token":
            return quoted_token(str(value))
        return str(value) if key.endswith("id") and value is not None else value  # ids get no thousands marks

    print()
    if not rows:
        print(f"{harmless(title)}: 0")
        return
    keys = [key for key in rows[0] if key != "hex"]
    # A key with a space in it starts with a tokenizer's name, which keeps its case.
    names = [headers.get(key) or (key if " " in key else key.capitalize()) for key in keys]
    cells = [[cell(key, row[key]) for key in keys] for row in rows[:limit]]
    print_table(names, cells, _title(title, len(rows), limit))


def _title(title: str, rows: int, limit: int) -> str:
    return f"{title}: {rows:,}" + (f" ({limit:,} shown; --limit shows more)" if rows > limit else "")
