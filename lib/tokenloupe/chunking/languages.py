"""What the cutting of source code needs to know of a language, and how to tell which one a text is in."""

import re
from dataclasses import dataclass
from functools import cached_property

from tokenloupe.documents.streams import PACKED_SUFFIXES

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TRIPLE_QUOTED = r'''"""(?s:[^"\\]|\\.|"(?!""))*+"""|\'\'\'(?s:[^'\\]|\\.|'(?!\'\'))*+\'\'\''''
_BLOCK_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
_HERE_DOCUMENT = r"""<<[-~<]? ?['"\\]?(?P<mark>[A-Z_]{2,})\b.*+\n(?:.*+\n){0,2000}?[ \t]*(?P=mark)\b"""
# One that is never closed ends with the text, or each later one would search to the end again.
_CPP_RAW_STRING = r""""(?<=R")(?P<mark_of_raw>\w{0,16})\((?s:.*?)(?:\)(?P=mark_of_raw)"|\Z)"""
_RUST_RAW_STRING = r"""(?:(?<=\br)|(?<=\b[bc]r))(?P<mark>#{0,16})"(?s:.*?)(?:"(?P=mark)|\Z)"""
_REGEX_LITERAL = r"/(?:(?<=[=(,:!&|]/)|(?<=[=(,:&|n] /))(?![/*])(?:[^/\\\n]|\\.){1,200}+/"
_HASH_COMMENT = r"#(?<![$\{]#).*"
_SLASH_COMMENT = r"//.*"
_C_CLOSERS = r"else\b|catch\b|finally\b|where\b|[.:?]"


@dataclass(frozen=True)
class Language:
    """Patterns for the few things that indentation alone gets wrong."""

    spanning: str  # strings and comments that may hold line ends
    opaque: str  # strings and comments within a line, in which nothing else starts
    aside: str  # starts a line whose indentation says nothing: a comment, a directive or a label
    closer: str  # starts a line that carries on the statement above at the same indentation, as a bracket does
    decorator: str = r"@"
    has_semicolons: bool = False  # so a line that lacks one runs on, as a return type does

    @cached_property
    def literals(self) -> re.Pattern[str]:
        """Reads up to the next `spanning` literal, and that. One match for many short strings is much faster."""
        # `spanning` stands twice in the pattern, so the groups whose names hold "mark" are renamed in one copy.
        passed = rf"""[^"'`/#<\\]++|(?!{self.spanning.replace("mark", "ahead")})(?:{self.opaque}|\\[^\r\n]|[^\\])"""
        return re.compile(rf"(?:{passed})*+(?P<spanning>{self.spanning}|\\\r?\n?|\Z)")

    @cached_property
    def lines(self) -> re.Pattern[str]:
        """A line that is not blank. The name of its last group says what it is."""
        kinds = rf"(?P<aside>{self.aside})|(?P<closer>[)\]{{}}]|{self.closer})|(?P<decorator>{self.decorator})"
        return re.compile(rf"^(?P<indent>[ \t]*+)(?=\S)(?:{kinds})?.*\n?", re.MULTILINE)


PYTHON = Language(_TRIPLE_QUOTED, rf"#.*|{_QUOTED}", "#", r"(?:else|elif|except|finally)\b")
C_FAMILY = Language(
    rf'{_BLOCK_COMMENT}|"""(?s:.*?)"""|{_CPP_RAW_STRING}|"(?<=@")(?:[^"]|"")*+"|(?=<<<){_HERE_DOCUMENT}',
    rf"{_SLASH_COMMENT}|{_QUOTED}",
    r"//|/\*.*\*/\s*$|#|(?!default)\w+(?: slots)?:\s*$",
    _C_CLOSERS,
    has_semicolons=True,
)
RUST = Language(
    rf'{_BLOCK_COMMENT}|{_RUST_RAW_STRING}|"(?s:[^"\\]|\\.)*+"',
    rf"{_SLASH_COMMENT}|'\\?.'",
    r"//|/\*.*\*/\s*$",
    _C_CLOSERS,
    has_semicolons=True,
)
GO = Language(rf"{_BLOCK_COMMENT}|`[^`]*+`", rf"{_SLASH_COMMENT}|{_QUOTED}", r"//|/\*.*\*/\s*$|\w+:\s*$", _C_CLOSERS)
JAVASCRIPT = Language(
    rf'{_BLOCK_COMMENT}|`(?s:[^`\\]|\\.)*+`|"""(?s:.*?)"""',
    rf"{_SLASH_COMMENT}|{_QUOTED}|{_REGEX_LITERAL}",
    r"//|/\*.*\*/\s*$",
    rf"{_C_CLOSERS}|>|</",
)
RUBY = Language(
    _HERE_DOCUMENT, rf"{_HASH_COMMENT}|{_QUOTED}", "#", r"(?:end|else|elsif|when|rescue|ensure)\b", decorator=r"sig\b"
)
SHELL = Language(_HERE_DOCUMENT, rf"{_HASH_COMMENT}|{_QUOTED}", "#", r"(?:fi|done|esac|else|elif|then|do)\b")
OTHER = Language("(?!)", "(?!)", r"#|//|--", r"(?:end|else|elseif)\b|</")

# File suffixes, and the names that a fenced block goes by.
_NAMES = {
    PYTHON: "py pyi pyw pyx python python3",
    C_FAMILY: "c h cc cpp cxx hpp hh hxx cu c++ java cs csharp c# php dart css scss proto",
    RUST: "rs rust",
    GO: "go golang",
    JAVASCRIPT: "js jsx mjs cjs ts tsx mts cts javascript typescript kt kts kotlin swift scala groovy",
    RUBY: "rb rake ruby",
    SHELL: "sh bash zsh ksh shell pl pm perl ps1",
    OTHER: "lua r ex exs tf yaml yml toml ini cfg conf mk cmake makefile dockerfile",
}
_BY_NAME = {name: language for language, names in _NAMES.items() for name in names.split()}
_FILE_KIND = re.compile(
    rf"(?:\.(\w+)|(makefile|dockerfile))(?:{'|'.join(map(re.escape, PACKED_SUFFIXES))})?$", re.IGNORECASE
)

_SAMPLE = 20_000  # characters: enough to get past a licence
_SIGNS = [
    (PYTHON, re.compile(r"\n(?:#!.*python|(?:async )?def \w+\(.*(?:[:(,])\r?\n[ \t]|class \w+(?:\(.*\))?:\r?\n\s)")),
    (SHELL, re.compile(r"\n#!/.*sh\b")),
    (RUBY, re.compile(r"\n(?:def \w|class [A-Z]|module [A-Z]).*\n(?:[ \t].*\n|\r?\n){1,400}+end\b")),
]
_SIGNS_AMONG_BRACES = [
    (GO, re.compile(r"\nfunc ")),
    (RUST, re.compile(r"\n(?:pub )?(?:fn|impl|mod)\b")),
    (JAVASCRIPT, re.compile(r"\n(?:export|function|async function|const \w+ =|let|var|import .* from) ")),
]


def file_kind(source: str) -> str:
    """`py` for `src/a.py.gz`."""
    match = _FILE_KIND.search(source[-40:])
    return (match[1] or match[2]).lower() if match else ""


def named(name: str) -> Language | None:
    return _BY_NAME.get(name.lower())


def recognised(text: str) -> Language | None:
    """The language of a text that is plainly source code, and no prose about code."""
    sample = f"\n{text[:_SAMPLE]}"
    if "\n```" in sample or "\n~~~" in sample:
        return None
    if language := next((language for language, sign in _SIGNS if sign.search(sample)), None):
        return language
    if "\n}" in sample and len(re.findall(r"[;{}]\r?\n", sample)) > sample.count("\n") / 5:
        return next((language for language, sign in _SIGNS_AMONG_BRACES if sign.search(sample)), C_FAMILY)
    return None
