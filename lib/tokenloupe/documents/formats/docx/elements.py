"""Word's XML by local names, as the namespaces differ between its transitional and strict dialects."""

from xml.etree.ElementTree import Element


def local(name: str) -> str:
    return name.rpartition("}")[2]


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is None:
            break
        element = next((each for each in element if local(each.tag) == name), None)
    return element


def attribute(element: Element | None, name: str = "val", default: str = "") -> str:
    pairs = [] if element is None else element.items()
    return next((value for key, value in pairs if local(key) == name), default)


def is_on(switch: Element | None) -> bool:
    return switch is not None and attribute(switch) not in ("0", "false", "off")
