"""Texts and small GGUF tokenizers on which a wrong rule shows. For the everyday tests and the interop ones."""

import functools
import io
import runpy
import zlib
from pathlib import Path

import sentencepiece
from sentencepiece.sentencepiece_model_pb2 import ModelProto

from tokenloupe.core.spelling import to_byte_level
from tokenloupe.engines.hard_cases import HARD_CASES
from tokenloupe.formats.gguf.pre_tokenizers import BY_NAME, Alphabet

WRITER = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks/gguf.py"))
RECORD = Path(__file__).parent / "formats/llama_cpp_digests.json"  # of build 9222's ids for `comparable`
WITH_BOS = {"add_bos_token": True, "bos_token_id": 1}  # llama-tokenize adds an EOS only where it adds a BOS
BREAK = "<break>"  # a user-defined token, so that each text is split alone
TEXTS = {name: text for name, text in HARD_CASES.items() if name != "special text"} | {
    "plain": "the cat sat on a mat, and (so) it is | here: yes! no? a.b -c _d @e `g $h ^i",
    "tilde": "a ~f ~~ b~",
    "contractions": "I'd we've he's don't I'm they're we'll O'Neil Ankara'da 'tis "
    "WE'RE x'S I'dve O'Sullivan d'Then l'mer",
    "digits": "7 42 123 1234 12345 123456 1234567 12345678 1234567890 1.5 (2024) 10,000",
    "digits in words": "a1 b22 x1234 1234y 12345z h2o 5th   7  1234\n12345\n\n1",
    "other digits": "١٢٣٤٥٦٧ १२३४५ １２３４ ²³ Ⅻ 〇一二",
    "marks before newlines": "a.\nb!\n\nc;\r\nd)\n/e ?/\n\n/f --\n g",
    "runs of spaces": "".join(f"a{' ' * size}" for size in (1, 2, 3, 4, 5, 6, 7, 9, 18, 35))
    + "\t\tb \t\n\t c"
    + " " * 11,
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

_MARKS = {"accents, decomposed", "scripts", "Indic", "Thai, Khmer and Burmese", "joiners"}
_CASE = {"mixed case", "long word", "case beyond ASCII"}
# The texts on which build 9222 departs from the model's own pattern.
DEPARTURES = {
    "gpt-4o llama4 minimax-m2 kanana2 talkie tekken pixtral": _MARKS | {"case beyond ASCII"},
    "kimi-k2": _MARKS | _CASE | {"other digits"},
    "youtu": _CASE,
    "tiny_aya cohere2moe": _CASE | {"digits in words"},
    "superbpe": {"other digits"},
    "deepseek-llm deepseek-coder": {"other spaces"},
    "deepseek-v3 hunyuan-dense joyai-llm hy_v4 afmoe": {"tilde"},
}
# Build 9222 has nothing with the same rules as these.
NEWER = (
    "k2-horizon minicpm5 ufakzeka laguna spark2_5 granite-embed-multi-97m inkling2 flint tekken-num3 "
    "nemotron-3.5-embed zonos3 mmbert soprano whitespace"
)


def comparable(name):
    """A file's values and a text, on which build 9222 gives the model's ids. None if it cannot."""
    if name in NEWER.split():
        return None
    left_out = next((texts for names, texts in DEPARTURES.items() if name in names.split()), ())
    values = named_bpe(name)
    if name == "kimi-k2":  # llama.cpp does not take its words whole, so leave no word that merging would miss
        values = values | {"merges": spanning_bpe(share_of_merges=1)["merges"]}
    return values, BREAK.join(text for title, text in TEXTS.items() if title not in left_out)


def digest(ids):
    return f"{len(ids)} ids, CRC {zlib.crc32(str(ids).encode()):08x}"


def shuffled(items):
    """The same on every machine."""
    return sorted(items, key=lambda item: (zlib.crc32(item.encode()), item))


@functools.cache
def spanning_bpe(byte_level=True, share_of_merges=0.9):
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
        "merges": merges[: int(len(merges) * share_of_merges)],  # a token that no merge makes shows `ignore_merges`
        "bos_token_id": len(tokens),
        "eos_token_id": len(tokens) + 1,
    }


def named_bpe(name):
    return spanning_bpe(BY_NAME[name].alphabet is Alphabet.BYTES) | {"pre": name}


@functools.cache
def trained_sentencepiece(**options):
    model = io.BytesIO()
    lines = [text for name, text in TEXTS.items() if name not in ("emoji", "other alphabets")]
    settings = {"vocab_size": 900, "hard_vocab_limit": False, "num_threads": 1, "minloglevel": 2} | options
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=iter(lines), model_writer=model, **settings)
    return model.getvalue()


def converted(model_bytes):
    """A SentencePiece model under the keys that llama.cpp's converter gives it."""
    model = ModelProto.FromString(model_bytes)
    trainer, normalizer = model.trainer_spec, model.normalizer_spec
    return {
        "general.architecture": "llama",
        "model": "t5" if trainer.model_type == trainer.UNIGRAM else "llama",
        "tokens": [each.piece for each in model.pieces],
        "scores": [each.score for each in model.pieces],
        "token_type": [each.type for each in model.pieces],
        "precompiled_charsmap": normalizer.precompiled_charsmap or None,
        "add_space_prefix": normalizer.add_dummy_prefix,
        "remove_extra_whitespaces": normalizer.remove_extra_whitespaces,
        "unknown_token_id": trainer.unk_id,
        "eos_token_id": trainer.eos_id,
    }


def scored_bpe():
    """A `llama` kind with Phi-3's sorts of token, and no name."""
    marked = ["<unk>", "<s>", "</s>", "<|endoftext|>", "<|user|>", "<|end|>", "<think>"]
    return {
        "general.architecture": "llama",
        "model": "llama",
        "tokens": [*marked, "▁", "a", "▁a", *(f"<0x{byte:02X}>" for byte in range(256))],
        "token_type": [3, 3, 4, 3, 3, 3, 4, 1, 1, 1] + [6] * 256,
    }


def stripping_cases():
    """Files whose names make some tokens swallow whitespace, each with a text that has them."""
    chat = "<s> a<|user|>\n a <|end|>\n<|user|>a</s> a<|endoftext|>\na<|end|> \t\n"
    masks = "the  <mask> cat \n[MASK] sat <stop> on"
    unigram = converted(trained_sentencepiece(control_symbols="<mask>")) | WITH_BOS
    return {
        "Phi-3": (scored_bpe() | {"general.name": "Phi3"}, chat),
        "Phi-3, user-defined": (scored_bpe() | {"general.name": "my-PHI-3-mini"}, "a<think>\n a <think>a"),
        "not Phi-3": (scored_bpe() | {"general.name": "Llama"}, chat.replace("</s>", "")),
        "Jina": (named_bpe("jina-v2-de"), masks),
        "ModernBERT": (named_bpe("modern-bert") | {"general.name": "modern-bert-base"}, masks),
        "Nomic": (
            unigram | {"general.architecture": "nomic-bert-moe", "remove_extra_whitespaces": False},
            "a  <mask>b",
        ),
    }
