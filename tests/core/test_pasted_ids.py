import pickle
import pprint
import random

import numpy as np
import pandas as pd
import pytest

import tokenloupe
from tokenloupe.core.errors import InputError
from tokenloupe.core.id_lists import parse_ids
from tokenloupe.core.pasted_ids.reader import read_pasted

ONE, TWO = [[15496, 995]], [[15496, 995], [11, 50256]]


def rows(text):
    return [row.ids for row in read_pasted(text).rows]


@pytest.mark.parametrize(
    "text",
    [
        "15496 995",
        "15496,995",
        "15496\r\n995\r\n",
        "15496,\n995",
        "(15496, 995)",
        "{15496, 995}",
        "[15496, 995",
        "[[15496], [995]]",
        "Token IDs: 15496 995",
        "Out[3]: [15496, 995]",
        "[1] 15496 995",
        '["15496", "995"]',
        "```json\n[15496, 995]\n```",
        "[np.int64(15496), np.int64(995)]",
        "[tensor(15496), tensor(995)]",
        "tensor(15496)\ntensor(995)",
        "torch.Size([1, 2]) tensor([[15496, 995]])",
        "tensor([[15496, 995]]) torch.Size([1, 2]) torch.int64 cuda:0",
        "[1, 2] [[15496, 995]]",
        "prompt_token_ids: [15496, 995], params: SamplingParams(n=1, stop=[], stop_token_ids=[7, 8])",
        "(1, 2) int64 [[15496   995]]",
        "[[15496   995]] (1, 2)",
        "shape: [1, 2] values: [[15496, 995]]",
        "tensor([[15496,   995]], device='cuda:0', dtype=torch.int32)",
        "tf.Tensor([[15496   995]], shape=(1, 2), dtype=int32)",
        "<tf.Tensor: shape=(1, 2), dtype=int32, numpy=array([[15496, 995]], dtype=int32)>",
        "Array([[15496,   995]], dtype=int32, weak_type=True)",
        "{'input_ids': tensor([[15496, 995]]), 'attention_mask': tensor([[1, 1]]), 'labels': tensor([[-100, 995]])}",
        '{"text": "see [1] or [2, 3]", "tokens": ["a", "b"], "ids": [15496, 995]}',
        "2026-01-05 12:00:01,123 INFO [rank 0] step 7 loss=0.5 input_ids=[15496, 995] took 3 ms",
        "[2026-01-05 12:00:01] [4242] [3/10] [15496, 995]",
        "Jan  5 12:00:01 host train[4242]: ids: 15496 995",
        "\x1b[32m2026-01-05T12:00:01Z\x1b[0m INFO 15496 995",
        "12:00:01 15496 995",
        "step 7: 15496 995",
        "step 6 tokens: 512\nstep 7 ids: 15496 995\nstep 7 mask: 1 1",
        "id\n15496\n995",
        'index,id,text\n0,15496,"[1, 2]"\n1,995, world',
        str(pd.Series(ONE[0], name="x")),
        str(pd.DataFrame({"id": ONE[0]})),
    ],
)
def test_one_row(text):
    assert rows(text) == ONE


@pytest.mark.parametrize(
    "text",
    [
        "tensor([[15496,   995],\n        [   11, 50256]])",
        "[tensor([15496, 995]), tensor([11, 50256])]",
        "15496,995\n11,50256\n",
        "15496\t995\n11\t50256\n",
        "((15496, 995), (11, 50256))",
        "step,t0,t1\n1,15496,995\n2,11,50256",
        'id,input_ids\n1,"[15496, 995]"\n2,"[11, 50256]"',
        '{"id": 1, "ids": [15496, 995]}\n{"id": 2, "ids": [11, 50256]}',
        "10:00:01 step 1 [15496, 995]\n10:00:02 saved\n10:00:03 step 2 [11, 50256]",
        str(pd.Series(TWO)),
    ],
)
def test_two_rows(text):
    assert rows(text) == TWO


@pytest.mark.parametrize(
    "text",
    [
        "[1, ..., 3]",
        str(np.zeros((2000, 2), int)),
        "1.5",
        "[1., 2.]",
        "one",
        "[1, -5]",
        "[1, x, 3]",
        "15,496 995",
        "15,496\n995",
        "torch.Size([1, 2])",
        "attention_mask: [1, 1]",
        "step 7 15496 995",
        "step: 7",
        "a=[1, 2] b=[3, 4]",
        "[1, 2]\n3 4",
        "[1, [2, 3], 4]",
        "1, 2], [3, 4]]",
        "[rank0]: [1, 2,\n[rank0]: 3, 4]",
        "0 15496\n1 995\n2 11",
        "step,loss\n1,2",
        "1 2 3\n4 x 5",
    ],
)
def test_unclear_text_is_refused(text):
    with pytest.raises(InputError):
        read_pasted(text)


def printers():
    from transformers import BatchEncoding

    def encoding(batch):
        return str(BatchEncoding({"input_ids": np.array(batch), "attention_mask": np.ones_like(batch)}))

    return [str, pprint.pformat, encoding, lambda b: str(np.array(b)), lambda b: repr(np.array(b, np.int32))]


def random_batch(rng):
    width = rng.randint(2, 60)
    return [[rng.choice([-100, 0, rng.randrange(10**5)]) for _ in range(width)] for _ in range(rng.randint(1, 5))]


def test_any_printed_batch_is_read_back():
    rng = random.Random(13)
    for _ in range(300):
        batch, step = random_batch(rng), rng.randrange(10**4)
        shape = np.shape(batch)
        prefix = rng.choice(["", f"{shape} ", f"torch.Size({list(shape)}) ", f"09:15:02,{step} INFO step {step}: "])
        text = prefix + rng.choice(printers())(batch) + rng.choice(["", f" loss {step}", f"\nstep {step} done"])
        assert rows(text) == batch, text


def test_every_face_gives_rows_masks_and_notes(cli):
    text = "step 7 torch.Size([2, 3]) tensor([[-100, -100, 995], [15496, 995, 0]])"
    decoded = tokenloupe.decode("gpt2", text)
    assert decoded == "[2 masked] world\nHello world!"
    assert decoded == tokenloupe.decode("gpt2", {"input_ids": np.array([row.ids for row in decoded.rows])})
    assert pickle.loads(pickle.dumps(decoded)).masked == 2
    assert "'torch.Size([2, 3])', 'step 7'" in decoded.notes[-1]
    assert cli("decode", "-t", "gpt2", text, "--json").json == decoded.to_json()
    done = cli("decode", "-t", "gpt2", text)
    assert (done.out, "Passed over" in done.err) == (decoded, True)
    with pytest.raises(InputError, match=r"Row 2: Id 99999 \(number 3 "):
        tokenloupe.decode("gpt2", [[1], [-100, 1, 99999]])


@pytest.mark.parametrize("text", ["[1, -100]", "torch.Size([1, 2]) tensor([[1, 2]])", "12:00:01 step 3 [1, 2]"])
def test_a_comparison_passes_over_nothing(text):
    with pytest.raises(InputError):
        parse_ids(text)
