"""Loading the tokenizer of a 5 GB GGUF model with Llama 3's 128,256 tokens. The tests use this writer too.

python benchmarks/gguf.py LLAMA3_RANK_FILE
"""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import tokenloupe
from tokenloupe.core.spelling import to_byte_level

TYPES = {int: (5, "<i"), float: (6, "<f"), bool: (7, "<?"), str: (8, None), list: (9, None), bytes: (9, None)}
TIMED = """
import sys, time
from tokenloupe import load
from tokenizers import Tokenizer
began = time.perf_counter()
{}(sys.argv[1]).encode("Hello")
print(time.perf_counter() - began)
"""


def packed(value):
    if isinstance(value, str):
        return struct.pack("<Q", len(raw := value.encode())) + raw
    if isinstance(value, bytes):
        return struct.pack("<IQ", 0, len(value)) + value
    if isinstance(value, list):
        return struct.pack("<IQ", TYPES[type(value[0])][0], len(value)) + b"".join(map(packed, value))
    return struct.pack(TYPES[type(value)][1], value)


def gguf_bytes(values, version=3, tensors=0):
    """Keys without a dot are the tokenizer's, and those set to None are left out."""
    values = {key if "." in key else f"tokenizer.ggml.{key}": v for key, v in values.items() if v is not None}
    parts = [b"GGUF", struct.pack("<IQQ", version, tensors, len(values))]
    for key, value in values.items():
        kind = 4 if type(value) is int and value >= 0 else TYPES[type(value)][0]  # llama.cpp wants ids unsigned
        parts += [packed(key), struct.pack("<I", kind), packed(value)]
    return b"".join(parts)


def llama3_values(llama3, size=128_000):
    """As converters write it: a merge for every pair of tokens that spells another."""
    spelled = {piece: to_byte_level(piece) for piece, rank in llama3.ranks.items() if rank < size}
    merges = [
        f"{spelled[left]} {spelled[right]}"
        for piece in spelled
        for left, right in sorted(
            ((piece[:cut], piece[cut:]) for cut in range(1, len(piece)) if piece[:cut] in spelled),
            key=lambda pair: llama3.ranks[pair[0]],
        )
        if right in spelled
    ]
    special = sorted(llama3.special_tokens, key=llama3.special_tokens.get)
    return {
        "general.architecture": "llama",
        "model": "gpt2",
        "pre": "llama-bpe",
        "tokens": [*spelled.values(), *special],
        "token_type": [1] * size + [3] * len(special),
        "merges": merges,
        "bos_token_id": size,
        "eos_token_id": size + 1,
    }


def main(ranks):
    values = llama3_values(tokenloupe.load(ranks))
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.gguf")).write_bytes(gguf_bytes(values))
        os.truncate(path, 5 * 10**9)
        (same := Path(folder, "tokenizer.json")).write_bytes(tokenloupe.load(path).definition)
        print(f"{len(values['tokens']):,} tokens, {len(values['merges']):,} merges; in a new process, median of 5")
        for call, file in (("load", path), ("Tokenizer.from_file", same)):
            command = [sys.executable, "-c", TIMED.format(call), file]
            seconds = sorted(float(subprocess.check_output(command)) for _ in range(5))
            print(f"{call}({file.name}) and a first encode: {seconds[2]:.2f} s")


if __name__ == "__main__":
    main(sys.argv[1])
