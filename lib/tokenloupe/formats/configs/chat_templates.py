"""The chat templates among a model's files."""

from tokenloupe.core.source import TEMPLATE_FOLDER, Source


def named_templates(source: Source) -> dict[str, str]:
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
