"""How well pruning chooses: tokens on held-out text, beside two simpler rules.

python benchmarks/prune.py [SPEC=SIZE ...]
"""

import sys
from pathlib import Path

import numpy as np

import tokenloupe
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.training.prune.choice import best_order, removal_order
from tokenloupe.training.prune.pieces import Pieces
from tokenloupe.training.prune.plan import Pruner

FLORES = Path(__file__).resolve().parents[2] / "shared" / "data" / "flores200"
CASES = ["gpt2=4000", "cl100k_base=4000", "t5=2000", "bert=4000", "mbert=24000"]
LANGUAGES = ["por_Latn", "tur_Latn", "vie_Latn"]  # not those that the rule was tuned on


def ids_of(tokenizer: Tokenizer, part: str) -> np.ndarray:
    lines = [line for name in LANGUAGES for line in (FLORES / part / f"{name}.{part}").read_text().splitlines()]
    return BulkEncoder(tokenizer, fast=False).encode(lines).ids


def main(cases: list[str]) -> None:
    for case in cases:
        spec, size = case.rsplit("=", 1)
        tokenizer = tokenloupe.load(spec)
        pruner = Pruner(tokenizer)
        pieces = pruner.pieces
        uses = np.bincount(ids_of(tokenizer, "dev"), minlength=len(tokenizer)).tolist()
        # A leaf's uses pass to its two parts. Without merges every token is a leaf, and the rarest simply goes.
        leaves = Pieces(pieces.removable, lambda each, gone, parts=pieces.parts: parts.get(each, ())[:2], pieces.parts)
        none = [0] * len(uses)
        orders = {
            "highest ids": removal_order(pieces, none, none),
            "rarest leaf": removal_order(leaves, uses, none),
            "ours": best_order(pieces, tokenizer.vocabulary, uses),
        }
        costs = {"unpruned": len(ids_of(tokenizer, "devtest"))}
        for name, order in orders.items():
            costs[name] = len(ids_of(pruner.pruned(order, int(size)).tokenizer, "devtest"))
        print(case, *(f"{name}: {cost:,}" for name, cost in costs.items()), sep="  ", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or CASES)
