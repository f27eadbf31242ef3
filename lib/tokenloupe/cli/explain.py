"""`tokenloupe explain`"""

from typing import TYPE_CHECKING

from tokenloupe.analysis.options import ExplainOptions
from tokenloupe.cli.inputs import GivenInputs
from tokenloupe.cli.parameters import Json, Spec
from tokenloupe.core.wording import quoted_token
from tokenloupe.documents.options import OneDocumentOptions

if TYPE_CHECKING:
    from rich.tree import Tree

    from tokenloupe.analysis.explain.methods import Merge
    from tokenloupe.analysis.explain.token import Explanation


def run(
    spec: Spec, inputs: GivenInputs, options: ExplainOptions, which: OneDocumentOptions, as_json: Json = False
) -> None:
    """Show how a token came about: its merges, its rivals or its matches."""
    from tokenloupe.analysis.explain.token import explain
    from tokenloupe.cli.output import load_all, print_json, tell

    [tokenizer], text = load_all([spec]), inputs.one_text(which.document)
    split = tokenizer.split(text, parse_special=options.parse_special, add_special=options.add_special)
    (print_json if as_json else _print)(explain(split, options.token))
    tell(warnings=split.warnings)


def _print(found: "Explanation") -> None:
    from rich.tree import Tree

    from tokenloupe.cli.output import console, print_table

    print(f"Token {found.index} is {quoted_token(found.piece)}, id {found.id}. {found.reason}\n")
    if found.words:
        words = " ".join(
            f"[{word}]" if place == found.word else word for place, word in enumerate(map(quoted_token, found.words))
        )
        print(f"Text        {found.text!r}\nNormalized  {found.normalized!r}\nWords       {words}\n")
    for place, merge in enumerate(found.merges):
        console().print(_grown(Tree(_label(merge) + ("  ← this token" if place == found.place else "")), merge))
    if rivals := found.segmentations:
        rows = [
            (
                "chosen" if each.chosen else "",
                each.total,
                "  ".join(
                    f"{quoted_token(piece)} {score:.2f}" for piece, score in zip(each.pieces, each.scores, strict=True)
                ),
            )
            for each in rivals
        ]
        print_table(["", "Total", "Pieces and scores"], rows)
    if found.matches:
        steps = [(each.rest, len(each.too_long), each.piece, " ".join(each.shorter)) for each in found.matches]
        print_table(["Rest of the word", "Longer ones missing", "Taken", "Shorter ones passed over"], steps)


def _label(merge: "Merge") -> str:
    return quoted_token(merge.piece) + ("" if merge.rank is None else f"  rank {merge.rank}")


def _grown(tree: "Tree", merge: "Merge") -> "Tree":
    for part in merge.parts:
        _grown(tree.add(_label(part)), part)
    return tree
