"""Fonts such as Symbol and Wingdings, which draw μ for `m`. The table of their characters is mammoth's."""

SYMBOL_FONTS = ("Symbol", "Webdings", "Wingdings", "Wingdings 2", "Wingdings 3")


def symbol_font(name: str) -> str | None:
    """Its usual name, if it is one of them."""
    name = name.title().removesuffix(" Mt").removesuffix("mt")
    return name if name in SYMBOL_FONTS else None


def as_drawn(text: str, font: str) -> str:
    """Word stores such a character as its byte, or as U+F000 plus its byte. Any other character is itself."""
    from mammoth.docx.dingbats import dingbats

    codes = (ord(character) - 0xF000 if "\uf020" <= character <= "\uf0ff" else ord(character) for character in text)
    return "".join(chr(dingbats.get((font, code), code)) for code in codes)
