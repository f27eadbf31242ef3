"""What a split pattern costs a text. Most patterns cut at every combining mark, so inside the words of many scripts."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import msgspec

from tokenloupe.core.errors import InputError
from tokenloupe.core.sizes import show_size
from tokenloupe.core.source import Source
from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.documents.document import utf8_size
from tokenloupe.engines.patterns import PATTERNS
from tokenloupe.formats import build
from tokenloupe.training import byte_level
from tokenloupe.training.corpus import TrainingText
from tokenloupe.training.options import TrainOptions
from tokenloupe.training.sample import passages

BETTER_PATTERN = "o200k"  # keeps marks with their letters

_PASSAGE = 300  # characters; so short that it is mostly in one script
_COUNTED_PASSAGES, _TRIAL_PASSAGES = 200, 1_000
_JUDGED_EVERY = 8  # one passage in so many is kept out of a trial's training
_MATTERS = 0.1  # of the tokens
_PLAIN = 0.3  # of a script's tokens; so many needless cuts are worth a note whatever a small trial shows
_WORTH_A_TRIAL = 0.25  # of all the tokens, in the scripts that are cut
_SCRIPT_NAMES = {"Cjk": "Han", "Ol": "Ol Chiki"}


class _Cuts(NamedTuple):
    """Of one script: its tokens, and the cuts beside its characters that the better pattern does not make."""

    tokens: int
    needless: int


def choose_pattern(texts: Sequence[str], vocab_size: int = TrainOptions().vocab_size) -> str:
    """`gpt2`, or `o200k` if small trial runs on these texts show that it saves a tenth of the tokens of some script."""
    options, sample = TrainOptions(vocab_size=max(vocab_size, 257)), _spread(texts, _COUNTED_PASSAGES)
    for script, alike in _by_script(sample).items():
        words = sum(len(text.split()) for text in alike)
        if script and _needless_cuts(alike, options) >= _MATTERS * words and _saves(_trial(alike, options)):
            return BETTER_PATTERN
    return "gpt2"


def pattern_note(texts: Sequence[str], options: TrainOptions, trained: Tokenizer) -> str | None:
    """Where the pattern of a byte-level BPE makes these texts much dearer than they need be, says so."""
    if byte_level.split_pattern(options) == PATTERNS[BETTER_PATTERN] or all(map(str.isascii, texts)):
        return None
    cuts = {
        script: _Cuts(sum(len(trained.encode(text)) for text in alike), _needless_cuts(alike, options))
        for script, alike in _by_script(_spread(texts, _COUNTED_PASSAGES)).items()
    }
    shares = {script: each.needless / each.tokens for script, each in cuts.items() if script and each.tokens}
    least = _PLAIN if max(shares.values(), default=0) >= _PLAIN else _MATTERS
    hurt = {script: cuts[script] for script, share in shares.items() if share >= least}
    hurt_tokens, trial, sample = sum(each.tokens for each in hurt.values()), None, list[str]()
    if hurt_tokens > _WORTH_A_TRIAL * sum(each.tokens for each in cuts.values()):
        by_script = _by_script(_spread(texts, _TRIAL_PASSAGES))
        sample = [text for script in hurt for text in by_script.get(script, [])]
        trial = _trial(sample, options)
    if not (_saves(trial) or least == _PLAIN):
        return None
    share = sum(each.needless for each in hurt.values()) / hurt_tokens
    note = (
        f"The split pattern cuts {', '.join(sorted(hurt))} text into fragments that no token can join: "
        f"{share:.0%} of its tokens end at a cut that {BETTER_PATTERN} does not make."
    )
    if not _saves(trial):
        return f"{note} If that text matters, try --pattern {BETTER_PATTERN}."
    return (
        f"{note} Give --pattern {BETTER_PATTERN}: in a trial on {show_size(sum(map(utf8_size, sample)))}, "
        f"it took {trial:.0%} fewer tokens for unseen text."
    )


def with_better_pattern(options: TrainOptions) -> TrainOptions:
    return msgspec.structs.replace(options, pattern=BETTER_PATTERN)


def _spread(texts: Sequence[str], most: int) -> list[str]:
    """Different passages, evenly from all over the texts."""
    found = [passage for text in texts for passage in passages(text, _PASSAGE)]
    count = min(most, len(found))
    return list(dict.fromkeys(found[number * len(found) // count] for number in range(count)))


def _by_script(texts: Sequence[str]) -> dict[str, list[str]]:
    """Each under the script of most of its letters; under an empty name if it has none."""
    grouped: dict[str, list[str]] = {}
    for text in texts:
        scripts = Counter(filter(None, map(_script_of, text)))
        grouped.setdefault(max(scripts, key=scripts.__getitem__, default=""), []).append(text)
    return grouped


@cache
def _script_of(character: str) -> str:
    first_word = unicodedata.name(character, "").partition(" ")[0].title() if character.isalpha() else ""
    return _SCRIPT_NAMES.get(first_word, first_word)


def _needless_cuts(texts: Sequence[str], options: TrainOptions) -> int:
    """Cuts within ASCII are a matter of taste, such as whether a full stop joins a line end, and do not count."""
    own, better = map(byte_level.pre_tokenizer, (options, with_better_pattern(options)))
    count = 0
    for text in texts:
        if not text.isascii():
            with byte_level.backtracking_refused(options):
                ends, better_ends = ({end for _, (_, end) in each.pre_tokenize_str(text)} for each in (own, better))
            count += sum(not text[end - 1 : end + 1].isascii() for end in ends - better_ends)
    return count


def _trial(texts: Sequence[str], options: TrainOptions) -> float | None:
    """The share of tokens that the better pattern saves on text that neither run saw. None if there is too little."""
    judged = texts[::_JUDGED_EVERY]
    learned = TrainingText([text for text in texts if text not in judged], lambda text: [text])
    tokens = []
    for each in (options, with_better_pattern(options)):
        try:
            tokenizer = build(Source("trial", "tokenizer.json", byte_level.train(learned, each).files))
        except InputError:
            return None
        tokens.append(sum(len(tokenizer.encode(text)) for text in judged))
    return 1 - tokens[1] / tokens[0]


def _saves(trial: float | None) -> bool:
    return trial is not None and trial >= _MATTERS
