"""Finding a tokenizer's chat templates, wherever its model keeps them."""

from tokenloupe.core.source import TEMPLATE_FOLDER, Source
from tokenloupe.core.tokenizer import Tokenizer

CHATML = """{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}"""


def own_template(tokenizer: Tokenizer, *, with_tools: bool = False) -> str | None:
    """The chat template that came with the tokenizer, if any."""
    found = _named_templates(tokenizer.source)
    return (found.get("tool_use") if with_tools else None) or found.get("default")


def has_template(tokenizer: Tokenizer) -> bool:
    """Whether any came with it, if only one for conversations with tools."""
    return bool(own_template(tokenizer, with_tools=True))


def _named_templates(source: Source) -> dict[str, str]:
    """As in transformers, a file of its own wins over the config. chat_template.json is meant for a processor."""
    found = _by_name(source.config.get("chat_template"))
    for file, data in source.files.items():
        folder, _, name = file.rpartition("/")
        if file == "chat_template.jinja":
            found["default"] = data.decode(errors="replace")
        elif folder == TEMPLATE_FOLDER:
            found[name.removesuffix(".jinja")] = data.decode(errors="replace")
    if "default" in found:
        return found
    return _by_name(source.json("chat_template.json").get("chat_template")) | found


def _by_name(stated: object) -> dict[str, str]:
    if isinstance(stated, list):
        stated = {str(each.get("name")): each.get("template") for each in stated if isinstance(each, dict)}
    named = stated if isinstance(stated, dict) else {"default": stated}
    return {name: template for name, template in named.items() if template and isinstance(template, str)}


def token_variables(tokenizer: Tokenizer) -> dict[str, str]:
    """`bos_token`, `image_token` and the like. A config's word is final, also where it says that there is none."""
    source, ids = tokenizer.source, {"bos": tokenizer.bos_id, "eos": tokenizer.eos_id}
    found = {
        key: source.configured_token(key.removesuffix("_token")) for key in source.config if key.endswith("_token")
    }
    if isinstance(extra := source.config.get("extra_special_tokens"), dict):
        found |= {name: text for name, text in extra.items() if isinstance(text, str)}
    for role, token_id in ids.items():
        if token_id is not None and f"{role}_token" not in source.config:
            found[f"{role}_token"] = tokenizer.vocabulary.spelling(token_id)
    return {name: text for name, text in found.items() if text}
