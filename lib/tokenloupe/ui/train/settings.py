"""The Train page's controls, and the command that says the same."""

import itertools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from tokenloupe.loading import catalog
from tokenloupe.loading.spec import saved_names
from tokenloupe.training.byte_level import split_pattern
from tokenloupe.training.options import (
    APPLIES_TO,
    Model,
    TrainOptions,
    TrainRunOptions,
    normalizations,
)
from tokenloupe.ui.parts import jobs, page
from tokenloupe.ui.parts.controls import Form
from tokenloupe.workspace.tokenizer_names import redirected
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
_OWN_PATTERN = "your own"


@dataclass(frozen=True)
class TrainForm:
    name: str
    options: TrainOptions
    sweep: list[int]

    @property
    def arguments(self) -> list[str]:
        return [*TrainRunOptions(name=self.name, sweep=tuple(self.sweep)).arguments(), *self.options.arguments()]


def pick_model() -> Model:
    model: Model = Form(TrainOptions, "train").ask("model", format_func=_MODEL_LABELS.__getitem__, help=None, width=200)
    return model


def pick_size() -> int:
    return int(Form(TrainOptions, "train").ask("vocab_size", start=2000, step=1000, help=None, width=110))


def pick_name(model: Model) -> str:
    """A name in use gets a number."""
    taken = {name.lower() for name in [*saved_names(), *catalog.entries(), *redirected()]}
    taken |= {str(job.record.request.get("name")).lower() for job in jobs.listed("train") if job.active}
    usual = _free(f"my-{model}", taken)
    typed = st.text_input("Name", placeholder=usual, max_chars=60, **page.kept("train-name", 150)).strip()
    return _free(safe_name(typed), taken) if typed else usual


def _free(wanted: str, taken: set[str]) -> str:
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    # A file of that name in the working folder would win over the saved tokenizer.
    return next(name for name in names if name.lower() not in taken and not Path(name).exists())


def form(name: str, model: Model, vocab_size: int, cuts: dict[str, Any]) -> TrainForm:
    asked = Form(TrainOptions, "train")
    with page.kept_fold("Options", "train-options"):
        text, tokens, sample = st.columns(3, gap="medium")
        with text:
            st.markdown("**Text**")
            _text(asked, model)
        with tokens:
            st.markdown("**Tokens**")
            _tokens(asked, model)
        with sample:
            st.markdown("**Sample and scores**")
            asked.ask("sample_size")
            asked.ask("seed")
            held_out = asked.ask("held_out", start=0.1, step=0.05)
            # For byte-level BPE the sweep costs nothing.
            label = "Sweep: train again at three smaller sizes"
            sweeps = (
                held_out
                and model != "sp-char"
                and (model == "bpe" or st.checkbox(label, **page.kept("train-sweep", holds=bool)))
            )
    options = asked.options(model=model, vocab_size=vocab_size, **cuts)
    options.check()
    split_pattern(options)
    steps = 8 if model == "bpe" else 4
    sizes = [vocab_size * step // steps for step in range(1, steps)] if sweeps else []
    return TrainForm(name, options, [size for size in sizes if model != "bpe" or size > 256])


def _text(asked: Form[TrainOptions], model: Model) -> None:
    if model in APPLIES_TO["pattern"]:
        pattern = asked.ask("pattern", among=["gpt2", "cl100k", "o200k", _OWN_PATTERN], start="gpt2")
        if pattern == _OWN_PATTERN:
            pattern = st.text_input("Its regex", r" ?\S+|\s+", **page.kept("train-own-pattern"))
        asked.values["pattern"] = None if pattern in ("gpt2", "") else pattern
    asked.ask("normalization", among=normalizations(model), key=f"train-{model}-normalization")
    asked.ask("lowercase")
    if model in APPLIES_TO["split_digits"]:
        asked.ask("split_digits")
    if model in APPLIES_TO["byte_fallback"] and model != "bpe":
        asked.ask("byte_fallback")


def _tokens(asked: Form[TrainOptions], model: Model) -> None:
    usual = _USUAL_SPECIAL_TOKENS.get(model, "<unk> <s> </s>")
    special = asked.ask("special_tokens", placeholder=usual, help="With spaces between.")
    asked.values["special_tokens"] = (special or "").split() or None
    for name, step in {"min_frequency": 1, "max_token_length": 1, "character_coverage": 0.0005}.items():
        if model in APPLIES_TO[name]:
            asked.ask(name, step=step)
