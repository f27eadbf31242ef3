"""Small tokenizers on each engine, seeded changes to each of their parts, and what their own libraries make of them.

The vocabularies are over few letters, so that every short text can be tried: that says whether a change matters.
"""

import base64
import copy
import io
import itertools
import json
import random
from functools import cache

import jinja2.sandbox
import sentencepiece
import tiktoken
import tokenizers
from sentencepiece import sentencepiece_model_pb2
from tokenizers import decoders, models, normalizers, pre_tokenizers, processors, trainers

from tokenloupe.core.spelling import from_byte_level
from tokenloupe.engines.patterns import PATTERNS

LETTERS = "abc"
SPECIAL = ["<unk>", "<s>", "</s>", "<pad>"]
TEMPLATE = (
    "{{ bos_token }}{% if tools %}Tools: {{ tools | tojson }}\n{% endif %}{% for m in messages %}"
    "{% if m.role == 'system' %}[{{ m.content }}]{% elif m.tool_calls %}call {{ m.tool_calls[0].function.name }}"
    "{% elif m.role == 'tool' %}result {{ m.content }}{% else %}{{ m.role }}: {{ m.content | trim }}{% endif %}</s>"
    "{% endfor %}{% if add_generation_prompt %}assistant:{% if think %} <think>{% endif %}{% endif %}"
)
TEMPLATE_EDITS = [
    ("{{ bos_token }}", ""), ("Tools: ", "Tools:"), ("tojson", "length"), ("[{{", "({{"), ("call ", "call: "),
    ("result ", ""), (" | trim", ""), ("</s>", "</s>\n"), ("assistant:", "assistant: "), (" <think>", ""),
    ("m.role == 'tool'", "m['role'] in ['tool']"), ("{{ bos_token }}", "{# no change #}<s>"), (TEMPLATE, ""),
]  # fmt: skip
OTHERS = [
    "",
    "Ab CAB",
    "ﬁ é e\u0301 Ａ",
    " a  b ",
    "a\n\nb\tc",
    "a, b. c!? (a)",
    "1 12 1234 a1",
    "a's A'S",
    "中文 🦊",
    "a\x07b",
    "a" * 60,
]
TEXTS = [
    *("".join(letters) for size in range(1, 8) for letters in itertools.product(LETTERS, repeat=size)),
    *(" " + "".join(letters) for size in range(1, 7) for letters in itertools.product(LETTERS, repeat=size)),
    *OTHERS,
    *(f"{a}{token}{b}" for token in [*SPECIAL, "<x>", "<X>"] for a in ("", "a", "a ") for b in ("", "b", " b")),
]


@cache
def corpus():
    chance = random.Random(0)
    words = ["".join(chance.choices(LETTERS, [5, 3, 2], k=chance.randint(1, 6))) for _ in range(3000)]
    return [" ".join(words[start : start + 10]) for start in range(0, len(words), 10)] + OTHERS[1:-1] * 60


class Files:
    """A tokenizer's main file as something to edit, and its config."""

    def __init__(self, main):
        self.main = main
        self.config = {"bos_token": "<s>", "eos_token": "</s>", "chat_template": TEMPLATE}

    def save(self, folder):
        folder.mkdir()
        (folder / self.file).write_bytes(self.data())
        (folder / "tokenizer_config.json").write_text(json.dumps(self.config))
        return str(folder)

    def behaviour(self):
        """Without any of our code."""
        call = {"role": "assistant", "tool_calls": [{"function": {"name": "f"}}]}
        messages = [call, *({"role": role, "content": " x "} for role in ("system", "user", "tool"))]
        template = jinja2.sandbox.SandboxedEnvironment().from_string(self.config["chat_template"])
        prompt = template.render(self.config, messages=messages, tools=[1], add_generation_prompt=True, think=True)
        return prompt, self.config["eos_token"], self.answers()

    def edit_template(self, chance):
        self.config["chat_template"] = TEMPLATE.replace(*chance.choice(TEMPLATE_EDITS))

    def change_eos(self, chance):
        self.config["eos_token"] = "<pad>"


def swap(chance, items, first=0):
    one = chance.randrange(first, len(items) - 1)
    other = chance.choice([one + 1, chance.randrange(one + 1, len(items))])
    items[one], items[other] = items[other], items[one]


class Json(Files):
    file = "tokenizer.json"

    def data(self):
        return json.dumps(self.main).encode()

    def answers(self, texts=TEXTS):
        library = tokenizers.Tokenizer.from_buffer(self.data())
        rows = [each.ids for each in library.encode_batch_fast(texts)]
        plain = [each.ids for each in library.encode_batch_fast(texts[-100:], add_special_tokens=False)]
        return library.get_vocab(), rows, library.decode_batch(plain), library.decode_batch(rows[-100:])

    def swap_ids(self, chance):
        vocab = self.main["model"]["vocab"]
        if isinstance(vocab, list):
            return swap(chance, vocab, len(SPECIAL))
        one, other = chance.sample([text for text in vocab if text not in SPECIAL], 2)
        vocab[one], vocab[other] = vocab[other], vocab[one]
        return None

    def swap_specials(self, chance):
        one, other = chance.sample(SPECIAL[1:], 2)
        for token in self.main["added_tokens"]:
            token["content"] = {one: other, other: one}.get(token["content"], token["content"])
        vocab, (i, j) = self.main["model"]["vocab"], map(SPECIAL.index, (one, other))
        i, j = (i, j) if isinstance(vocab, list) else (one, other)
        vocab[i], vocab[j] = vocab[j], vocab[i]

    def drop_special(self, chance):
        del self.main["added_tokens"][3]

    def drop_merge(self, chance):
        merges = self.main["model"]["merges"]
        del merges[chance.randrange(len(merges))]

    def drop_last_merges(self, chance):
        del self.main["model"]["merges"][-chance.randint(1, 20) :]

    def swap_merges(self, chance):
        swap(chance, self.main["model"]["merges"])

    def move_merge(self, chance):
        merges = self.main["model"]["merges"]
        merges.insert(chance.randrange(len(merges)), merges.pop(chance.randrange(len(merges))))

    def change_score(self, chance):
        chance.choice(self.main["model"]["vocab"][len(SPECIAL) :])[1] -= chance.choice([0.01, 0.3, 3])

    def change_normalizer(self, chance):
        steps = [{"type": name} for name in ("Lowercase", "NFC", "NFD", "NFKC", "Nmt", "StripAccents")]
        steps += [{"type": "Strip", "strip_left": left, "strip_right": not left} for left in (True, False)]
        self.main["normalizer"] = chance.choice(steps)

    def change_pre_tokenizer(self, chance):
        steps = [{"type": "Digits", "individual_digits": each} for each in (True, False)]
        steps += [{"type": "Punctuation", "behavior": "Isolated"}, {"type": "WhitespaceSplit"}]
        steps += [{"type": "Split", "pattern": {"Regex": ".{1,7}"}, "behavior": "Isolated", "invert": False}]
        own = self.main["pre_tokenizer"]
        self.main["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [chance.choice(steps), own]}

    def change_post_processor(self, chance):
        single = self.main["post_processor"]["single"]
        self.main["post_processor"]["single"] = chance.choice([single[1:], single[:-1], single[::-1], single[1:2]])

    def change_decoder(self, chance):
        steps = [{"type": "Strip", "content": " ", "start": 1, "stop": 0}]
        steps += [{"type": "Replace", "pattern": {"String": text}, "content": ""} for text in ("\t", "é", "!")]
        with_step = {"type": "Sequence", "decoders": [self.main["decoder"], chance.choice(steps)]}
        self.main["decoder"] = chance.choice([None, {"type": "Fuse"}, with_step, with_step])

    def flip_flag(self, chance):
        token = chance.choice([self.main["added_tokens"][-1], chance.choice(self.main["added_tokens"][1:])])
        flag = chance.choice(["lstrip", "rstrip", "single_word", "normalized"])
        token[flag] = not token[flag]


class Ranks(Files):
    file = "tokenizer.model"

    def data(self):
        return b"".join(b"%s %d\n" % (base64.b64encode(piece), rank) for rank, piece in enumerate(self.main))

    @property
    def stated(self):
        return self.config["tokenloupe"]

    def answers(self, texts=TEXTS):
        ranks, special = {piece: rank for rank, piece in enumerate(self.main)}, self.stated["special_tokens"]
        library = tiktoken.Encoding("", pat_str=self.stated["pattern"], mergeable_ranks=ranks, special_tokens=special)
        return ranks, [library.encode(text, allowed_special="all") for text in texts]

    def swap_merges(self, chance):
        swap(chance, self.main, 256)

    def drop_last_merges(self, chance):
        del self.main[-chance.randint(1, 20) :]

    def change_pattern(self, chance):
        edits = [("'(?:[sdmt]|ll|ve|re)|", ""), (r"\p{N}++", r"\p{N}{1,3}"), (r"\s+(?!\S)|", ""), (" ?", "")]
        self.stated["pattern"] = chance.choice(
            [PATTERNS["cl100k"], self.stated["pattern"].replace(*chance.choice(edits))]
        )

    def swap_specials(self, chance):
        special, (one, other) = self.stated["special_tokens"], chance.sample(SPECIAL, 2)
        special[one], special[other] = special[other], special[one]

    def drop_special(self, chance):
        del self.stated["special_tokens"]["<pad>"]


class Proto(Files):
    file = "tokenizer.model"

    def data(self):
        return self.main.SerializeToString()

    def answers(self, texts=TEXTS):
        library = sentencepiece.SentencePieceProcessor(model_proto=self.data())
        pieces = [(each.piece, each.type) for each in self.main.pieces]
        return pieces, [library.encode(text) for text in texts], self.config.get("add_bos_token", True)

    def _normal(self, chance):
        return chance.sample([each for each in self.main.pieces if each.type == each.NORMAL and each.piece[1:]], 2)

    def swap_ids(self, chance):
        one, other = self._normal(chance)
        one.piece, one.score, other.piece, other.score = other.piece, other.score, one.piece, one.score

    def swap_scores(self, chance):
        one, other = self._normal(chance)
        one.score, other.score = other.score, one.score

    def change_score(self, chance):
        self._normal(chance)[0].score += chance.choice([-30, -3, -1, -0.01, 0.3, 1])

    def drop_merge(self, chance):
        piece = self._normal(chance)[0]
        piece.type = piece.UNUSED

    def change_normalizer(self, chance):
        spec, flag = self.main.normalizer_spec, chance.choice(["add_dummy_prefix", "remove_extra_whitespaces", ""])
        if flag:
            setattr(spec, flag, not getattr(spec, flag))
        else:
            spec.precompiled_charsmap = b""

    def swap_specials(self, chance):
        one, other = (self.main.pieces[place] for place in chance.sample([1, 2, 3], 2))
        one.piece, other.piece = other.piece, one.piece

    def change_post_processor(self, chance):
        self.config["add_bos_token"] = False


def _json(kind):
    options = {"special_tokens": SPECIAL, "show_progress": False}
    if kind == "unigram":
        pieces = [(each.piece, each.score) for each in _proto("unigram").main.pieces]
        library = tokenizers.Tokenizer(models.Unigram(pieces, 0))
        library.pre_tokenizer, library.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
        library.add_special_tokens(SPECIAL)
    elif kind == "wordpiece":  # its trainer is not repeatable
        words = [piece for each in _proto("bpe").main.pieces[4:] if (piece := each.piece.strip("▁"))]
        vocab = dict.fromkeys([*SPECIAL, *words, *(f"##{word}" for word in words)])
        library = tokenizers.Tokenizer(models.WordPiece({text: i for i, text in enumerate(vocab)}, unk_token="<unk>"))
        library.normalizer, library.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
        library.decoder = decoders.WordPiece()
        library.add_special_tokens(SPECIAL)
    else:
        library = tokenizers.Tokenizer(models.BPE(ignore_merges=kind == "whole words"))
        library.pre_tokenizer, library.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        library.train_from_iterator(corpus(), trainers.BpeTrainer(vocab_size=420, initial_alphabet=alphabet, **options))
    library.add_tokens(["<x>"])
    around = [(text, SPECIAL.index(text)) for text in ("<s>", "</s>")]
    library.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=around)
    return Json(json.loads(library.to_str()))


def _ranks():
    vocab = _json("bpe").main["model"]["vocab"]
    files = Ranks([from_byte_level(text) for text in vocab if text not in SPECIAL])
    special = {text: 500 + place for place, text in enumerate(SPECIAL)}
    files.config["tokenloupe"] = {"pattern": PATTERNS["gpt2"], "special_tokens": special}
    return files


def _proto(algorithm):
    data = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(corpus()),
        model_writer=data,
        model_type=algorithm,
        vocab_size=140,
        hard_vocab_limit=False,
        pad_id=3,
        num_threads=1,
        minloglevel=2,
    )
    return Proto(sentencepiece_model_pb2.ModelProto.FromString(data.getvalue()))


_EVERY_JSON = (
    "swap_ids swap_specials drop_special change_normalizer change_pre_tokenizer change_post_processor change_decoder "
    "flip_flag"
)
_MERGES = "drop_merge drop_last_merges swap_merges move_merge"
_EVERY_PROTO = "swap_ids swap_scores change_score drop_merge change_normalizer swap_specials change_post_processor"
SUBJECTS = {  # how each is made, and its changes
    "tokenizers BPE": (lambda: _json("bpe"), f"{_EVERY_JSON} {_MERGES} edit_template change_eos"),
    "tokenizers BPE, whole words": (lambda: _json("whole words"), _MERGES),
    "tokenizers unigram": (lambda: _json("unigram"), f"{_EVERY_JSON} change_score"),
    "tokenizers WordPiece": (lambda: _json("wordpiece"), _EVERY_JSON),
    "tiktoken": (
        _ranks,
        "swap_merges drop_last_merges change_pattern swap_specials drop_special edit_template change_eos",
    ),
    "sentencepiece BPE": (lambda: _proto("bpe"), f"{_EVERY_PROTO} edit_template change_eos"),
    "sentencepiece unigram": (lambda: _proto("unigram"), _EVERY_PROTO),
}


def mutants(original, subject, seeds):
    """Each with the name of its change and its seed."""
    for change, seed in itertools.product(SUBJECTS[subject][1].split(), seeds):
        mutant = copy.deepcopy(original)
        getattr(mutant, change)(random.Random(f"{subject} {change} {seed}"))
        yield f"{change} {seed}", mutant
