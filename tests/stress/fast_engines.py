"""Holds the fast engines to the reference, on random texts and on every kind of tokenizer that takes a fast path."""

import json
import os
import random
import string
import sys
import tempfile
import unicodedata
from functools import cache
from pathlib import Path

from sentencepiece import sentencepiece_model_pb2

import tokenloupe
from tokenloupe.core.spelling import to_byte_level
from tokenloupe.engines.bulk import BulkEncoder
from tokenloupe.engines.hard_cases import HARD_CASES

SHARED = Path(__file__).resolve().parents[3] / "shared/data"
LLAMA2, LLAMA3 = "tokenizers/tokenizer.llama2", "tokenizers/llama3/tokenizer.model"
ON_TOKIE = ["bert", "mbert", "sample-wordpiece", "google-t5/t5-small", "xlm-r"]
ON_GIGATOKEN = ["gpt2", "cl100k_base", "o200k_base", "roberta", "pythia", "smollm2", LLAMA2, LLAMA3]
# Built here in the layout of the models' own files, which are gated or too large to fetch for a test.
BUILT = ["qwen.json", "llama3.json", "gemma2.json", "gemma3.json", "llama2.json", "mistral.json"]
BUILT += ["gemma.model", "user-pieces.model", "trimming.model"]

LLAMA3_PATTERN = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}|"
LLAMA3_PATTERN += r" ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
GEMMA_RUNS = [char * count for char in "\n\t▁" for count in range(1, 32) if char * count != "▁"]
GEMMA_TAGS = ["<table>", "</table>", "<b>", "</b>", "[@BOS@]", *(f"<unused{number}>" for number in range(6000))]
SPACES = [*" " * 8, *"\n\n\r\t\v\f\x1c\x85\xa0\u1680\u2003\u2028\u3000\u200b\ufeff▁", "\r\n"]
CONTROLS = [*map(chr, [*range(32), *range(0x7F, 0xA0)]), *"\xad\u200c\u200d\u202e\u0600\ufe0f\ufffd\ud800"]
WORDS = [
    *" ".join(HARD_CASES.values()).split(),
    "ΟΔΟΣ",
    "İ",
    "ẞ",
    "##ing",
    "'ſ",
    "\u212a",
    "<\u0338",
    "＜/s＞",
    "＜unk＞",
]


def added(content, token_id, special):
    flags = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token_id, "content": content, "special": special, **flags}


def byte_level_layout(name, shared, size):
    ranks = tokenloupe.load(shared / LLAMA3).ranks
    vocab = {to_byte_level(piece): rank for piece, rank in ranks.items() if rank < size}
    is_qwen = name == "qwen.json"
    pattern = LLAMA3_PATTERN.replace("{1,3}", "") if is_qwen else LLAMA3_PATTERN
    steps = [
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False},
        {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False},
    ]
    tokens = {"<|endoftext|>": True, "<|im_end|>": True, "<think>": not is_qwen, "</think>": not is_qwen}
    return {
        "added_tokens": [added(text, len(vocab) + place, tokens[text]) for place, text in enumerate(tokens)],
        "normalizer": {"type": "NFC"} if is_qwen else None,
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "model": {"type": "BPE", "vocab": vocab, "merges": merges_of(vocab), "ignore_merges": not is_qwen},
    }


def merges_of(vocab):
    pairs = ((piece[:cut], piece[cut:]) for piece in vocab for cut in range(1, len(piece)))
    return [pair for pair in pairs if pair[0] in vocab and pair[1] in vocab]


def sentencepiece_model(name, shared):
    model = sentencepiece_model_pb2.ModelProto.FromString((shared / LLAMA2).read_bytes())
    if name.startswith(("gemma", "user")):
        known = {piece.piece: piece for piece in model.pieces}
        for text in GEMMA_RUNS + GEMMA_TAGS:
            piece = known.get(text) or model.pieces.add(piece=text)
            piece.type, piece.score = piece.USER_DEFINED, 0
    model.normalizer_spec.add_dummy_prefix = not name.startswith("gemma")
    model.normalizer_spec.remove_extra_whitespaces = name.startswith("trimming")
    return model


def sentencepiece_layout(name, shared):
    pieces = sentencepiece_model(name, shared).pieces
    vocab = {piece.piece: token_id for token_id, piece in enumerate(pieces)}
    mark = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
    cut = {"type": "Split", "pattern": {"String": " "}, "behavior": "MergedWithPrevious", "invert": False}
    normalizer, pre_tokenizer = {
        "gemma2.json": (mark, None),
        "gemma3.json": (mark, cut),
        "llama2.json": ({"type": "Sequence", "normalizers": [{"type": "Prepend", "prepend": "▁"}, mark]}, None),
        "mistral.json": (None, {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}),
    }[name]
    whole = [piece for piece in pieces if piece.type not in (piece.NORMAL, piece.BYTE)]
    tokens = [added(each.piece, vocab[each.piece], each.type != each.USER_DEFINED) for each in whole]
    if not name.startswith("gemma"):
        tokens.append(added("[REF]", len(vocab), False))
    settings = {"type": "BPE", "unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}
    model = {**settings, "vocab": vocab, "merges": merges_of(vocab)}
    return {"added_tokens": tokens, "normalizer": normalizer, "pre_tokenizer": pre_tokenizer, "model": model}


def spec_of(name, folder, shared=SHARED, size=128_000):
    """A SPEC for one of the names above. `size` cuts down the vocabulary of those built from Llama 3's."""
    if name not in BUILT:
        return str(shared / name) if name in (LLAMA2, LLAMA3) else name
    path = Path(folder, name)
    if path.suffix == ".model":
        path.write_bytes(sentencepiece_model(name, shared).SerializeToString())
    elif name in ("qwen.json", "llama3.json"):
        path.write_text(json.dumps(byte_level_layout(name, shared, size)))
    else:
        path.write_text(json.dumps(sentencepiece_layout(name, shared)))
    return str(path)


@cache
def characters():
    """Those that are assigned, the marks among them, and those that normalizing changes."""
    assigned = [char for char in map(chr, range(0x20000)) if unicodedata.category(char) not in ("Cn", "Co", "Cs")]
    old = [char for char in assigned if unicodedata.ucd_3_2_0.category(char) != "Cn"]
    marks = [char for char in old if unicodedata.category(char)[0] == "M"]
    return assigned, marks, [char for char in old if char < "가" or char > "힣" if unicodedata.decomposition(char)]


def random_texts(tokenizer, count, seed):
    rng = random.Random(seed)
    assigned, marks, changed = characters()
    tokens = tokenizer._added_texts(True)
    tokens = [*tokenizer.special_tokens, *tokens[:200], *GEMMA_TAGS[:30], "<0x0A>"]
    pieces = [piece.decode(errors="ignore") for piece in rng.sample(list(tokenizer.vocabulary.token_bytes), 250)]
    makers = [
        *(lambda pool=pool: rng.choice(pool) for pool in (SPACES, SPACES, CONTROLS, WORDS, tokens, pieces, pieces)),
        *(lambda pool=pool: rng.choice(pool) for pool in (assigned, marks, changed, string.printable)),
        lambda: chr(rng.randrange(sys.maxunicode + 1)),
        lambda: rng.choice([*"-=._*0 \n\taw!я", "ab", "▁"]) * rng.choice([rng.randrange(40), rng.randrange(95, 300)]),
        lambda: rng.choice(tokens)[: rng.randrange(1, 9)],
    ]
    chosen = (rng.sample(makers, rng.randint(1, 4)) for _ in range(count))
    return ["".join(rng.choice(some)() for _ in range(rng.randrange(9))) for some in chosen]


def every_character():
    """Each in a text of its own, as one that is risky takes its whole text off the fast path."""
    rare = range(0x20000, sys.maxunicode + 1, 97)
    return [f"a{char}b {char}\n{char}1" for char in map(chr, [*range(0x20000), *rare])]


def differences(tokenizer, texts, parse_special):
    """The fast engine's name, the share of texts that it took, and those on which the ids differ."""
    encoder = BulkEncoder(tokenizer, parse_special=parse_special)
    assert encoder.start_fast_engine(), f"{tokenizer.name} has no fast path"
    encoder._check_budget = float("-inf")  # or it stops at the first difference that it happens on
    rows = encoder.encode(texts).rows()
    expected = (tokenizer.encode(text, parse_special=parse_special) for text in texts)
    wrong = [text for text, row, ids in zip(texts, rows, expected, strict=True) if row.tolist() != ids]
    return encoder._fast.name, sum(encoder._fast.takes_each(texts)) / len(texts), sorted(wrong, key=len)


def main(count, seed=0):
    os.environ.setdefault("TIKTOKEN_CACHE_DIR", str(SHARED / "tiktoken-cache"))
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for name in ON_TOKIE + ON_GIGATOKEN + BUILT:
            tokenizer = tokenloupe.load(spec_of(name, folder))
            for parse_special in (False, True):
                texts = random_texts(tokenizer, count, f"{seed} {name} {parse_special}")
                texts += [] if parse_special else every_character()
                engine, share, wrong = differences(tokenizer, texts, parse_special)
                found = f"{len(wrong)} differ {wrong[:3]!a}" if wrong else "none differs"
                print(f"{name}, {parse_special=}: {engine} took {share:.0%} of {len(texts):,}; {found}", flush=True)
                failures += len(wrong)
    return bool(failures)
