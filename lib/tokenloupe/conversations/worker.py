"""Renders chat templates for its parent: a line of JSON with a batch in, a line with its replies out.

Jinja's sandbox keeps a template from reaching anything. It does not bound time or memory, which this process does.
"""

import json
import signal
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from types import BuiltinMethodType
from typing import Any, NoReturn

import jinja2
import jinja2.ext
import jinja2.meta
import jinja2.parser
import jinja2.runtime
import jinja2.utils
import msgspec
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MEMORY_BYTES = 1 << 30
_SPARE_CHARACTERS = 5_000_000  # that a template may add to a conversation
_OF_A_DICT = frozenset(dir(dict))
_EVERYDAY_TYPES = {str, list, dict, jinja2.runtime.LoopContext, jinja2.utils.Namespace}
_HARMLESS_METHODS = {"split", "strip", "lstrip", "rstrip", "startswith", "endswith"}
_JINJAS_OWN = {"_loop_vars", "_block_vars"}  # keywords that it adds to every call, and takes off again
_OF_A_LOOP = {"index", "index0", "first", "last"}
_verdicts: dict[tuple[type, str], bool] = {}


Reply = str | dict[str, str]  # a text, or {"error": ...}


class _GenerationBlocks(jinja2.ext.Extension):
    """`{% generation %}` marks text for training, and changes none of it."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: jinja2.parser.Parser) -> jinja2.nodes.Node:
        line = next(parser.stream).lineno
        return jinja2.nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


class _Sandbox(ImmutableSandboxedEnvironment):
    """The same rules, with the answers to the commonest questions at hand."""

    def getattr(self, obj: Any, attribute: str) -> Any:
        if type(obj) is dict and attribute not in _OF_A_DICT:  # as in `message.role`
            return obj[attribute] if attribute in obj else self.undefined(obj=obj, name=attribute)
        if type(obj) is jinja2.runtime.LoopContext and attribute in _OF_A_LOOP:
            return getattr(obj, attribute)
        return super().getattr(obj, attribute)

    def call(self, context: jinja2.runtime.Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_of_text = type(obj) is BuiltinMethodType and type(obj.__self__) is str
        if is_of_text and obj.__name__ in _HARMLESS_METHODS and kwargs.keys() <= _JINJAS_OWN:
            return obj(*args)
        return super().call(context, obj, *args, **kwargs)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        if type(obj) not in _EVERYDAY_TYPES:
            return super().is_safe_attribute(obj, attr, value)
        if (key := (type(obj), attr)) not in _verdicts:
            _verdicts[key] = super().is_safe_attribute(obj, attr, value)
        return _verdicts[key]


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(
    value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)


def _environment() -> jinja2.Environment:
    """With the settings and helpers that transformers gives its templates."""
    extensions = [_GenerationBlocks, jinja2.ext.loopcontrols]
    environment = _Sandbox(trim_blocks=True, lstrip_blocks=True, extensions=extensions)
    environment.filters["tojson"] = _to_json
    environment.globals |= {"raise_exception": _refuse, "strftime_now": lambda form: datetime.now().strftime(form)}
    return environment


@lru_cache(maxsize=16)
def _compiled(template: str) -> jinja2.Template:
    compiled = _environment().from_string(template)
    compiled.globals = dict(compiled.globals)  # each render copies them, which is slow from a ChainMap
    return compiled


def _parsed(line: bytes) -> Any:
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:  # NaN, or a lone surrogate
        return json.loads(line)


def _as_json(replies: list[Reply]) -> bytes:
    try:
        return msgspec.json.encode(replies)
    except UnicodeEncodeError:
        return json.dumps(replies).encode()


def _replies(line: bytes) -> list[Reply]:
    """One for each set of variables, or for the first few if they give much text."""
    template, batch, seconds = _parsed(line)
    replies, characters = [], 0
    for variables in batch:
        _stop_after(seconds)
        replies.append(reply := _reply(template, variables))
        characters += len(reply)
        if characters > 4 * len(line) + _SPARE_CHARACTERS:
            break
    _stop_after(0)
    return replies


def _stop_after(seconds: float) -> None:
    """The signal ends this process, whatever it is doing, and also when the parent is gone."""
    if hasattr(signal, "setitimer"):
        signal.setitimer(signal.ITIMER_REAL, seconds)


def _reply(template: str, variables: dict[str, Any] | None) -> Reply:
    try:
        if variables is None:  # a question: which does it read?
            return " ".join(jinja2.meta.find_undeclared_variables(_environment().parse(template)))
        if pinned := variables.get("the time"):  # no template argument can have this name
            variables = {"strftime_now": datetime.fromisoformat(pinned).strftime, **variables}
        text = _compiled(template).render(variables)
    except jinja2.TemplateSyntaxError as error:
        return {"error": f"line {error.lineno}: {error.message}"}
    except Exception as error:  # a template can raise whatever Python can
        return {"error": str(error)[:500] or type(error).__name__}
    too_long = len(text) > _SPARE_CHARACTERS and len(text) > 4 * len(json.dumps(variables)) + _SPARE_CHARACTERS
    return {"error": f"it gave {len(text):,} characters"} if too_long else text


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(signal, "setitimer"):  # whatever we inherited
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGALRM])
    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for request in sys.stdin.buffer:
        sys.stdout.buffer.write(_as_json(_replies(request)) + b"\n")
        sys.stdout.buffer.flush()
