from pathlib import Path

import pytest

from tokenloupe import InputError

PAGE = (
    "<!doctype html><html><head><title>Tides</title><style>p{color:red}</style><script>var a=1</script></head>"
    "<body><h1>Tides</h1><p>High water is at 6 &amp; 18.</p></body></html>"
)


def blocks_of(document):
    return [(kind, document.text[start:end]) for start, end, kind in document.blocks]


def test_markup_is_kept_unless_the_text_is_asked_for(read):
    plain = read("page.html", PAGE)
    assert plain.texts == [PAGE]
    assert "--input-format html" in plain.notes
    assert read("page.html", format="text").notes == ""
    (document,) = read("page.html", format="html").documents
    assert document.text == "Tides\n\nHigh water is at 6 & 18."
    assert document.headings == ((0, 1, "Tides"),)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("a <b> b</b>\n <i>c</i>d<!-- e --><template><p>f</template>", "a b cd"),
        ("a<br>b<br><br> c<div>d</div><div></div><div>e</div>", "a\nb\n\nc\nd\ne"),
        ("&lt;&#x1F60A;&#128;&nbsp;&notit; &unknown;", "<😊€\xa0¬it; &unknown;"),
        ("<p>a<p>b<b>c<p>d</i></div></html>e", "a\n\nbc\n\nde"),
        ("a<pre>\n  if x:\n\n\n\t<b>y</b>\n<i>z</i><br>w\n</pre>b", "a\n\n  if x:\n\n\n\ty\nz\nw\n\nb"),
        ("<ruby>東京<rp>(</rp><rt>とうきょう</rt><rp>)</rp></ruby>へ", "東京へ"),
        ("10<sup>3</sup> and 10<sup>-2</sup>, 1<sup>st</sup> H<sub>2</sub>O", "10^3 and 10^-2, 1st H2O"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow></mfrac></math>", "2 1/(a+b)"),
        ("<h2>Use<a href='#use'>¶</a></h2>", "Use"),
        ("<?xml version='1.0'?><html><head><title/><script/></head><body>a<![CDATA[<b>]]></body></html>", "a<b>"),
        ("<table><tr><td><td><p>a</p><td><td>b<td><tr><td><tr><td>c</table>d", "\ta\t\tb\nc\n\nd"),
        ("5 <span style='color:red;font-family:\n\"Symbol\"'><b>m</b></span>g <font face=symbol>±</font>m", "5 μg ±m"),
        ("<font face=Symbol>a <font face='Arial, Symbol'>a</font> <span>b</span></font>", "α a β"),
        ("<span style='mso-bidi-font-family:Symbol'>m</span>", "m"),
        ("<ul><li>a<li></ul><p>b", "a\n\nb"),
        ("<span>" * 3000 + "deep", "deep"),
    ],
    ids=lambda value: value[:20],
)
def test_text(read, markup, text):
    assert read("a.html", markup, format="html").texts == [text]


def test_blocks(read):
    markup = (
        "<p>Intro<ul><li><p>a</p><ul><li>b<li>c</ul><li>d</ul><pre> x\n y\n</pre>"
        "<table><tr><th>Port<th>Time<tr><td>Hull<td>6<tr><th>Cork<td>7</table>"
    )
    (document,) = read("a.html", markup, format="html").documents
    assert blocks_of(document) == [
        ("list", "a\n\nb\nc\nd"),
        ("item", "a\n\nb\nc"),
        ("list", "b\nc"),
        ("item", "b"),
        ("item", "c"),
        ("item", "d"),
        ("code", " x\n y"),
        ("table", "Port\tTime\nHull\t6\nCork\t7"),
        ("header row", "Port\tTime"),
        ("row", "Hull\t6"),
        ("row", "Cork\t7"),
    ]


@pytest.mark.parametrize(
    ("head", "text", "codec"),
    [
        ("<meta charset=koi8-r>", "да", "koi8-r"),
        ('<META http-equiv="Content-Type" content="text/html; charset=ISO-8859-1">', "“é”", "cp1252"),
        ("<!-- <meta charset=koi8-r> --><meta charset='Shift_JIS'>", "①髙", "cp932"),
        ("<?xml version='1.0' encoding='iso-8859-7'?>", "μ", "iso-8859-7"),
        ("<meta charset=gb2312>", "镕", "gbk"),
        ("<meta charset=koi8-r>", "да", "utf-16"),
        ("<meta charset=utf-16>", "да", "utf-8"),
        ("<meta charset=latin1>", "café", "utf-8"),
    ],
)
def test_declared_charsets(read, head, text, codec):
    assert read("a.html", f"{head}<p>{text}".encode(codec), format="html").texts == [text]


def test_a_folders_other_files_stay_as_they_are(read):
    files = {
        "a.html": "<p>a &amp; b",
        "b.md": "<p>x</p>\n\n# B\n",
        "c.py": "if a<b:\n  c\n",
        "d.jsonl": '{"text": "<i>"}',
    }
    Path("site").mkdir()
    for name, content in files.items():
        Path("site", name).write_text(content)
    Path("site/e.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    result = read("site", format="html")
    assert result.texts == ["a & b", files["b.md"], files["c.py"], "<i>"]
    assert "not HTML, so read as without --input-format html" in result.notes
    assert read("site/c.py", format="html").texts == [files["c.py"]]
    assert read("fragment.txt", "a <b>b</b>", format="html").texts == ["a b"]


def test_what_is_left_out_is_named(read):
    notes = read("a.html", "<ol><li>a<img src=a.png><iframe src=b.html></iframe>", format="html").notes
    assert all(f"{what} are left out" in notes for what in ("pictures", "frames", "automatic list numbers"))


def test_endless_nesting_is_refused(read):
    with pytest.raises(InputError, match="10,000 elements open"):
        read("a.html", "<div>" * 20_000, format="html")
