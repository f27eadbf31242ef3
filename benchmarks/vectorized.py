"""The vectorized encoder beside tiktoken on one thread, and on one word of growing length.

python benchmarks/vectorized.py CORPUS
"""

import random
import sys
import time
from pathlib import Path

import tiktoken

import tokenloupe
from tokenloupe.analysis.vectorized.encoder import VectorizedEncoder
from tokenloupe.documents.document import batched


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def main(corpus):
    documents = tokenloupe.read_documents(Path(corpus, "part-0.jsonl"))
    batches = [[document.text for document in batch] for batch in batched(documents, 2_000_000)]
    size = sum(len(text.encode()) for batch in batches for text in batch) / 1e6
    for name in ("cl100k_base", "r50k_base"):
        encoder, peer = VectorizedEncoder(tokenloupe.load(name)), tiktoken.get_encoding(name)
        ours = sum(seconds(encoder.encode, batch) for batch in batches)
        theirs = sum(seconds(peer.encode_ordinary, text) for batch in batches for text in batch)
        print(f"{name}, {size:.1f} MB: ours {size / ours:.1f} MB/s, tiktoken {size / theirs:.1f} MB/s")
    for length in (100_000, 1_000_000):
        word = "".join(random.Random(0).choices("etaoins", k=length))
        print(f"one word of {length:,} letters: {seconds(encoder.encode, [word]):.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
