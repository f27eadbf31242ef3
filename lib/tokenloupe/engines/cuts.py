"""Where a long text can be cut, so that its pieces give the tokens of the whole.

Each piece is encoded after a lead, a little of the text before it, so that it is not taken for the start of a text.
A cut is exact for one of three reasons:

- The pre-tokenizer ends a word there whatever stands around, and the model sees one word at a time.
- No token of a BPE holds the two characters side by side, so no merge crosses.
- It lies inside one long word of a BPE, and both pieces give the lead the same tokens. A row of tokens is a word's
  encoding exactly when each two neighbours are the encoding of their own text, and each two are then in one piece.
"""

import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import regex

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.engines.patterns import PATTERNS, for_tokenizers

_CONTEXT = 16  # characters on each side of a cut that the normalizer is asked about
PLAIN_NORMALIZERS = {"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "BertNormalizer"}
_LOCAL_NORMALIZERS = PLAIN_NORMALIZERS | {"Precompiled", "Nmt", "Prepend", "Strip"}
_LOCAL_PATTERNS = {" ", "\n", r"\n", r"\s", " +", " {2,}", r"\s+", r"[\n\r\t]", r"\s{2,}|[\n\r\t]"}
_PATTERN_NAMES = {form: name for name, pattern in PATTERNS.items() for form in (pattern, for_tokenizers(pattern))}
# An apostrophe may start a contraction, which some patterns keep with the word.
_WORD_END = r"\p{L}(?!')(?=[0-9\p{P} \t\n\r+=])|[0-9](?=[\p{L}\p{P} \t\n\r])|[\p{P}\p{S}](?=[0-9 ])"
_SYMBOL_RUN = r"[\p{P}\p{S}]+"

Step = dict[str, Any]


class Piece(NamedTuple):
    """`text[start:end]`, which is encoded after `text[lead:start]`."""

    lead: int
    start: int
    end: int
    is_in_word: bool = False  # whether its start is exact only if the piece before ends in the lead's tokens


class PairRule(NamedTuple):
    """Cuts that two neighbouring characters decide."""

    candidates: regex.Pattern[str]  # matches the character before a cut, in the text as it is given
    holds: Callable[[str], object]  # asked about the two characters, once they are normalized


@dataclass(frozen=True)
class CutRules:
    """What can be proved of one tokenizer."""

    pairs: tuple[PairRule, ...] = ()
    runs: regex.Pattern[str] | None = None  # text that is part of one word, and ends alike from wherever it is read


# For the normalizer's work alone: a `Cutter` itself checks that the normalizer does not look across a cut.
ANYWHERE = CutRules((PairRule(regex.compile(r"(?s)."), bool),))


def _matching(pattern: str, candidates: str | None = None) -> PairRule:
    return PairRule(regex.compile(candidates or pattern), regex.compile(pattern).match)


def rules_of_pattern(pattern: str) -> CutRules:
    """For a byte-level BPE whose words are the matches of a split pattern."""
    name = _PATTERN_NAMES.get(pattern)
    if name is None:
        return CutRules()
    if name == "none":
        return CutRules(runs=regex.compile(r"[\s\S]+"))
    if r"\p{M}" in pattern:  # its words hold marks, and end where the case changes
        return CutRules((_matching(_WORD_END),), regex.compile(r"\p{Ll}+"))
    runs = rf"\p{{L}}+|{_SYMBOL_RUN}" + (r"|[0-9]+|[ \t\n\r]+" if name == "gpt2" else "")
    return CutRules((_matching(_WORD_END + r"|\p{L}(?=\p{M})"),), regex.compile(runs))


def unjoined_pairs(spellings: list[str], word_mark: str, *, has_byte_fallback: bool) -> PairRule:
    """For a BPE over characters."""
    joined = {spelling[place : place + 2] for spelling in spellings for place in range(len(spelling) - 1)}
    known = {spelling for spelling in spellings if len(spelling) == 1}

    def holds(pair: str) -> bool:
        pair = pair.replace(" ", word_mark)
        return pair not in joined and (has_byte_fallback or known.issuperset(pair))  # unknown characters fuse

    return PairRule(regex.compile(r"[^ ▁]"), holds)


def rules_of_steps(normalizer: list[Step], pre_tokenizer: list[Step]) -> CutRules:
    """For the steps of a tokenizer.json, whatever its model."""
    if not all(map(is_local, normalizer)):
        return CutRules()
    pairs: list[PairRule] = []
    for place, step in enumerate(pre_tokenizer):
        match step["type"]:
            case "Digits":
                if step.get("individual_digits"):
                    pairs.append(_matching(r"[0-9](?=[0-9])"))
                continue
            case "Punctuation" if step.get("behavior", "Isolated") in ("Isolated", "Contiguous"):
                continue
            case "BertPreTokenizer":
                pairs.append(_matching(r"(?s).(?=[ \t\n\r\p{P}+=])", r"(?s).(?=[\s\p{P}+=\p{Han}])"))
            case "Whitespace" | "WhitespaceSplit":
                pairs.append(_matching(r"(?s).(?=[ \t\n\r])", r"(?s).(?=\s)"))
            case "Metaspace" if step.get("split", True):
                pairs.append(_matching(r"[^\s▁](?= )", r"\S(?=\s)"))
            case "ByteLevel" | "Split":
                pattern = isolated_pattern(step)
                if pattern in (r"[\r\n]", r"\p{N}", r"\p{N}{1,3}"):
                    # These cut out single characters, or digits from the start of their row, and leave the rest.
                    pairs.append(_matching(r"\S(?=[\r\n])" if pattern == r"[\r\n]" else r"\p{L}(?=[0-9])"))
                    break
                rules = rules_of_pattern(pattern)
                is_last = all(isolated_pattern(later) == PATTERNS["none"] for later in pre_tokenizer[place + 1 :])
                is_first = all(earlier["type"] == "Digits" for earlier in pre_tokenizer[:place])
                adds_space = any(each.get("add_prefix_space") for each in pre_tokenizer)
                has_runs = is_first and is_last and not adds_space and not (place and pattern == PATTERNS["none"])
                return CutRules((*rules.pairs, *pairs), rules.runs if has_runs else None)
        break
    return CutRules(tuple(pairs))


def is_local(normalizer: Step) -> bool:
    """Whether what the step does at a place depends only on the characters next to it."""
    if normalizer["type"] == "Replace":
        text, pattern = (normalizer["pattern"].get(kind, "") for kind in ("String", "Regex"))
        return len(text) == 1 or text in ("``", "''") or pattern in _LOCAL_PATTERNS
    return normalizer["type"] in _LOCAL_NORMALIZERS


def isolated_pattern(step: Step) -> str:
    """The pattern whose matches the step makes into words; "" if it does something else."""
    if step["type"] == "ByteLevel":
        return PATTERNS["gpt2" if step.get("use_regex", True) else "none"]
    isolates = step["type"] == "Split" and step["behavior"] == "Isolated" and not step.get("invert")
    return str(step["pattern"].get("Regex", "")) if isolates else ""


class Cutter:
    """Finds the cuts for one tokenizer. `added` are the tokens that it takes out of a text before anything else."""

    def __init__(self, tokenizer: Tokenizer, rules: CutRules, added: list[str], *, parse_special: bool) -> None:
        self._tokenizer, self._rules, self._parse_special = tokenizer, rules, parse_special
        normalized = [tokenizer.normalize(token).strip(" ▁") for token in added]
        self._added = {*added, *filter(None, normalized)}
        self._reach = _CONTEXT + max(map(len, self._added), default=0)

    def pieces(self, text: str, size: int, *, in_words: bool = True) -> Iterator[Piece]:
        """Of `size` characters, or as many more as it takes to reach a cut."""
        piece = Piece(0, 0, len(text))
        for_runs = in_words and self._rules.runs
        place = size
        while place < len(text) - _CONTEXT:
            following = self._at_a_pair(text, place, place + size)
            if not following and for_runs and place - piece.start <= 4 * size:
                following = self._in_a_run(text, piece, place)
            if following:
                yield piece._replace(end=following.start)
                piece, place = following, following.start
            place += size
        yield piece

    def _at_a_pair(self, text: str, start: int, end: int) -> Piece | None:
        for rule in self._rules.pairs:
            place, misses = max(start, _CONTEXT), 0
            while match := rule.candidates.search(text, place, min(end + 1, len(text) - _CONTEXT)):
                if self._holds(rule, text, place := match.end()):
                    return Piece(place - 1, place, len(text))
                misses += 1
                place += (misses // 32) ** 2  # ever longer strides, where nearly every candidate fails
        return None

    def _holds(self, rule: PairRule, text: str, place: int) -> bool:
        pair = text[place - 1 : place + 1]
        if any(map(unicodedata.combining, text[place - 1 : place + 2])) or not all(map(_is_settled, pair)):
            return False
        if self._added and pair[0].isspace() and self._parse_special:
            return False  # a special token may take any amount of whitespace
        normalize = self._tokenizer.normalize
        before, after = text[max(place - self._reach, 0) : place], text[place : place + self._reach]
        left, both, lead = normalize(before), normalize(before + after), normalize(pair[0])
        if not (lead and left.endswith(lead[-1]) and both.startswith(left) and len(both) > len(left)):
            return False
        return bool(
            rule.holds(both[len(left) - 1 : len(left) + 1])
            and normalize(pair[0] + after) == lead + both[len(left) :]
            and not self._touches_added(before + after, len(before))
            and not self._touches_added(both, len(left))
        )

    def _touches_added(self, text: str, place: int) -> bool:
        return any(token in text[max(place - len(token) - 1, 0) : place + len(token) + 1] for token in self._added)

    def _in_a_run(self, text: str, piece: Piece, place: int) -> Piece | None:
        """A cut shortly before `place`, between two tokens that the piece would have if it went on."""
        vocabulary = self._tokenizer.vocabulary
        margin = 2 * int(vocabulary.lengths.max()) + _CONTEXT  # so that no part of the word is looked up whole
        run = text[max(place - 4 * margin, piece.start) : place + 2 * margin]
        if not (len(run) == 6 * margin and self._rules.runs and self._rules.runs.fullmatch(run)):
            return None
        if self._tokenizer.normalize(run) != run or any(token in run for token in self._added):
            return None
        if not all(bytes([byte]) in vocabulary.id_by_bytes for byte in set(run.encode())):
            return None
        if self._rules.pairs and not all(map(_is_settled, set(run))):
            return None
        ids = self._tokenizer._encode(text[piece.lead : place], self._parse_special)
        data = run[: 4 * margin].encode()
        edges, offset = [], len(data)
        for token_id in reversed(ids):
            offset -= int(vocabulary.lengths[token_id])
            if offset < len(run[:margin].encode()):
                break
            if offset <= len(data) - margin and data[offset] & 0xC0 != 0x80:
                edges.append(place - len(data[offset:].decode()))
            if len(edges) == 2:
                return Piece(edges[1], edges[0], len(text), is_in_word=True)
        return None


def _is_settled(character: str) -> bool:
    """Whether every engine's version of Unicode puts it in the same class. A new symbol is one to them all."""
    category = unicodedata.category(character)
    return category != "Cn" and (category[0] == "S" or unicodedata.ucd_3_2_0.category(character)[0] == category[0])
