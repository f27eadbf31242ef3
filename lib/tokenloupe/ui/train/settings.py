"""The Train page's controls, and the command that says the same."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from tokenloupe.core.sizes import parse_size
from tokenloupe.loading import catalog
from tokenloupe.loading.spec import saved_names
from tokenloupe.training.byte_level import split_pattern
from tokenloupe.training.options import APPLIES_TO, MAX_VOCAB_SIZE, MODELS, Model, TrainOptions, normalizations
from tokenloupe.ui.parts import jobs, messages, page
from tokenloupe.workspace.uploads import safe_name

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
class TrainForm:
    name: str
    options: TrainOptions
    sweep: list[int]

    @property
    def arguments(self) -> list[str]:
        sweep = [word for size in self.sweep for word in ("--sweep", str(size))]
        return ["--name", self.name, *messages.flags(self.options, _FLAGS), *sweep]


def pick_model() -> Model:
    model: Model = st.selectbox("Model", MODELS, format_func=_MODEL_LABELS.__getitem__, **page.kept("train-model", 200))
    return model


def pick_size() -> int:
    return int(st.number_input("Vocabulary size", 1, MAX_VOCAB_SIZE, 2000, 1000, **page.kept("train-size", 110)))


def pick_name(model: Model) -> str:
    """A name in use gets a number."""
    taken = {name.lower() for name in [*saved_names(), *catalog.entries()]}
    taken |= {str(job.record.request.get("name")).lower() for job in jobs.listed("train") if job.active}
    usual = _free(f"my-{model}", taken)
    typed = st.text_input("Name", placeholder=usual, max_chars=60, **page.kept("train-name", 150)).strip()
    return _free(safe_name(typed), taken) if typed else usual


def _free(wanted: str, taken: set[str]) -> str:
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    # A file of that name in the working folder would win over the saved tokenizer.
    return next(name for name in names if name.lower() not in taken and not Path(name).exists())


def form(name: str, model: Model, vocab_size: int, cuts: dict[str, Any]) -> TrainForm:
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
            size = st.text_input(
                "Train on at most", placeholder="50MB", help="A seeded sample.", **page.kept("train-sample")
            )
            given["seed"] = st.number_input("Seed", 0, 2**53 - 1, **page.kept("train-seed"))
            given["held_out"] = st.number_input(
                "Held-out share",
                0.0,
                0.5,
                0.1,
                0.05,
                "%g",
                help="Text kept out of training, to score the result on.",
                **page.kept("train-held-out"),
            )
            # For byte-level BPE the sweep costs nothing.
            label = "Sweep: train again at three smaller sizes"
            sweeps = (
                given["held_out"]
                and model != "sp-char"
                and (model == "bpe" or st.checkbox(label, **page.kept("train-sweep")))
            )
    if size.strip():
        given["sample_size"] = parse_size(size)
    options = TrainOptions(model=model, vocab_size=vocab_size, **given, **cuts)
    options.check()
    split_pattern(options)
    steps = 8 if model == "bpe" else 4
    sizes = [vocab_size * step // steps for step in range(1, steps)] if sweeps else []
    return TrainForm(name, options, [size for size in sizes if model != "bpe" or size > 256])


def _text(model: Model) -> dict[str, Any]:
    given: dict[str, Any] = {}
    if model in APPLIES_TO["pattern"]:
        pattern = st.selectbox(
            "Split pattern",
            ["gpt2", "cl100k", "o200k", _OWN_PATTERN],
            help="The regex that cuts text into words before merging.",
            **page.kept("train-pattern"),
        )
        if pattern == _OWN_PATTERN:
            pattern = st.text_input("Its regex", r" ?\S+|\s+", **page.kept("train-own-pattern"))
        given["pattern"] = None if pattern in ("gpt2", "") else pattern
    given["normalization"] = st.selectbox(
        "Normalization",
        normalizations(model),
        None,
        placeholder="the model's usual",
        **page.kept(f"train-{model}-normalization"),
    )
    given["lowercase"] = st.checkbox("Lower-case", **page.kept("train-lowercase"))
    if model in APPLIES_TO["split_digits"]:
        given["split_digits"] = st.checkbox("One token for each digit", **page.kept("train-digits"))
    if model in APPLIES_TO["byte_fallback"] and model != "bpe":
        given["byte_fallback"] = st.checkbox(
            "Byte fallback", help="Unknown characters become bytes.", **page.kept("train-bytes")
        )
    return given


def _tokens(model: Model) -> dict[str, Any]:
    usual = _USUAL_SPECIAL_TOKENS.get(model, "<unk> <s> </s>")
    special = st.text_input(
        "Special tokens", placeholder=usual, help="With spaces between.", **page.kept("train-special")
    )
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
                label, least, most, None, step, style, placeholder="the model's usual", **page.kept(f"train-{name}")
            )
    return given
