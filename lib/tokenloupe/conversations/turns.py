"""Messages as data sets spell them, turned into the one form that templates take."""

import ast
import json
import re
from typing import Any

from tokenloupe.conversations.conversation import Message, parse_json
from tokenloupe.core.errors import InputError
from tokenloupe.core.wording import quoted

_ROLES = {"system", "user", "assistant", "tool", "developer", "ipython"}
_OTHER_NAMES = {
    **dict.fromkeys(("human", "prompter"), "user"),
    **dict.fromkeys(
        ("gpt", "chatgpt", "bard", "bing", "model", "bot", "ai", "function_call", "tool_call"), "assistant"
    ),
    **dict.fromkeys(("observation", "function", "function_response", "tool_response"), "tool"),
}
_CALLERS = ("function_call", "tool_call")
_WEIGHTS = ("weight", "train", "training", "loss")  # OpenAI's name, axolotl's two, and ms-swift's
_PARTIAL_WEIGHTS = ("train_detail", "training_detail", "loss_scale")
_UNUSUAL = frozenset(("from", "value", "function_call", *_WEIGHTS, *_PARTIAL_WEIGHTS))
_STARTS_AS_TURNS = re.compile(r"""\s*(\[\s*)?\{\s*["'](role|content|from|value|messages|tools|tool_calls)["']\s*:""")
_KNOWN_SPEAKER = re.compile(r"""["'](role|from)["']\s*:\s*["'](system|user|assistant|human|gpt|function_call)["']""")
_HAS_CONTENT = re.compile(r"""["'](content|value|tool_calls)["']\s*:""")


def decoded(value: Any, name: str) -> Any:
    """What a cell holds as JSON, or as pandas writes a list into CSV."""
    if not isinstance(value, str):
        return value
    try:
        return parse_json(value, name)
    except InputError:
        try:
            return parse_json(json.dumps(ast.literal_eval(value.strip())), name)
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            raise InputError(f"{name} should be JSON, but is {quoted(value, 60)}.") from None


def is_filled(cell: Any) -> bool:
    return bool(cell.strip() if isinstance(cell, str) else cell)


def spells_turns(text: str) -> bool:
    """Whether a string is messages written out, and not a message's text."""
    return bool(_STARTS_AS_TURNS.match(text) and _KNOWN_SPEAKER.search(text) and _HAS_CONTENT.search(text))


def standard_turns(turns: Any, name: str, guesses: list[str]) -> list[Message]:
    """With `role`, `content`, `tool_calls` and `weight`. Errors call the list `name`; remarks join `guesses`."""
    if not isinstance(turns, list) or not turns:
        raise InputError(f'{name} must be a list of messages, such as [{{"role": "user", "content": "Hi"}}].')
    messages = []
    for number, turn in enumerate(turns, 1):
        try:
            messages.append(_usual(turn) or _standard(turn, guesses))
        except InputError as error:
            raise InputError(f"{name}, message {number}: {error}") from None
    return messages


def _usual(turn: Any) -> Message | None:
    """The quick way, for a turn that has only a common role and a text."""
    if type(turn) is not dict:
        return None
    if len(turn) > 2:
        turn = {name: value for name, value in turn.items() if value is not None}
    if len(turn) == 2:
        if type(turn.get("content")) is str and turn.get("role") in ("user", "assistant", "system"):
            return turn  # type: ignore[no-any-return]
        if type(turn.get("value")) is str and turn.get("from") in ("human", "gpt"):
            return {"role": _OTHER_NAMES[turn["from"]], "content": turn["value"]}
    return None


def _standard(turn: Any, guesses: list[str]) -> Message:
    if not isinstance(turn, dict):
        raise InputError(f"it is {quoted(str(turn), 40)}, and not an object with a role and a content.")
    spoken, content = _either(turn, "role", "from"), _either(turn, "content", "value")
    if not isinstance(spoken, str):
        raise InputError('it has no "role", nor a "from".')
    message = {"role": _role(spoken, turn.get("role") is None, guesses), "content": content}
    message |= {name: value for name, value in turn.items() if name not in _UNUSUAL and name not in message}
    if spoken.lower() in _CALLERS:
        message |= _calls_in(content)
    elif call := turn.get("function_call"):
        if turn.get("tool_calls"):
            raise InputError('it has both "function_call" and "tool_calls". Keep only one.')
        message["tool_calls"] = [_call(decoded(call, 'its "function_call"'))]
    elif content is None:
        is_empty_result = message["role"] == "tool" and "content" in turn
        if not is_empty_result and not any(turn.get(name) for name in ("tool_calls", "reasoning_content", "thinking")):
            filled = ", ".join(quoted(name) for name, value in turn.items() if value is not None)
            raise InputError(f'it has no "content", nor a "value". Its fields are {filled}.')
        if "content" not in turn:
            del message["content"]
    if (weight := _weight(turn)) is not None:
        message["weight"] = weight
    return message


def _either(turn: dict[str, Any], name: str, other: str) -> Any:
    first, second = turn.get(name), turn.get(other)
    if first is not None and second is not None and first != second:
        raise InputError(f'its "{name}" and its "{other}" differ. Keep only one.')
    return second if first is None else first


def _role(spoken: str, is_sharegpt: bool, guesses: list[str]) -> str:
    """A template may have roles of its own, so only ShareGPT's must be known."""
    name = spoken.lower()
    if role := name if name in _ROLES else _OTHER_NAMES.get(name):
        if role != spoken and not is_sharegpt:
            guesses.append(f"The role {quoted(spoken)} was read as {quoted(role)}.")
        return role
    if is_sharegpt:
        raise InputError(
            f"it is from {quoted(spoken, 40)}, which is no known role. Use human, gpt, system, function_call or "
            "observation."
        )
    guesses.append(f"The role {quoted(spoken, 40)} is unknown. It goes to the template as it is, and is not a reply.")
    return spoken


def _calls_in(content: Any) -> Message:
    """A ShareGPT turn holds one call or a list of them, perhaps after its reasoning."""
    message: Message = {"content": ""}
    if isinstance(content, str) and content.lstrip().startswith("<think>") and "</think>" in content:
        thought, _, content = content.partition("</think>")
        message["content"] = f"{thought}</think>"
    calls = decoded(content, "its call")
    return message | {"tool_calls": [_call(each) for each in (calls if isinstance(calls, list) and calls else [calls])]}


def _call(call: Any) -> dict[str, Any]:
    if isinstance(call, dict) and isinstance(call.get("function"), dict):
        return call
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise InputError(f'a call needs a "name" and "arguments", but this is {quoted(str(call), 60)}.')
    if others := [name for name, value in call.items() if name not in ("name", "arguments", "id") and value]:
        raise InputError(f'a call has a "name" and "arguments", and no place for {quoted(others[0])}.')
    function = {"name": call["name"], "arguments": call.get("arguments") or {}}
    return {"type": "function", "function": function} | ({"id": call["id"]} if call.get("id") else {})


def _weight(turn: dict[str, Any]) -> int | None:
    weight = None
    for name in _WEIGHTS:
        if (value := turn.get(name)) is not None:
            if value not in (0, 1):
                raise InputError(f'its "{name}" is {value!r:.40}. A mask holds only 0 or 1.')
            if weight is not None and weight != value:
                raise InputError(f'its "{name}" contradicts its other weight. Keep only one.')
            weight = int(value)
    for name in _PARTIAL_WEIGHTS:
        if turn.get(name) is not None:
            raise InputError(f'its "{name}" is not supported. Give the whole message a "weight" of 0 or 1.')
    return weight


def standard_tools(tools: Any) -> Any:
    """Legacy `functions` and ShareGPT's tools are bare definitions, which templates expect inside `function`."""
    tools = decoded(tools, "The field of tools") if is_filled(tools) else None
    if not isinstance(tools, list):
        return tools
    return [
        {"type": "function", "function": tool} if isinstance(tool, dict) and _is_bare(tool) else tool for tool in tools
    ]


def _is_bare(tool: dict[str, Any]) -> bool:
    return "name" in tool and tool.get("type") is None and tool.get("function") is None
