"""Short texts on which encoders are known to part ways."""

HARD_CASES = {
    "prose": "The quick brown fox doesn't jump; it's TIRED, and THEY'LL wait.",
    "mixed case": "iPhone XMLHttpRequest camelCase snake_case",
    "numbers": "1 22 333 1234567 3.14159 1,000,000 ½ ٣٤٥ 2026-12-25",
    "leading spaces": "   a",
    "trailing spaces": "a   ",
    "inner whitespace": "a  b\t\tc \n d\n\n\ne\r\nf",
    "whitespace at the end": "a\n  \n  ",
    "other spaces": "a\xa0b\u2003c\u3000d\u2028e\x85f\x1cg",
    "code": 'def f(x):\n    return {"a": x ** 2}  # ok\n\n\t});\n//\n',
    "repeats": "aaaaaaaaaaaaaaaaa ============== ..........",
    "long word": "Donaudampfschifffahrtsgesellschaftskapitän" * 3,
    "accents, composed": "café naïve Việt Nam İstanbul",
    "accents, decomposed": "cafe\u0301 Vie\u0323\u0302t",
    "Korean, decomposed": "\u1112\u1161\u11ab\u1100\u1173\u11af",
    "compatibility forms": "ﬁne Ｆｕｌｌ ｶﾞ ㎏ ™",
    "scripts": "Привет 你好世界 こんにちは 안녕 नमस्ते مرحبا สวัสดี",
    "emoji": "🦊 👨\u200d👩\u200d👧\u200d👦 🇯🇵 👍🏽",
    "invisible": "a\u200bb\xadc\ufeffd\x04e\ufffd",
    "word mark": "a▁b ▁c",
    "special text": "a<|endoftext|>b <s>c</s> [CLS] <unk> <0x0A>",
}
