"""Values reach a template, and its text comes back, as through Python's own JSON."""

import datetime
import json

import pytest

from tokenloupe.conversations import sandbox

ODD = [
    float("nan"),
    float("inf"),
    1.0,
    1e300,
    10**30,
    (1, 2),
    {1: True},
    b"x",
    datetime.datetime(2020, 1, 2),
    "é\n\u2028",
]


@pytest.mark.parametrize("value", ODD, ids=ascii)
def test_a_value_arrives_as_json_gives_it(value):
    assert sandbox.render("{{ value }}", {"value": value}) == str(json.loads(json.dumps(value, default=str)))


def test_a_lone_surrogate_is_replaced_and_its_neighbours_are_kept():
    assert sandbox.render_each("{{ value }}", [{"value": "a\ud800"}, {"value": "é"}]) == ["a\ufffd", "é"]
