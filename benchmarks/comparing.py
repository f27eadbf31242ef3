"""Four large vocabularies compared and searched, and four BPE tokenizers measured on 17 MB.

python benchmarks/comparing.py CORPUS
"""

import sys
import time
from contextlib import contextmanager
from pathlib import Path

import tokenloupe
from tokenloupe.analysis.corpora import report
from tokenloupe.analysis.corpora.comparison import compare
from tokenloupe.analysis.corpora.tables import Tables
from tokenloupe.analysis.options import VocabOptions
from tokenloupe.analysis.vocabularies.difference import difference
from tokenloupe.analysis.vocabularies.sets import VocabularySets
from tokenloupe.analysis.vocabularies.table import VocabularyTable, search_all
from tokenloupe.documents.report import ReadReport

LARGE = ["FacebookAI/xlm-roberta-base", "o200k_base", "google-bert/bert-base-multilingual-cased", "cl100k_base"]
BPE = ["gpt2", "cl100k_base", "o200k_base", "EleutherAI/pythia-70m"]
SEARCHES = [("e", "text", False), ("Token", "text", True), (r"^ ?\pL+ing$", "regex", True), ("f0 9f", "bytes", False)]


@contextmanager
def timed(what, goal=None):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"{what:44}{wall:7.3f} s{cpu:8.3f} s of CPU" + (f"   goal {goal} s" if goal else ""))


def vocabularies():
    with timed("Loading four vocabularies"):
        tokenizers = [tokenloupe.load(spec) for spec in LARGE]
    with timed("First comparison, with all four indexed", 5):
        sets = VocabularySets(tokenizers)
        difference(*tokenizers[:2])
        tables = [VocabularyTable(each) for each in tokenizers]
    with timed("A click on the largest intersection", 0.3):
        sets.only_in(sets.intersections()[0].tokenizers).frame(300)
    with timed("A click on the largest cell", 0.3):
        sets.shared_by(LARGE[:1]).frame(300)
    with timed("Search by a file's spelling, for Ġthe", 0.3):
        for table, places in zip(tables, search_all(tables, VocabOptions(search="Ġthe"))[0], strict=True):
            table.entries(places[:300])
    for query, by, ignore_case in SEARCHES:
        with timed(f"Search by {by} for {query}", 0.3):
            for table in tables:
                table.entries(table.search(query, by, ignore_case=ignore_case)[:300])


def corpus(folder):
    with timed("Four BPE tokenizers, from loading to report", 10):
        tokenizers = [tokenloupe.load(spec) for spec in BPE]
        result = compare(tokenloupe.read_documents(Path(folder, "part-0.jsonl")), tokenizers)
        report.as_html(Tables(result, window=8192, price=1), ReadReport())
    print(f"on {result.totals[0]['bytes'] / 1e6:.1f} MB")


if __name__ == "__main__":
    corpus(sys.argv[1])
    vocabularies()
