"""Makes a corpus ten times the size. Each copy has its letters shifted, so that a cache of words meets new ones.

python benchmarks/tenfold.py CORPUS OUT
"""

import json
import string
import sys
from pathlib import Path


def main(corpus, out):
    Path(out).mkdir(parents=True)
    cases = (string.ascii_lowercase, string.ascii_uppercase)
    for file in sorted(Path(corpus).glob("*.jsonl")):
        records = list(map(json.loads, file.read_bytes().splitlines()))
        with Path(out, file.name).open("w", encoding="utf-8") as copy:
            for shift in range(10):
                shifted = "".join(letters[shift:] + letters[:shift] for letters in cases)
                table = bytes.maketrans("".join(cases).encode(), shifted.encode())
                for record in records:
                    text = record["text"].encode().translate(table).decode()
                    print(json.dumps(record | {"text": text}, ensure_ascii=False), file=copy)


if __name__ == "__main__":
    main(*sys.argv[1:])
