"""MathML in a linear form."""

from selectolax.lexbor import LexborNode

from tokenloupe.documents.formats import linear_math

_TOKENS = ("mi", "mn", "mo", "ms", "mtext")
_UNSEEN = ("annotation", "annotation-xml", "mphantom")


def linear(node: LexborNode) -> str:
    if node.tag in _UNSEEN:
        return ""
    children = [child for child in node.iter() if child.is_element_node]
    if node.tag in _TOKENS or not children:
        return " ".join(node.text().split())
    if node.tag == "mtable":
        return linear_math.matrix([[linear(cell) for cell in row.iter()] for row in children])
    parts = [linear(child) for child in children]
    match node.tag, parts:
        case "mfrac", [above, below]:
            return linear_math.fraction(above, below, bar=node.attrs.get("linethickness") not in ("0", "0pt", "0px"))
        case "msup" | "mover", [base, upper]:
            return linear_math.scripted(base, upper=upper)
        case "msub" | "munder", [base, lower]:
            return linear_math.scripted(base, lower)
        case "msubsup" | "munderover", [base, lower, upper]:
            return linear_math.scripted(base, lower, upper)
        case "mroot", [radicand, degree]:
            return linear_math.root(radicand, degree)
        case "mfenced", _:
            return f"{node.attrs.get('open', '(') or ''}{','.join(parts)}{node.attrs.get('close', ')') or ''}"
    text = linear_math.joined([(part, child.tag not in _TOKENS) for part, child in zip(parts, children, strict=True)])
    return linear_math.root(text) if node.tag == "msqrt" else text
