"""Texts and small GGUF tokenizers on which a wrong rule shows. Shared by the everyday tests and those against llama.cpp."""

import functools
import runpy
import zlib
from pathlib import Path

from tokenloupe.core.spelling import to_byte_level
from tokenloupe.engines.hard_cases import HARD_CASES

WRITER = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/gguf.py"))
BREAK = "<break>"  # a user-defined token, so that each text is split alone
TEXTS = {name: text for name, text in HARD_CASES.items() if name != "special text"} | {
    "plain": "the cat sat on a mat, and (so) it is | here: yes! no? a.b -c _d @e ~f `g $h ^i",
    "contractions": "I'd we've he's don't I'm they're we'll O'Neil Ankara'da 'tis WE'RE x'S",
    "digits": "7 42 123 1234 12345 123456 1234567 12345678 1234567890 1.5 (2024) 10,000",
    "digits in words": "a1 b22 x1234 1234y 12345z h2o 5th   7  1234\n12345\n\n1",
    "other digits": "١٢٣٤٥٦٧ १२३४५ １２３４ ²³ Ⅻ 〇一二",
    "marks before newlines": "a.\nb!\n\nc;\r\nd)\n/e ?/\n\n/f --\n g",
    "runs of spaces": "".join(f"a{' ' * size}" for size in (1, 2, 3, 4, 5, 6, 7, 9, 18, 35)) + "\t\tb \t\n\t c" + " " * 11,
    "Chinese": "你好，世界。这是、测试！“引号”…… 中文abc中文 123个 （括号）㐀䶵 ㄅㄆ注音︰",
    "Japanese": "これはテストです。カタカナー・ひらがな漢字 ｶﾀｶﾅabc、です",
    "Korean": "안녕하세요, 세계! 한국어abc ㄱㄴ 漢字한글",
    "Indic": "यह एक परीक्षण है। বাংলা ভাষা தமிழ் மொழி క్ష్మి",
    "Thai, Khmer and Burmese": "ภาษาไทยง่าย เก่ง ພາສາລາວ ភាសាខ្មែរ မြန်မာ",
    "Arabic and Hebrew": "مرحبا، بالعالم۔ كيف؟ שלום עולם",
    "joiners": "می\u200cخواهم क्\u200dष [\u200cx] <\u200cy>",
    "case beyond ASCII": "ПриветМир ΑλφαΒήτα ÉcoleÉté straßeÜber ǅa",
    "other alphabets": "привет мир αλφα բարեւ ქართული ሰላም",
    "image tokens": "a<sentinel:12>b IMGIMGABZ xIMGIMGCZy",
}


def shuffled(items):
    """The same on every machine."""
    return sorted(items, key=lambda item: (zlib.crc32(item.encode()), item))


@functools.cache
def spanning_bpe(byte_level=True):
    """Every short stretch of the texts is a token, so a cut in the wrong place changes the ids."""
    if byte_level:
        texts, first = [to_byte_level(text.encode()) for text in TEXTS.values()], list(to_byte_level(bytes(range(256))))
    else:
        texts = [line.replace(" ", "▁") for text in TEXTS.values() for line in text.split("\n")]
        first = [f"<0x{byte:02X}>" for byte in range(256)] + sorted(set("".join(texts)) - set("🦊ሰ"))
    stretches = {text[at : at + size] for text in texts for size in (2, 3, 4) for at in range(len(text) - size + 1)}
    tokens = first + sorted(stretches if byte_level else {text for text in stretches if not set(text) & set("🦊ሰ")})
    known = set(tokens)
    pairs = [(token[:cut], token[cut:]) for token in tokens[len(first) :] for cut in range(1, len(token))]
    merges = shuffled(f"{left} {right}" for left, right in pairs if left in known and right in known)
    return {
        "general.architecture": "llama",
        "model": "gpt2",
        "tokens": [*tokens, "<bos>", "<stop>", "<mask>", "[MASK]", BREAK],
        "token_type": [1 if byte_level else 6] * 256 + [1] * (len(tokens) - 256) + [3, 3, 3, 3, 4],
        "merges": merges[: len(merges) * 9 // 10],  # some tokens that no merge makes, so that `ignore_merges` shows
        "bos_token_id": len(tokens),
        "eos_token_id": len(tokens) + 1,
    }
