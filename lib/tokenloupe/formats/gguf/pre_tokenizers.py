"""How byte-level BPE models split text. A GGUF file gives only llama.cpp's name for it."""

import re
from typing import NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.formats.gguf.metadata import Metadata


class PreTokenizer(NamedTuple):
    patterns: tuple[str, ...]  # in tokenizers' dialect; each cuts the pieces that the one before left
    takes_words_whole: bool = False  # `ignore_merges`
    adds_bos: bool = False  # if the file does not say


def _one_of(code_points: str) -> str:
    return "[" + re.sub(r"(\w+)\s*", r"\\x{\1}", code_points) + "]"


GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_QWEN35 = PATTERNS["qwen2"].replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(r"[^\s\p{L}", r"[^\s\p{L}\p{M}")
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
_DEEPSEEK_V3 = (
    r"\p{N}{1,3}",
    _one_of("4E00-9FA5 3040-30FF") + "+",
    _one_of("21-2F 3A-40 5B-60 7B-7E")
    + r"[A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
)

FAMILIES = {
    "gpt-2 phi-2 mpt olmo jais roberta-bpe modern-bert exaone4 gigachat mellum trillion granite-docling a.x-4.0 "
    "jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": PreTokenizer((GPT2,)),
    "llama-bpe llama3 llama-v3 falcon3 falcon-h1 lfm2 midm-2.0": PreTokenizer((PATTERNS["llama3"],), True, True),
    "dbrx smaug-bpe chatglm-bpe": PreTokenizer((PATTERNS["llama3"],)),
    "glm4": PreTokenizer((PATTERNS["llama3"],), True),
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan": PreTokenizer((PATTERNS["qwen2"],)),
    "qwen35": PreTokenizer((_QWEN35,)),
    "deepseek-llm": PreTokenizer(
        (r"[\r\n]", rf"\s?{_DEEPSEEK_LETTERS}+", rf"\s?{_DEEPSEEK_MARKS}+", r"\s+$", _DEEPSEEK_CJK, r"\p{N}+")
    ),
    "deepseek-coder": PreTokenizer((r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_CJK, r"\p{N}")),
    "deepseek-v3 hunyuan-dense": PreTokenizer(_DEEPSEEK_V3),
    "falcon": PreTokenizer((r"[\p{P}$+<=>^~|`]+", GPT2, "[0-9]{3}")),
    "starcoder refact command-r smollm codeshell exaone minerva-7b": PreTokenizer((r"\p{N}", GPT2)),
    "gpt-4o llama4 minimax-m2": PreTokenizer((PATTERNS["o200k"],)),
    "tekken pixtral": PreTokenizer((PATTERNS["tekken"],), True, True),
}
BY_NAME = {name: family for names, family in FAMILIES.items() for name in names.split()}


def pre_tokenizer(metadata: Metadata) -> PreTokenizer:
    """The pre-tokenizer that the file names. A missing or unknown name is refused."""
    name = metadata.get("tokenizer.ggml.pre", str)
    if name in BY_NAME:
        return BY_NAME[name]
    problem = "does not name its pre-tokenizer"
    if name and name != "default":
        problem = f"has the pre-tokenizer {quoted(name)}, which is not known here"
    raise InputError(
        f"{metadata.name} {problem} (tokenizer.ggml.pre), and a wrong guess gives wrong ids. "
        "Use the original model's tokenizer.json."
    )
