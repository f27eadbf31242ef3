from collections import Counter

import numpy as np
import tiktoken
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe.analysis import count_tables, counts, lengths
from tokenloupe.analysis.options import CountOptions
from tokenloupe.documents.inputs import find_inputs
from tokenloupe.documents.options import ReadOptions
from tokenloupe.documents.reading import Reading


@given(st.lists(st.integers(0, 50), min_size=1), st.sampled_from([0, 50, 90, 99, 100]))
def test_percentiles_equal_numpy(lengths, percent):
    expected = np.percentile(lengths, percent, method="inverted_cdf")
    assert counts.Tally(lengths=Counter(lengths)).percentile(percent) == expected


def test_counts_equal_tiktoken_across_batches(shared, tokenizer, monkeypatch):
    monkeypatch.setattr(lengths, "_BATCH_BYTES", 30_000)
    path = shared / "texts/botchan.txt"
    lines = [line for line in path.read_text("utf-8-sig").split("\n") if line]
    reading = Reading(find_inputs([str(path)]), ReadOptions(per="line"))
    tallies = count_tables.count_tables([tokenizer("cl100k_base")], reading, CountOptions())[0].tallies
    reference = tiktoken.get_encoding("cl100k_base")
    assert tallies[str(path)].lengths == Counter(len(reference.encode_ordinary(line)) for line in lines)
    assert tallies[str(path)].bytes == len("".join(lines).encode())
