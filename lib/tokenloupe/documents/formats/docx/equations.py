"""Word's equations in a linear form."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from tokenloupe.documents.formats import linear_math
from tokenloupe.documents.formats.docx.elements import attribute, child, is_on, local

RunText = Callable[[Element], str]


def linear(element: Element, run_text: RunText) -> str:
    tag = local(element.tag)

    def each(name: str, parent: Element = element) -> list[str]:
        return [linear(inner, run_text) for inner in parent if local(inner.tag) == name]

    def part(name: str) -> str:
        return "".join(each(name))

    def setting(name: str, default: str = "") -> str:
        return attribute(child(element, f"{tag}Pr", name), default=default)

    match tag:
        case "r":
            return run_text(element)
        case "f":
            return linear_math.fraction(part("num"), part("den"), bar=setting("type") != "noBar")
        case "sSub" | "sSup" | "sSubSup":
            return linear_math.scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return f"{linear_math.scripted('', part('sub'), part('sup'))} {part('e')}"
        case "limLow":
            return linear_math.scripted(part("e"), lower=part("lim"))
        case "limUpp":
            return linear_math.scripted(part("e"), upper=part("lim"))
        case "rad":
            return linear_math.root(part("e"), part("deg"))
        case "nary":
            return f"{linear_math.scripted(setting('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(each("e")) + setting("endChr", ")")
        case "func":
            return f"{part('fName')}{linear_math.bracketed(part('e'))}"
        case "acc":
            return linear_math.grouped(part("e")) + setting("chr", "\u0302")
        case "bar":
            return linear_math.grouped(part("e")) + ("\u0305" if setting("pos") == "top" else "\u0332")
        case "m":
            return linear_math.matrix([each("e", row) for row in element if local(row.tag) == "mr"])
        case "eqArr":
            return "; ".join(each("e"))
        case "oMathPara":
            return "\n".join(each("oMath"))
        case "phant" if (show := child(element, "phantPr", "show")) is not None and not is_on(show):
            return ""
    return linear_math.joined([(linear(inner, run_text), local(inner.tag) not in ("r", "d")) for inner in element])
