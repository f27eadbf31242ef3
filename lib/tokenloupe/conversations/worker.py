"""Renders chat templates for its parent: a JSON request a line in, a JSON reply a line out.

Jinja's sandbox keeps a template from reaching anything. It does not bound time or memory, which this process does.
"""

import json
import signal
import sys
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any, NoReturn

import jinja2
import jinja2.ext
import jinja2.meta
import jinja2.parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MEMORY_BYTES = 1 << 30
_SPARE_CHARACTERS = 5_000_000  # that a template may add to a conversation


class _GenerationBlocks(jinja2.ext.Extension):
    """`{% generation %}` marks text for training, and changes none of it."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: jinja2.parser.Parser) -> jinja2.nodes.Node:
        line = next(parser.stream).lineno
        return jinja2.nodes.Scope(parser.parse_statements(("name:endgeneration",), drop_needle=True), lineno=line)


def _refuse(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(
    value: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
) -> str:
    return json.dumps(value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)


def _environment() -> jinja2.Environment:
    """With the settings and helpers that transformers gives its templates."""
    extensions = [_GenerationBlocks, jinja2.ext.loopcontrols]
    environment = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True, extensions=extensions)
    environment.filters["tojson"] = _to_json
    environment.globals |= {"raise_exception": _refuse, "strftime_now": lambda form: datetime.now().strftime(form)}
    return environment


@lru_cache(maxsize=16)
def _compiled(template: str) -> jinja2.Template:
    return _environment().from_string(template)


def _reply(line: str) -> dict[str, str]:
    template, variables, seconds = json.loads(line)
    if hasattr(signal, "alarm"):
        signal.alarm(int(seconds) + 2)  # for when the parent is gone, and cannot stop us
    try:
        if variables is None:  # a question: which does it read?
            return {"text": " ".join(jinja2.meta.find_undeclared_variables(_environment().parse(template)))}
        text = _compiled(template).render(variables)
    except jinja2.TemplateSyntaxError as error:
        return {"error": f"line {error.lineno}: {error.message}"}
    except Exception as error:  # a template can raise whatever Python can
        return {"error": str(error)[:500] or type(error).__name__}
    finally:
        if hasattr(signal, "alarm"):
            signal.alarm(0)
    too_long = len(text) > 4 * len(line) + _SPARE_CHARACTERS
    return {"error": f"it gave {len(text):,} characters"} if too_long else {"text": text}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(ImportError, ValueError, OSError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    for request in sys.stdin:
        print(json.dumps(_reply(request)), flush=True)
