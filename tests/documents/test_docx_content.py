import io
import zipfile

import docx
import pytest

from tokenloupe import InputError

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"
OTHERS = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in ("m", "mc", "r", "w16se", "pic"))


def word_file(body, styles="", parts=None, namespace=TRANSITIONAL):
    spaces, parts, saved = f'xmlns:w="{namespace}" {OTHERS}', parts or {}, io.BytesIO()
    links = "".join(f'<Relationship Id="{name}" Type="x/{name.split(".")[0]}" Target="{name}"/>' for name in parts)
    with zipfile.ZipFile(saved, "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {spaces}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/styles.xml", f"<w:styles {spaces}>{styles}</w:styles>")
        archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        for name, content in parts.items():
            root = f"w:{name.removesuffix('.xml')}"
            archive.writestr(f"word/{name}", f"<{root} {spaces}>{content}</{root}>" if ".xml" in name else content)
    return saved.getvalue()


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(text, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{run(text)}</w:p>"


def either(choice, fallback):
    inner = f"<mc:Choice>{choice}</mc:Choice><mc:Fallback>{fallback}</mc:Fallback>"
    return f"<w:r><mc:AlternateContent>{inner}</mc:AlternateContent></w:r>"


def field(instructions, result=None):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    shown = "" if result is None else mark("separate") + run(result)
    return mark("begin") + instructions + shown + mark("end")


def instruction(text):
    return f"<w:r><w:instrText>{text}</w:instrText></w:r>"


def math(tag, properties="", **parts):
    inner = "".join(
        f"<m:{name}>{part if '<' in part else f'<m:r><m:t>{part}</m:t></m:r>'}</m:{name}>"
        for name, given in parts.items()
        for part in ([given] if isinstance(given, str) else given)
    )
    return f"<m:{tag}><m:{tag}Pr>{properties}</m:{tag}Pr>{inner}</m:{tag}>"


BOX = f"<w:txbxContent>{paragraph('box')}</w:txbxContent>"
HALF = math("f", num="1", den="2")


@pytest.mark.parametrize("namespace", [TRANSITIONAL, STRICT], ids=["transitional", "strict"])
@pytest.mark.parametrize(
    ("runs", "text"),
    [
        (either('<w16se:symEx w16se:font="Segoe UI Emoji" w16se:char="1F60A"/>', "<w:t>😊</w:t>"), "😊"),
        (either("<w16se:unknown/>", "<w:t>plain</w:t>"), "plain"),
        (either(BOX, BOX) + run("anchor"), "box\n\nanchor"),
        ('<w:r><w:sym w:font="Symbol" w:char="F06D"/><w:sym w:font="Wingdings" w:char="00FC"/></w:r>', "μ✓"),
        (run("m\uf0b1", '<w:rFonts w:ascii="Symbol"/>') + run("m", '<w:rFonts w:cs="Symbol"/>'), "μ±m"),
        (f"<w:r><w:ruby><w:rt>{run('とう')}</w:rt><w:rubyBase>{run('東')}</w:rubyBase></w:ruby></w:r>", "東"),
        (field(instruction(r"EQ \* jc2 \o\ad(\s\up 9(とう),東)")), "東"),
        (field(instruction(r'SYMBOL 109 \f "Symbol"')), "μ"),
        (field(instruction("IF ") + field(instruction("PAGE"), "7") + instruction(" = 7"), "yes"), "yes"),
        (f'<w:r><w:fldChar w:fldCharType="begin"/></w:r></w:p><w:p>{run("after")}', "after"),
        (f"<w:sdt><w:sdtPr/><w:sdtContent>{run('chosen')}</w:sdtContent></w:sdt>", "chosen"),
        (f"<w:del>{run('a')}</w:del><w:ins>{run('b')}</w:ins><w:moveFrom>{run('c')}</w:moveFrom>", "b"),
        (f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('jo')}</w:p><w:p>{run('ined')}", "joined"),
        ("<w:r><w:t>a</w:t><w:noBreakHyphen/><w:softHyphen/></w:r>", "a\u2011\xad"),
        (run("10") + "".join(run(digit, '<w:vertAlign w:val="superscript"/>') for digit in "23"), "10^23"),
        (f"{run('2')}<m:oMath>{HALF}</m:oMath>", "2 1/2"),
    ],
    ids=lambda value: value[-12:],
)
def test_runs(read, runs, text, namespace):
    assert read("a.docx", word_file(f"<w:p>{runs}</w:p>", namespace=namespace)).texts == [text]


@pytest.mark.parametrize(
    ("equation", "text"),
    [
        (math("f", num="a+b", den=HALF), "(a+b)/(1/2)"),
        (math("sSup", e="10", sup="3") + "<m:r><m:t>x</m:t></m:r>", "10^3 x"),
        (math("sSubSup", e="x", sub="ij", sup="n+1"), "x_(ij)^(n+1)"),
        (math("rad", deg="", e="2x"), "√(2x)"),
        (math("rad", deg="3", e="8"), "8^(1/3)"),
        (math("nary", '<m:chr m:val="∑"/>', sub="i=1", sup="n", e="i"), "∑_(i=1)^n i"),
        (math("nary", sub="", sup="", e="x"), "∫ x"),
        (math("sSup", e=math("d", e="a+b"), sup="2"), "(a+b)^2"),
        (math("d", '<m:begChr m:val="{"/><m:endChr m:val=""/>', e=["a", "b"]), "{a|b"),
        (math("func", fName="sin", e="x"), "sin(x)"),
        (f"<m:m>{math('mr', e=['1', '0'])}{math('mr', e=['0', '1'])}</m:m>", "[1, 0; 0, 1]"),
    ],
    ids=lambda value: value[-12:],
)
def test_equations(read, equation, text):
    assert read("a.docx", word_file(f"<w:p><m:oMath>{equation}</m:oMath></w:p>")).texts == [text]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("part.html", "<p>Café"),
        ("part.rtf", r"{\rtf1 Caf\'e9}"),
        ("part.txt", "Café\n"),
        ("part.docx", word_file(paragraph("Café"))),
        (
            "part.mht",
            "Content-Type: text/html; charset=latin1\nContent-Transfer-Encoding: quoted-printable\n\n<p>Caf=E9",
        ),
    ],
    ids=lambda value: value if str(value).startswith("part") else "",
)
def test_embedded_parts(read, name, content):
    body = f'{paragraph("a")}<w:altChunk r:id="{name}"/>{paragraph("b")}'
    assert read("a.docx", word_file(body, parts={name: content})).texts == ["a\n\nCafé\n\nb"]


def test_what_is_left_out_is_named(read):
    parts = {f"{kind}.xml": paragraph(kind) for kind in ("comments", "header", "footnotes", "endnotes")}
    body = f'<w:p>{run("a")}<w:del>{run("b")}</w:del><pic:pic/></w:p><w:altChunk r:id="gone"/>'
    result = read("a.docx", word_file(body, parts=parts))
    assert result.texts == ["a\n\nfootnotes\n\nendnotes"]
    for what in ("comments", "page headers", "tracked deletions", "pictures", "embedded parts"):
        assert what in result.notes
    assert read("a.docx", word_file(paragraph("a"), parts={"header.xml": "<w:p/>"})).notes == ""


def test_headings_by_style_base_or_outline_level(read):
    style = '<w:style w:styleId="{}"><w:name w:val="{}"/><w:basedOn w:val="{}"/><w:pPr>{}</w:pPr></w:style>'.format
    styles = (
        style("Kop2", "heading 2", "", "")
        + style("Part", "Part", "Kop2", "")
        + style("Contents", "TOC Heading", "Kop2", '<w:outlineLvl w:val="9"/>')
        + style("Loop", "Loop", "Loop", "")
    )
    body = "".join(paragraph(name, f'<w:pStyle w:val="{name}"/>') for name in ("Part", "Contents", "Loop"))
    (document,) = read("a.docx", word_file(body + paragraph("Own", '<w:outlineLvl w:val="0"/>'), styles)).documents
    assert document.headings == ((0, 2, "Part"), (22, 1, "Own"))


def test_blocks_of_a_file_from_python_docx(read):
    word = docx.Document()
    for text, style in [("a", "List Bullet"), ("b", "List Bullet"), ("x = 1", "macro"), ("y = 2", "macro")]:
        word.add_paragraph(text, style)
    table = word.add_table(2, 2)
    for place, text in enumerate(["Port", "Time", "Hull", "6"]):
        table.cell(*divmod(place, 2)).text = text
    word.save("a.docx")
    (document,) = read("a.docx").documents
    assert [(kind, document.text[start:end].split("\n\n")) for start, end, kind in document.blocks] == [
        ("list", ["a", "b"]),
        ("item", ["a"]),
        ("item", ["b"]),
        ("code", ["x = 1", "y = 2"]),
        ("table", ["Port", "Time", "Hull", "6"]),
        ("header row", ["Port", "Time"]),
        ("row", ["Hull", "6"]),
    ]


def test_nested_lists(read):
    item = '<w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr>'.format
    (document,) = read("a.docx", word_file("".join(paragraph(level, item(level)) for level in "010"))).documents
    assert document.blocks == ((0, 7, "list"), (0, 4, "item"), (3, 4, "list"), (3, 4, "item"), (6, 7, "item"))


def test_endless_nesting_is_an_input_error(read):
    with pytest.raises(InputError, match="damaged"):
        read("a.docx", word_file(f"<w:p>{'<w:r>' * 5000}{'</w:r>' * 5000}</w:p>"))
