"""Text chunks beside LangChain's recursive token splitter and chonkie's recursive chunker.

python benchmarks/chunking.py CORPUS
"""

import sys
import time
from pathlib import Path

import tiktoken
import tokenizers
from chonkie import RecursiveChunker
from langchain_text_splitters import RecursiveCharacterTextSplitter

import tokenloupe

SIZE, CHECKED = 256, 25_000


def contenders(spec):
    ours = tokenloupe.load(spec)
    if ours.engine == "tiktoken":
        native = tiktoken.get_encoding(spec)
        count = lambda text: len(native.encode_ordinary(text))  # noqa: E731
    else:
        native = tokenizers.Tokenizer.from_buffer(ours.source.data)
        native.no_padding()
        native.no_truncation()
        count = lambda text: len(native.encode(text, add_special_tokens=False))  # noqa: E731
    chunker, chonkie = tokenloupe.Chunker(ours, SIZE), RecursiveChunker(native, chunk_size=SIZE)
    langchain = RecursiveCharacterTextSplitter(chunk_size=SIZE, chunk_overlap=0, length_function=count)
    return count, {
        "tokenloupe": lambda text: [chunk.text for chunk in chunker.chunks(text)],
        "LangChain": langchain.split_text,
        "chonkie": lambda text: [chunk.text for chunk in chonkie.chunk(text)],
    }


def main(corpus):
    documents = [document.text for document in tokenloupe.read_documents(Path(corpus, "part-0.jsonl"))]
    tenth = documents[: len(documents) // 10]
    cases = [("cl100k_base", "documents", documents), ("minilm", "documents", tenth)]
    cases += [("cl100k_base", "one text", ["\n\n".join(tenth)])]
    for spec, shape, texts in cases:
        count, splitters = contenders(spec)
        print(f"{spec}, {shape}, {sum(len(text.encode()) for text in texts) / 1e6:.1f} MB")
        for name, split in splitters.items():
            began = time.process_time()
            chunks = [chunk for text in texts for chunk in split(text)]
            seconds = time.process_time() - began
            over = sum(count(chunk) > SIZE for chunk in chunks[:CHECKED])
            print(f"  {name:11}{seconds:6.2f} s of CPU  {len(chunks):6} chunks; of the first {CHECKED:,}, {over} over")


if __name__ == "__main__":
    main(sys.argv[1])
