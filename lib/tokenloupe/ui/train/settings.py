"""The Train page's controls, and the command that says the same."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import streamlit as st

from tokenloupe.engines import catalog
from tokenloupe.engines.spec import saved_names
from tokenloupe.jobs.workspace import safe_name
from tokenloupe.sizes import parse_size
from tokenloupe.training.byte_level import split_pattern
from tokenloupe.training.options import APPLIES_TO, MAX_VOCAB_SIZE, MODELS, Model, TrainOptions, normalizations
from tokenloupe.ui import jobs

_MODEL_LABELS = {
    "bpe": "Byte-level BPE",
    "wordpiece": "WordPiece",
    "wordlevel": "Word-level",
    "sp-unigram": "SentencePiece unigram",
    "sp-bpe": "SentencePiece BPE",
    "sp-word": "SentencePiece word",
    "sp-char": "SentencePiece char",
}
_USUAL_SPECIAL_TOKENS = {"bpe": "<|endoftext|>", "wordpiece": "[PAD] [UNK] [CLS] [SEP] [MASK]", "wordlevel": "[UNK]"}
_FLAGS = {"special_tokens": "--special", "rules": "--rule"}
_OWN_PATTERN = "your own"


@dataclass(frozen=True)
class Settings:
    name: str
    options: TrainOptions
    sweep: list[int]

    @property
    def arguments(self) -> list[str]:
        words, defaults = ["--name", self.name], TrainOptions()
        for name, value in msgspec.structs.asdict(self.options).items():
            if value != getattr(defaults, name):
                flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
                for each in value if isinstance(value, tuple) else [value]:
                    words += [flag] if each is True else [flag, str(each)]
        return words + [word for size in self.sweep for word in ("--sweep", str(size))]


def kept(name: str, width: int | None = None) -> dict[str, Any]:
    return {"key": f"train-{name}", "persist_state": "session"} | ({"width": width} if width else {})


def pick_model() -> Model:
    model: Model = st.selectbox("Model", MODELS, format_func=_MODEL_LABELS.__getitem__, **kept("model", 200))
    return model


def pick_size() -> int:
    return int(st.number_input("Vocabulary", 1, MAX_VOCAB_SIZE, 2000, 1000, **kept("size", 100)))


def pick_name(model: Model) -> str:
    """A name in use gets a number."""
    taken = {name.lower() for name in [*saved_names(), *catalog.entries()]}
    taken |= {str(job.record.request.get("name")).lower() for job in jobs.listed("train") if job.active}
    usual = _free(f"my-{model}", taken)
    typed = st.text_input("Name", placeholder=usual, max_chars=60, **kept("name", 150)).strip()
    return _free(safe_name(typed), taken) if typed else usual


def _free(wanted: str, taken: set[str]) -> str:
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    # A file of that name in the working folder would win over the saved tokenizer.
    return next(name for name in names if name.lower() not in taken and not Path(name).exists())


def form(name: str, model: Model, vocab_size: int, cuts: dict[str, Any]) -> Settings:
    with st.expander("Options"):
        text, tokens, sample = st.columns(3, gap="medium")
        with text:
            st.markdown("**Text**")
            given = _text(model)
        with tokens:
            st.markdown("**Tokens**")
            given |= _tokens(model)
        with sample:
            st.markdown("**Sample and scores**")
            size = st.text_input("Train on at most", placeholder="50MB", help="A seeded sample.", **kept("sample"))
            given["seed"] = st.number_input("Seed", 0, 2**53 - 1, **kept("seed"))
            given["held_out"] = st.number_input("Held-out share", 0.0, 0.5, 0.1, 0.05, "%g", **kept("held-out"))
            # For byte-level BPE the sweep costs nothing.
            label = "Sweep: train again at three smaller sizes"
            sweeps = (
                given["held_out"] and model != "sp-char" and (model == "bpe" or st.checkbox(label, **kept("sweep")))
            )
    if size.strip():
        given["sample_size"] = parse_size(size)
    options = TrainOptions(model=model, vocab_size=vocab_size, **given, **cuts)
    options.check()
    split_pattern(options)
    steps = 8 if model == "bpe" else 4
    sizes = [vocab_size * step // steps for step in range(1, steps)] if sweeps else []
    return Settings(name, options, [size for size in sizes if model != "bpe" or size > 256])


def _text(model: Model) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if model in APPLIES_TO["pattern"]:
        pattern = st.selectbox("Split pattern", ["gpt2", "cl100k", "o200k", _OWN_PATTERN], **kept("pattern"))
        if pattern == _OWN_PATTERN:
            pattern = st.text_input("Its regex", r" ?\S+|\s+", **kept("own-pattern"))
        given["pattern"] = None if pattern in ("gpt2", "") else pattern
    given["normalization"] = st.selectbox(
        "Normalization", normalizations(model), None, placeholder="the model's usual", **kept(f"{model}-normalization")
    )
    given["lowercase"] = st.checkbox("Lower-case", **kept("lowercase"))
    if model in APPLIES_TO["split_digits"]:
        given["split_digits"] = st.checkbox("One token for each digit", **kept("digits"))
    if model in APPLIES_TO["byte_fallback"] and model != "bpe":
        given["byte_fallback"] = st.checkbox("Byte fallback", help="Unknown characters become bytes.", **kept("bytes"))
    return given


def _tokens(model: Model) -> dict[str, Any]:
    usual = _USUAL_SPECIAL_TOKENS.get(model, "<unk> <s> </s>")
    special = st.text_input("Special tokens", placeholder=usual, help="With spaces between.", **kept("special"))
    given: dict[str, Any] = {"special_tokens": tuple(special.split()) or None}
    unit = "bytes" if model == "bpe" else "characters"
    numbers: dict[str, tuple[str, Any, Any, Any]] = {
        "min_frequency": ("Minimum frequency", 0, 2**31, 1),
        "max_token_length": (f"Longest token, in {unit}", 2, 512, 1),
        "character_coverage": ("Character coverage", 0.98, 1.0, 0.0005),
    }
    for name, (label, least, most, step) in numbers.items():
        if model in APPLIES_TO[name]:
            style = "%g" if isinstance(step, float) else None
            given[name] = st.number_input(
                label, least, most, None, step, style, placeholder="the model's usual", **kept(name)
            )
    return given
