"""Each option is declared once, and every face agrees with that declaration."""

import inspect
import random
import re
from pathlib import Path

import numpy as np
import pytest
import typer

import tokenloupe
from tokenloupe.cli import application
from tokenloupe.core.option_names import declared_flags, with_keywords, with_labels
from tokenloupe.core.options import Options, fields_of
from tokenloupe.documents.options import ReadOptions
from tokenloupe.shards.export.options import ExportOptions
from tokenloupe.shards.formats import FORMATS
from tokenloupe.training.options import TrainOptions

COMMANDS = typer.main.get_command(application()).commands
LIBRARY = Path(tokenloupe.__file__).parent
# Python gives these as members of the result, or in the forms that docs/reference.md names.
NO_KEYWORD = {("split", "--ids"), *(("shards", flag) for flag in ("--verify", "--document", "--sequence", "--offset"))}
OWN_DEFAULT = {("export", "processes"): 1, ("export", "cut"): None, ("chunk", "fit"): False}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_function_has_the_flags_of_its_command(name):
    function = getattr(tokenloupe, "open_shards" if name == "shards" else name)
    keywords = inspect.signature(function).parameters
    assert "(" in function.__doc__.split("\n\n")[1], "it has no example"
    assert not any(each.kind == each.VAR_KEYWORD or each.annotation is each.empty for each in keywords.values())
    for flag in COMMANDS[name].params:
        if flag.opts[0] == "--text":
            assert {"text", "texts"} & keywords.keys()
        elif flag.opts[0].startswith("--") and flag.opts[0] != "--json" and (name, flag.opts[0]) not in NO_KEYWORD:
            default = keywords[flag.name].default
            expected = OWN_DEFAULT.get((name, flag.name), 50_000_000 if flag.default == "50MB" else flag.default)
            assert (None if default == () else default) == expected, flag.name


def test_a_flag_has_one_keyword_and_one_label():
    known = declared_flags()
    for record in Options.__subclasses__():
        for field in fields_of(record).values():
            other = known[field.flags[0]].option
            assert (field.option.keyword, field.option.label) == (other.keyword, other.label)


def test_every_flag_that_the_library_names_exists():
    flags = {
        flag for command in COMMANDS.values() for each in command.params for flag in each.opts + each.secondary_opts
    }
    named = {
        flag
        for path in LIBRARY.rglob("*.py")
        if not {"ui", "jobs", "dolma_tokens"} & set(path.parts)
        and path.name not in ("tokens.py", "shards.py", "llama_cpp.py")
        for flag in re.findall(r"""[ "](--[a-z][a-z-]*)(?![\w=])""", path.read_text())
    }
    assert len(named) > 20 and named - flags == {"--help"}


def test_the_help_names_every_shard_format():
    assert all(name in fields_of(ExportOptions)["format"].option.help for name in FORMATS)


@pytest.mark.parametrize(
    ("message", "python", "page"),
    [
        ("Try --per line.", 'Try per="line".', "Try “One document is a: line”."),
        ("Give --eos-id, or --no-eos.", "Give eos_id=, or add_eos=False.", "Give “EOS id”, or “Add EOS: off”."),
        ("--skip-bad leaves it out.", "skip_bad=True leaves it out.", "“Skip bad records” leaves it out."),
        ("Add --held-out 0.05.", "Add held_out=0.05.", "Add “Held-out share: 0.05”."),
        ("--special is 3", "special_tokens is 3", "“Special tokens” is 3"),
        ("It's in 'a --seed b' and --seed.txt", None, None),
        ("notes --per line.jsonl, line 1", None, None),
        ("Run `tokenloupe count --by x`, not --unknown.", None, None),
    ],
)
def test_each_face_spells_an_option_in_its_own_way(message, python, page):
    assert (with_keywords(message), with_labels(message)) == (python or message, page or message)


def test_an_error_names_the_flag_or_the_keyword(cli, tmp_path):
    assert (
        "--max-tokens is 0" in cli("export", "-t", "bytes", "--text", "a", "--out", tmp_path, "--max-tokens", "0").err
    )
    with pytest.raises(tokenloupe.InputError, match=r"^max_tokens is 0; it must be at least 1"):
        tokenloupe.export("bytes", texts="a", out=tmp_path, max_tokens=0)


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"seed": "3"}, "--seed is '3'; it must be a whole number"),
        ({"seed": 2.5}, "whole number"),
        ({"seed": True}, "whole number"),
        ({"seed": None}, "whole number"),
        ({"shuffle": "no"}, "True or False"),
        ({"validation": float("nan")}, "must be a number"),
        ({"pack": "tight"}, "Choose from pad, concatenate"),
        ({"max_size": "big"}, "--max-size: 'big' is not a size"),
    ],
)
def test_a_wrong_value_is_refused(given, complaint):
    with pytest.raises(tokenloupe.InputError, match=complaint):
        ExportOptions.of(**given)


def test_values_are_taken_as_people_have_them():
    options = ExportOptions.of(seed=np.int64(3), max_tokens=1e6, max_size="1kB", validation=0, shuffle=np.True_)
    assert options == ExportOptions(seed=3, max_tokens=1_000_000, max_size=1000, shuffle=True)
    assert type(options.seed) is type(options.max_tokens) is int
    assert TrainOptions.of(special_tokens="<s>").special_tokens == ("<s>",)
    assert ReadOptions.of(separator=r"\n").separator == r"\n" != ReadOptions.parse({"separator": r"\n"}).separator


@pytest.mark.parametrize(("name", "record"), [("export", ExportOptions), ("train", TrainOptions)])
def test_the_command_that_a_page_shows_gives_its_options(name, record):
    draw, fields = random.Random(12), fields_of(record)

    def value(field):
        if field.choices or field.kind is bool:
            return draw.choice(field.choices or [True, False])
        if field.kind is str:
            return draw.choice(["a b", "--x", "\\n\n"])
        return field.kind(draw.uniform(field.option.least or 0, field.option.most or 10**9))

    for _ in range(30):
        options = record.of(**{name: value(field) for name, field in fields.items() if draw.random() < 0.5})
        required = ["-t", "bytes", "--out", "x"] if name == "export" else []
        parsed = COMMANDS[name].make_context(name, [*required, *options.arguments()]).params
        parsed = {each: parsed[field.option.keyword] for each, field in fields.items()}
        assert (
            record.parse(
                {each: parsed[each] or None if field.repeats else parsed[each] for each, field in fields.items()}
            )
            == options
        )
