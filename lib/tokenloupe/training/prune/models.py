"""The `Pieces` of each algorithm, from its own tables."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import AnyStr

from tokenloupe.training.prune.pieces import Characters, Pieces, last_parts


def _of_parts(parts: Mapping[int, Sequence[int]], stranded: dict[int, set[str]]) -> Pieces:
    return Pieces(set(parts), lambda token_id, gone: parts.get(token_id, ()), parts, stranded)


def _parts_by_rank(symbols: list[AnyStr], ranks: Mapping[AnyStr, float]) -> list[AnyStr]:
    return last_parts(symbols, lambda left, right: ranks.get(left + right, inf), symbols[0][:0])


def ranked_bytes(ranks: Mapping[bytes, int]) -> Pieces:
    """A rank file, in which any two neighbours that spell a token merge."""
    single = [bytes([byte]) for byte in range(256)]
    parts = {
        token_id: [ranks[part] for part in _parts_by_rank([single[byte] for byte in piece], ranks)]
        for piece, token_id in ranks.items()
        if len(piece) > 1
    }
    return _of_parts(parts, {})


def scored_merges(ids: Mapping[str, int], scores: Mapping[str, float], byte_ids: Mapping[int, int]) -> Pieces:
    """SentencePiece's BPE, in which the neighbours that spell the best piece merge."""
    alphabet, ranks = Characters(ids, byte_ids), {text: -score for text, score in scores.items()}
    parts = _characters_as_bytes(ids, alphabet)
    for text, token_id in ids.items():
        if len(text) > 1:
            found = _parts_by_rank(list(text), ranks)
            parts[token_id] = [each for part in found for each in _spelled(part, ids, alphabet)]
    return _of_parts(parts, alphabet.stranded())


def listed_merges(
    ids: Mapping[str, int], merges: Sequence[Sequence[str]], byte_ids: Mapping[int, int], prefix: str, suffix: str
) -> Pieces:
    """The BPE of a tokenizer.json. A piece inside a word starts with `prefix`, and the last one ends in `suffix`."""
    alphabet = Characters(ids, {} if prefix or suffix else byte_ids)
    ranks = {(left, right): rank for rank, (left, right) in enumerate(merges)}
    made = [left + right[len(prefix) :] for left, right in merges]
    ways, listed = Counter(made), dict(zip(reversed(made), reversed(merges), strict=True))
    parts = _characters_as_bytes(ids, alphabet)
    for text, token_id in ids.items():
        found = listed.get(text, ())
        if ways[text] != 1 and len(symbols := _symbols(text, prefix, suffix)) > 1:
            merged = last_parts(symbols, lambda left, right: ranks.get((left, right), inf), prefix)
            found = merged if tuple(merged) in ranks or not found else found
        if found:
            parts[token_id] = [each for part in found for each in _spelled(part, ids, alphabet)]
    return _of_parts(parts, {})


def _symbols(text: str, prefix: str, suffix: str) -> list[str]:
    letters = text.removeprefix(prefix).removesuffix(suffix)
    if not (prefix or suffix) or not letters:
        return list(letters)
    symbols = [prefix + each if place or text.startswith(prefix) else each for place, each in enumerate(letters)]
    return [*symbols[:-1], symbols[-1] + suffix] if text.endswith(suffix) else symbols


def _characters_as_bytes(ids: Mapping[str, int], alphabet: Characters) -> dict[int, list[int]]:
    return {ids[text]: alphabet.as_bytes(text) for text in ids if len(text) == 1 and alphabet.can_go(text)}


def _spelled(part: str, ids: Mapping[str, int], alphabet: Characters) -> list[int]:
    return [ids[part]] if part in ids else alphabet.as_bytes(part)


def unigram(ids: Mapping[str, int], scores: Mapping[str, float], byte_ids: Mapping[int, int]) -> Pieces:
    """A removed piece gives way to the likeliest other spelling."""
    alphabet, texts = Characters(ids, byte_ids), {token_id: text for text, token_id in ids.items()}
    unknown_score = min(scores.values(), default=0) - 10  # as in both libraries

    def stand_ins(token_id: int, gone: Collection[int]) -> list[int]:
        text = texts[token_id]
        best: list[tuple[float, list[int]]] = [(0, [])]  # for each start of the text
        for end in range(1, len(text) + 1):
            top, chosen = -inf, None
            for start in range(end):
                found = ids.get(piece := text[start:end], token_id)
                if found != token_id and found not in gone and (score := best[start][0] + scores[piece]) > top:
                    top, chosen = score, [*best[start][1], found]
            if chosen is None:
                top, chosen = best[-1][0] + unknown_score, best[-1][1] + alphabet.as_bytes(text[end - 1])
            best.append((top, chosen))
        return best[-1][1]

    removable = {token_id for text, token_id in ids.items() if len(text) > 1 or alphabet.can_go(text)}
    return Pieces(removable, stand_ins, stranded=alphabet.stranded())


def wordpiece(ids: Mapping[str, int], prefix: str, whole: Collection[str]) -> Pieces:
    """A removed piece gives way to the longest that fit, from the left. `whole` tokens never reach the model."""
    texts = {token_id: text for text, token_id in ids.items()}

    def marked(text: str) -> tuple[str, str]:
        return (prefix, text[len(prefix) :]) if text.startswith(prefix) and text != prefix else ("", text)

    def stand_ins(token_id: int, gone: Collection[int]) -> list[int]:
        (mark, rest), found = marked(texts[token_id]), []
        while rest:
            for end in range(len(rest), 0, -1):
                if (piece := ids.get(mark + rest[:end], token_id)) != token_id and piece not in gone:
                    found.append(piece)
                    break
            mark, rest = prefix, rest[end:]
        return found

    removable, stranded = set[int](), {}
    for text, token_id in ids.items():
        mark, letters = marked(text)
        if len(letters) > 1:
            lacking = {each for place, each in enumerate(letters) if (prefix if place else mark) + each not in ids}
            if not lacking:
                removable.add(token_id)
            elif mark and lacking.isdisjoint(whole):  # a word's first piece is taken again, as long as it stays
                stranded[token_id] = lacking
    return Pieces(removable, stand_ins, stranded=stranded)
