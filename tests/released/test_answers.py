"""Each command still takes the flags of every released version, and prints all the JSON that it printed then."""

import json
import shlex

import typer

from tokenloupe.cli import application

# Only the keys of these are promised: sentences, timings, versions, and what depends on a compressor.
FREE_VALUES = {"notes", "warnings", "reason", "encode_mb_per_second", "written_by", "companions", "format_version"}


def losses(then, now, place=""):
    """The places where `now` lacks or changes something that `then` has."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key not in now:
                yield f"{place}.{key} is gone"
            elif key not in FREE_VALUES:
                yield from losses(value, now[key], f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for number, pair in enumerate(zip(then, now, strict=True)):
            yield from losses(*pair, f"{place}[{number}]")
    elif then != now and not (isinstance(then, float) and isinstance(now, float) and abs(then - now) < 1e-9):
        yield f"{place} was {then!r}, and is {now!r}"


def test_flags(any_release):
    for name, flags in json.loads((any_release / "flags.json").read_text()).items():
        parameters = typer.main.get_command(application()).commands[name].params
        defaults = {flag: each.default for each in parameters for flag in (*each.opts, *each.secondary_opts)}
        assert list(losses(flags, defaults, name)) == []


def test_json(any_release, cli):
    for line in (any_release / "answers.jsonl").read_text().splitlines():
        then = json.loads(line)
        now = cli(*shlex.split(then["command"]), "--json")
        printed = now.printed
        if then["command"] == "list":  # the catalog grows
            printed = [[row for row in printed[0] if row["name"] == "bytes"]]
        assert (now.status, list(losses(then["printed"], printed))) == (then["status"], []), then["command"]
