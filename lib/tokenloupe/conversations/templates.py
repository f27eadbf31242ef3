"""Finding a tokenizer's chat templates, wherever its model keeps them."""

from tokenloupe.core.tokenizer import Tokenizer
from tokenloupe.formats.configs.chat_templates import named_templates

CHATML = """{% for message in messages %}
<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}
{% if add_generation_prompt %}
<|im_start|>assistant
{% endif %}"""


def own_template(tokenizer: Tokenizer, *, with_tools: bool = False) -> str | None:
    """The chat template that came with the tokenizer, if any."""
    found = named_templates(tokenizer.source)
    return (found.get("tool_use") if with_tools else None) or found.get("default")


def has_template(tokenizer: Tokenizer) -> bool:
    """Whether any came with it, if only one for conversations with tools."""
    return bool(own_template(tokenizer, with_tools=True))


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
