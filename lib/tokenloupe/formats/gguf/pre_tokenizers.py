"""How BPE models prepare and split text. A GGUF file gives only llama.cpp's name for it."""

from enum import Enum, auto
from typing import NamedTuple

from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted
from tokenloupe.formats.gguf import patterns
from tokenloupe.formats.gguf.metadata import Metadata


class Alphabet(Enum):
    """What merging starts from."""

    BYTES = auto()
    MARKED = auto()  # characters, with a word mark for a space and bytes for what is missing, as in SentencePiece
    MARKED_WORDS = auto()  # the same, a word at a time, and each line starts with a word mark
    CHARACTERS = auto()  # as they are; what is missing is unknown


class PreTokenizer(NamedTuple):
    patterns: tuple[str, ...] = ()  # each cuts the pieces that the one before left
    takes_words_whole: bool = False  # `ignore_merges`
    adds_bos: bool = False  # if the file does not say
    insists_on_bos: bool = False  # even if it says no, as Gemma 4's first conversions wrongly did
    alphabet: Alphabet = Alphabet.BYTES
    lowercases: bool = False
    replacements: tuple[tuple[str, str], ...] = ()  # a regex and its substitute, before any cut
    is_doubtful: bool = False  # llama.cpp has code of its own for it, and the model's rule is not on record there


_TEKKEN = PreTokenizer((patterns.TEKKEN,), takes_words_whole=True, adds_bos=True)
FAMILIES = {
    "gpt-2 phi-2 mpt olmo jais roberta-bpe modern-bert exaone4 gigachat mellum trillion granite-docling a.x-4.0 "
    "jina-es jina-de jina-v1-en jina-v2-es jina-v2-de jina-v2-code": PreTokenizer((patterns.GPT2,)),
    "starcoder refact command-r smollm codeshell exaone minerva-7b mellum2": PreTokenizer(
        (patterns.DIGIT, patterns.GPT2)
    ),
    "falcon": PreTokenizer(patterns.FALCON),
    "chameleon": PreTokenizer(patterns.CHAMELEON, adds_bos=True),
    "llama-bpe llama3 llama-v3 falcon3 falcon-h1 lfm2 midm-2.0 jina-v5-nano": PreTokenizer(
        (patterns.LLAMA3,), takes_words_whole=True, adds_bos=True
    ),
    "dbrx smaug-bpe chatglm-bpe": PreTokenizer((patterns.LLAMA3,)),
    "glm4 glm5": PreTokenizer((patterns.LLAMA3,), takes_words_whole=True),
    "jais-2": PreTokenizer((patterns.JAIS2,)),
    "k2-horizon": PreTokenizer((patterns.K2_HORIZON,)),
    "minicpm5": PreTokenizer(patterns.MINICPM5, takes_words_whole=True),
    "qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan kormo f2llmv2 domyn-edge solar-open grok-2 "
    "bailingmoe bailingmoe2 llada-moe": PreTokenizer((patterns.QWEN2,)),
    "qwen35": PreTokenizer((patterns.QWEN35,)),
    "seed-coder": PreTokenizer((patterns.SEED_CODER,)),
    "ufakzeka": PreTokenizer((patterns.UFAKZEKA,)),
    "laguna": PreTokenizer(patterns.LAGUNA),
    "exaone-moe": PreTokenizer((patterns.EXAONE_MOE,)),
    "deepseek-llm": PreTokenizer(patterns.DEEPSEEK_LLM),
    "deepseek-coder": PreTokenizer(patterns.DEEPSEEK_CODER),
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4": PreTokenizer(patterns.DEEPSEEK_V3),
    "spark2_5": PreTokenizer(patterns.SPARK),
    "afmoe": PreTokenizer(patterns.AFMOE, is_doubtful=True),
    "gpt-4o llama4 minimax-m2 kanana2 talkie": PreTokenizer((patterns.O200K,)),
    "granite-embed-multi-97m inkling2": PreTokenizer((patterns.O200K,), takes_words_whole=True),
    "tiny_aya cohere2moe": PreTokenizer(patterns.TINY_AYA),
    "kimi-k2": PreTokenizer((patterns.KIMI_K2,), takes_words_whole=True),  # the model's own tokenizer is tiktoken
    "youtu": PreTokenizer(patterns.YOUTU, takes_words_whole=True),
    "flint": PreTokenizer(patterns.FLINT),
    "tekken pixtral": _TEKKEN,
    "tekken-num3": _TEKKEN._replace(patterns=(patterns.TEKKEN_THOUSANDS,)),
    "nemotron-3.5-embed": _TEKKEN._replace(replacements=((r"(?<=[\[<])\x{200C}", ""),)),
    "bloom poro-chat gpt3-finnish": PreTokenizer((patterns.BLOOM,)),
    "viking": PreTokenizer((patterns.BLOOM, patterns.DIGIT)),
    "superbpe": PreTokenizer(patterns.SUPERBPE),
    "zonos3": PreTokenizer((patterns.ZONOS3,)),
    "gemma4 granite-embed-multi-311m": PreTokenizer(alphabet=Alphabet.MARKED, insists_on_bos=True),
    "sarvam-moe domyn-small": PreTokenizer(alphabet=Alphabet.MARKED),
    "mmbert": PreTokenizer(alphabet=Alphabet.MARKED_WORDS, is_doubtful=True),
    "soprano": PreTokenizer(
        patterns.SOPRANO, alphabet=Alphabet.CHARACTERS, lowercases=True, replacements=((r"\s+", " "),), is_doubtful=True
    ),
    "whitespace": PreTokenizer(alphabet=Alphabet.CHARACTERS, is_doubtful=True),
}
BY_NAME = {name: family for names, family in FAMILIES.items() for name in names.split()}


def pre_tokenizer_name(metadata: Metadata) -> str:
    """A key of `BY_NAME`. A missing or unknown name is refused."""
    kind = metadata.get("tokenizer.ggml.model", str)
    name = kind if kind in ("gemma4", "whitespace") else metadata.get("tokenizer.ggml.pre", str)
    if name and name in BY_NAME:
        return name
    problem = "does not name its pre-tokenizer"
    if name and name != "default":
        problem = f"has the pre-tokenizer {quoted(name)}, which is not known here"
    raise InputError(
        f"{metadata.name} {problem} (tokenizer.ggml.pre), and a wrong guess gives wrong ids. "
        "Use the original model's tokenizer.json."
    )
