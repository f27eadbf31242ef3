"""What RTF's control words mean."""

CHARACTERS = {
    **{"\\": "\\", "{": "{", "}": "}", "~": "\xa0", "-": "\xad", "_": "\u2011", "line": "\n", "tab": "\t"},
    **{"emdash": "—", "endash": "–", "bullet": "•", "emspace": "\u2003", "enspace": "\u2002", "qmspace": "\u2005"},
    **{"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "page": "\n", "column": "\n"},
    **{"zwj": "\u200d", "zwnj": "\u200c", "ltrmark": "\u200e", "rtlmark": "\u200f"},
}
PARAGRAPH_ENDS = ("par", "\n", "\r", "sect", "cell", "nestcell")
SCRIPT_SIGNS = {"super": "^", "sub": "_", "nosupersub": ""}

# Groups that hold no text of the document. So does any group that opens with `\*`, unless it is in `READ`.
UNSEEN = {
    "colortbl",
    "info",
    "generator",
    "author",
    "operator",
    "listtable",
    "revtbl",
    "filetbl",
    "fldinst",
    "xe",
    "tc",
    "sp",
    "shprslt",
    "nonesttables",
}
READ = {"shpinst", "shptxt", "do", "dptxbxtext", "footnote", "ud"}
LEFT_OUT = {
    **dict.fromkeys(["pict", "shppict", "NeXTGraphic"], "pictures"),
    **{f"{part}{side}": "page headers and footers" for part in ("header", "footer") for side in ("", "l", "r", "f")},
    "annotation": "comments",
    "objdata": "embedded objects, such as old equations,",
    "mmath": "equations",
}

DOCUMENT_CODECS = {"mac": "mac-roman", "pc": "cp437", "pca": "cp850"}
FONT_CODECS = {  # by `\fcharset`
    **{0: "cp1252", 77: "mac-roman", 128: "cp932", 129: "cp949", 130: "johab", 134: "gbk", 136: "cp950"},
    **{161: "cp1253", 162: "cp1254", 163: "cp1258", 177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251"},
    **{222: "cp874", 238: "cp1250", 254: "cp437", 255: "cp850"},
}
