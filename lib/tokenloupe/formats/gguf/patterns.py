"""The regexes behind the pre-tokenizer names, in tokenizers' dialect.

In a tuple, each cuts the pieces that the one before left. Where llama.cpp's source gives a model's own pattern beside a
simpler one that its regex library can run, this is the model's.
"""

import re

from tokenloupe.engines.patterns import GPT2_AS_PUBLISHED, PATTERNS


def _one_of(code_points: str) -> str:
    return "[" + re.sub(r"(\w+)\s*", r"\\x{\1}", code_points) + "]"


GPT2 = GPT2_AS_PUBLISHED
LLAMA3, QWEN2, O200K, TEKKEN, KIMI_K2 = (PATTERNS[name] for name in ("llama3", "qwen2", "o200k", "tekken", "kimi"))
DIGIT, THREE_DIGITS = r"\p{N}", r"\p{N}{1,3}"

_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_SYMBOLS = r" ?[^\s\p{L}\p{N}]+"
_SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
_THOUSANDS = r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))"  # 1234567 is 1, 234 and 567
_HAN_AND_KANA = _one_of("4E00-9FA5 3040-30FF") + "+"
_ASCII_MARKS = _one_of("21-2F 3A-40 5B-60 7B-7E")
_CASED_WORDS = O200K.partition(f"|{THREE_DIGITS}")[0]  # they end where lower case turns to upper

# Relatives of Llama 3's and Qwen 2's patterns.
QWEN35 = QWEN2.replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(r"[^\s\p{L}", r"[^\s\p{L}\p{M}")
K2_HORIZON = LLAMA3.replace(r"\p{L}+", r"[\p{L}\p{M}\x{200C}\x{200D}]+")
MINICPM5 = (THREE_DIGITS, LLAMA3.replace(THREE_DIGITS, r"\p{N}+"))
SEED_CODER = QWEN2.replace(rf"{_SYMBOLS}[\r\n]*", _SYMBOLS)
UFAKZEKA = QWEN2.removeprefix(f"{_CONTRACTION}|")
LAGUNA = (r"[^\n]+|\n+", QWEN2)
JAIS2 = LLAMA3.replace(
    r"\s+(?!\S)|\s+", "".join(rf"\s{{{run}}}(?!\S)|" for run in (512, 256, 128, 64, 32, 16, 8, 4, "1,2")) + r"\s"
)
EXAONE_MOE = (
    rf"{_CONTRACTION}|{_LEAD}(?:\p{{L}}\p{{M}}*(?: \p{{L}}\p{{M}}*)*)+|\p{{N}}|{_SYMBOLS}[\r\n/]?"
    r"|\s*[\r\n]|\s+(?!\S)|\s+"
)

# Relatives of o200k's.
TEKKEN_THOUSANDS = TEKKEN.replace(r"|\p{N}|", rf"|{_THOUSANDS}|")
TINY_AYA = (r"\d{1,3}(?=(?:\d{3})*\b)", O200K)
FLINT = (THREE_DIGITS, _HAN_AND_KANA, rf"{_CASED_WORDS}| ?[\p{{P}}\p{{S}}]+[\r\n]*|{_SPACES}")
_YOUTU_RUNS = (
    "AC00-D7A3 3131-318E",
    "FF01 2026 201C-201D 2018-2019 2014 FF1A-FF1B FF0C 3001-303F FE30-FE4F",
    "3105-312F",
)
YOUTU = ("".join(f"{_one_of(run)}+|" for run in _YOUTU_RUNS) + _HAN_AND_KANA, O200K.replace(THREE_DIGITS, DIGIT))

# DeepSeek's, and their relatives.
_DEEPSEEK_CJK = _one_of("4E00-9FA5 800-4E00 AC00-D7FF") + "+"
_DEEPSEEK_MARKS = _one_of("21-2F 3A-7E FF01-FF0F FF1A-FF5E 2018-201F 3000-3002")
_DEEPSEEK_LETTERS = _one_of(
    """41-5A 61-7A B5 C0-D6 D8-F6 F8-1BA 1BC-1BF 1C4-293 295-2AF 370-373 376-377 37B-37D 37F 386 388-38A 38C 38E-3A1
    3A3-3F5 3F7-481 48A-52F 531-556 10A0-10C5 13A0-13F5 13F8-13FD 1C90-1CBA 1CBD-1CBF 1D00-1D2B 1D6B-1D77 1D79-1D9A
    1E00-1F15 1F18-1F1D 1F20-1F45 1F48-1F4D 1F50-1F57 1F59 1F5B 1F5D 1F5F-1F7D 1F80-1FB4 1FB6-1FBC 1FBE 1FC2-1FC4
    1FC6-1FCC 1FD0-1FD3 1FD6-1FDB 1FE0-1FEC 1FF2-1FF4 1FF6-1FFC 2102 2107 210A-2113 2115 2119-211D 2124 2126 2128
    212A-212D 212F-2134 2139 213C-213F 2145-2149 214E 2183-2184 2C00-2C7B 2C7E-2CE4 2CEB-2CEE 2CF2-2CF3 A640-A66D
    A680-A69B A722-A76F A771-A787 A78B-A78E AB70-ABBF FB00-FB06 FB13-FB17 FF21-FF3A FF41-FF5A 10400-1044F 104B0-104D3
    104D8-104FB 10C80-10CB2 10CC0-10CF2 118A0-118DF 1E900-1E943"""
)
_DEEPSEEK_WORDS = _ASCII_MARKS + r"[A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+"
DEEPSEEK_LLM = (r"[\r\n]", rf"\s?{_DEEPSEEK_LETTERS}+", rf"\s?{_DEEPSEEK_MARKS}+", r"\s+$", _DEEPSEEK_CJK, r"\p{N}+")
DEEPSEEK_CODER = (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_CJK, DIGIT)
DEEPSEEK_V3 = (THREE_DIGITS, _HAN_AND_KANA, rf"{_DEEPSEEK_WORDS}[\r\n]*|{_SPACES}")
SPARK = (THREE_DIGITS, _HAN_AND_KANA, rf"{_DEEPSEEK_WORDS}|[\r\n]|\s+(?!\S)|\s+", DIGIT)
_AFMOE_SCRIPTS = _one_of(
    "4E00-9FFF 3400-4DBF 8C48-FAFF 3040-30FF FF65-FF9F 2F00-2FDF E40-EFF 1780-17FF 1000-109F AA60-AA7F A9E0-A9FF "
    "AC00-D7AF 1100-11FF"
)
# The text before a number stays with its first group of digits.
AFMOE = (rf"\P{{N}}*+{_THOUSANDS}|\P{{N}}+", f"{_AFMOE_SCRIPTS}+", DEEPSEEK_V3[-1])

BLOOM = r" ?[^()\s|.,!?\x{2026}\x{3002}\x{FF0C}\x{3001}\x{964}\x{6D4}\x{60C}]+"
FALCON = (r"[\p{P}$+<=>^~|`]+", GPT2, "[0-9]{3}")
CHAMELEON = ("<sentinel:[0-9]+>", "IMGIMG[A-I]{1,4}Z", r"[\t\n]| {4}| {2}", DIGIT, rf"\p{{P}}|{_ASCII_MARKS}", GPT2)
SUPERBPE = (r"\p{N}+", r"(?=(\d{3})+(?!\d))")
ZONOS3 = r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)"
SOPRANO = (DIGIT, r"\s+|[\p{L}\p{N}_]+|[^\p{L}\p{N}_\s]+")
