"""Every seeded change that alters behaviour fails the checklist. `TOKENLOUPE_SEEDS=30 pytest -s` counts more."""

import os
from collections import Counter

import pytest

from analysis.mutants import SUBJECTS, mutants
from sweeps import slow_except
from tokenloupe import load
from tokenloupe.analysis.agreement.checklist import compare_parts

SEEDS = range(int(os.environ.get("TOKENLOUPE_SEEDS", "1")))


@pytest.mark.parametrize("subject", slow_except(SUBJECTS, "tiktoken", "tokenizers WordPiece"))
def test_changes_are_caught(subject, tmp_path):
    original = SUBJECTS[subject][0]()
    tokenizer, expected = load(original.save(tmp_path / "original")), original.behaviour()
    assert {each.status for each in compare_parts(tokenizer, load(original.save(tmp_path / "copy")))} == {"passed"}
    counts, missed = Counter(), []
    for name, mutant in mutants(original, subject, SEEDS):
        failed = [each for each in compare_parts(tokenizer, load(mutant.save(tmp_path / name))) if each.failed]
        assert all(each.examples for each in failed)
        if mutant.behaviour() != expected:
            counts["altering"] += 1
            missed += [] if failed else [name]
        elif failed:
            # The library saw no change on our texts, so the checklist must have a text of its own, or a score.
            found = failed[0].examples[0]
            is_score = found.subject.startswith("The score")
            assert is_score or mutant.answers([found.text]) != original.answers([found.text]), (name, found)
            counts["only a score" if is_score else "altering"] += 1
        else:
            counts["harmless, and passed"] += 1
    print(f"\n{subject}: {dict(counts)}, missed {missed}")
    assert counts["altering"]
    assert not missed
