"""The scripts that we tell apart, by the names that regex engines know."""

_NAMES = """Latin Cyrillic Greek Armenian Georgian Hebrew Arabic Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu
Kannada Malayalam Sinhala Thai Lao Tibetan Myanmar Khmer Ethiopic Hangul Han Hiragana Katakana"""
NAMED_SCRIPTS = _NAMES.split()
