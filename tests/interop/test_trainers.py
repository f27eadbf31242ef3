"""Our loss masks in the code that trains on them. Run by `make test-interop`."""

import datasets
import numpy as np
import pytest
import tokenizers
import torch
import transformers
import trl
from datatrove.pipeline.tokens.merger import DocumentTokenizerMerger
from olmo_core.data import NumpyFSLDataset
from olmo_core.data.utils import get_labels

from tokenloupe import export

WORDS = ["<pad>", "<unk>", "<end>", "<user>", "<assistant>", *(f"w{number}" for number in range(40))]
TAGGED = (
    "{% for m in messages %}<{{ m.role }}>{% if m.role == 'assistant' %}{% generation %}{{ m.content }}<end>"
    "{% endgeneration %}{% else %}{{ m.content }}<end>{% endif %}{% endfor %}"
    "{% if add_generation_prompt %}<assistant>{% endif %}"
)
STOCK = TAGGED.replace("{% generation %}", "").replace("{% endgeneration %}", "")
LENGTH = 48


def conversation(seed):
    draw = np.random.default_rng(seed)
    roles = ["user", "assistant"] * (1 + seed % 2)
    return [{"role": role, "content": " ".join(draw.choice(WORDS[5:], draw.integers(1, 6)))} for role in roles]


CHATS = [conversation(seed) for seed in range(8)]
PAIRS = [{"prompt": each[:-1], "chosen": each[-1:], "rejected": conversation(9)[-1:]} for each in CHATS]


@pytest.fixture
def theirs():
    """The tokenizer in transformers."""
    library = tokenizers.Tokenizer(tokenizers.models.WordLevel({w: i for i, w in enumerate(WORDS)}, "<unk>"))
    library.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    library.add_special_tokens(WORDS[:5])
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=library, eos_token="<end>", pad_token="<pad>", chat_template=STOCK
    )


@pytest.fixture
def examples(theirs):
    """Each conversation's ids and labels, as transformers finds them with the tagged template."""
    found = theirs.apply_chat_template(CHATS, chat_template=TAGGED, return_dict=True, return_assistant_tokens_mask=True)
    pairs = zip(found["input_ids"], found["assistant_masks"], strict=True)
    return [(ids, np.where(mask, ids, -100).tolist()) for ids, mask in pairs]


@pytest.fixture
def shard(theirs, tmp_path):
    def run(records=tuple({"messages": each} for each in CHATS), **options):
        theirs.save_pretrained(tmp_path / "model")
        written = export(tmp_path / "model", list(records), tmp_path / "out", chat=True, **options)["shards"][0]
        return tmp_path / "out" / written["path"]

    return run


def tiny_model():
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(WORDS), initializer_range=0.5, use_cache=False, **sizes)
    return transformers.LlamaForCausalLM(config)


def one_step(folder, rows):
    return {
        "output_dir": folder / "trained",
        "max_steps": 1,
        "per_device_train_batch_size": rows,
        "use_cpu": True,
        "bf16": False,
        "report_to": [],
        "save_strategy": "no",
    }


def read(path):
    return datasets.Dataset.from_parquet(str(path), cache_dir=str(path.parents[1] / "cache"))


def loss_of_each_alone(examples):
    """Any other label, or a token that sees a neighbour, gives another loss."""
    model, total, count = tiny_model(), 0, 0
    for ids, labels in examples:
        logits = model(torch.tensor([ids])).logits[0, :-1]
        total += torch.nn.functional.cross_entropy(logits, torch.tensor(labels[1:]), reduction="sum").item()
        count += sum(label != -100 for label in labels)
    return total / count


@pytest.mark.parametrize("pack", [None, "pad", "best-fit"])
def test_trl_takes_a_step_on_our_labels(pack, shard, theirs, examples, tmp_path):
    data, seen = read(shard(format="parquet", pack=pack, sequence_length=pack and LENGTH)), []

    class Watched(trl.SFTTrainer):
        def compute_loss(self, model, inputs, *rest, **named):
            seen.extend(inputs["labels"].tolist())
            return super().compute_loss(model, inputs, *rest, **named)

    model, settings = tiny_model(), trl.SFTConfig(max_length=None, **one_step(tmp_path, len(data)))
    loss = Watched(model, settings, train_dataset=data, processing_class=theirs).train().training_loss
    assert sorted(seen) == sorted(row + [-100] * (len(seen[0]) - len(row)) for row in data["labels"])
    assert (len(data) < len(CHATS)) == (pack == "best-fit")
    assert loss == pytest.approx(loss_of_each_alone(examples), rel=1e-5)
    assert not torch.equal(model.lm_head.weight, tiny_model().lm_head.weight)


def test_transformers_keeps_packed_examples_apart_by_their_positions(shard, examples, tmp_path):
    data = read(shard(format="parquet", pack="best-fit", sequence_length=LENGTH))
    data, settings = data.rename_column("positions", "position_ids"), one_step(tmp_path, len(data))
    trainer = transformers.Trainer(tiny_model(), transformers.TrainingArguments(**settings), train_dataset=data)
    assert trainer.train().training_loss == pytest.approx(loss_of_each_alone(examples), rel=1e-5)


def test_trl_takes_a_step_on_our_pairs(shard, theirs, tmp_path):
    data, seen = read(shard(PAIRS, format="parquet")), []

    class Pretokenized(trl.DPOTrainer):
        def _prepare_dataset(self, dataset, *_):
            return dataset

        def compute_loss(self, model, inputs, *rest, **named):
            scored = zip(inputs["input_ids"], inputs["completion_mask"], strict=True)
            seen.extend(ids[mask == 1].tolist() for ids, mask in scored)
            return super().compute_loss(model, inputs, *rest, **named)

    def trainer(kind, dataset):
        settings = trl.DPOConfig(**one_step(tmp_path, len(data)))
        return kind(tiny_model(), tiny_model(), settings, train_dataset=dataset, processing_class=theirs)

    own = trainer(trl.DPOTrainer, datasets.Dataset.from_list(PAIRS)).train_dataset
    assert all(list(data[name]) == list(own[name]) for name in ("prompt_ids", "chosen_ids", "rejected_ids"))
    (ours := trainer(Pretokenized, data)).train()
    assert sorted(seen) == sorted([*data["chosen_labels"], *data["rejected_labels"]])
    assert not torch.equal(ours.model.lm_head.weight, tiny_model().lm_head.weight)


def test_olmo_core_reads_our_masks(shard, examples):
    path = shard(format="dolma", pack="pad", sequence_length=LENGTH, dtype="uint16")
    facts = {"pad_token_id": 0, "eos_token_id": 2, "vocab_size": len(WORDS), "dtype": np.uint16}
    data = NumpyFSLDataset(path, sequence_length=LENGTH, label_mask_paths=[path.with_suffix(".mask")], **facts)
    assert len(data) == len(examples)
    for number, (_, labels) in enumerate(examples):
        batch = {name: data[number][name][None] for name in ("input_ids", "label_mask")}
        assert get_labels(batch)[0].tolist() == labels[1:] + [-100] * (LENGTH - len(labels) + 1)


def test_datatrove_shuffles_our_masks_with_their_documents(shard, examples, tmp_path):
    folder, merged = shard(format="datatrove", max_size=80).parent, tmp_path / "merged"
    DocumentTokenizerMerger(str(folder), str(merged), "all", save_loss_metadata=True, seed=1).run()
    [path] = merged.glob("*.ds")
    ids, ends = np.fromfile(path, "<u2").astype(int), np.fromfile(f"{path}.index", "<u8").astype(int)[:-1]
    labels = np.where(np.fromfile(f"{path}.loss", bool), ids, -100)
    found = [(a.tolist(), b.tolist()) for a, b in zip(np.split(ids, ends), np.split(labels, ends), strict=True)]
    assert found != examples and sorted(found) == sorted(examples)
