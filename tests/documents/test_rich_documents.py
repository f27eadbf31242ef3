"""EPUB, RTF, right-to-left PDFs, and what holds for all the readers of laid-out documents."""

import io
import random
import zipfile
from pathlib import Path

import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

from tokenloupe import InputError

RTF_HEAD = (
    r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset204 Arial;}"
    r"{\f3\fcharset128 Mincho;}}{\stylesheet{\s1 heading 1;}{\s2\outlinelevel1 Part;}}{\info{\title Hidden}}"
)


def zipped(members):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def book(first="<h1>One</h1><p>a</p>", second="<h2>Two</h2><p>b</p>", encrypted=None):
    page = "<html><head><title/></head><body>{}</body></html>".format
    item = '<item id="{}" href="{}" media-type="application/xhtml+xml" properties="{}"/>'.format
    members = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfile full-path="b/book.opf"/></container>',
        "b/book.opf": f"<package><manifest>{item('a', 'a.xhtml', '')}{item('z', 'z%20é.xhtml', '')}"
        f'{item("n", "n.xhtml", "nav")}</manifest><spine><itemref idref="z"/><itemref idref="a"/></spine></package>',
        "b/a.xhtml": page(second),
        "b/z é.xhtml": page(first),
        "b/n.xhtml": page(
            '<nav><ol><li><a href="z%20é.xhtml">I</a><ol><li><a href="a.xhtml#x">II</a></li></ol></li></ol></nav>'
        ),
    }
    if encrypted:
        members["META-INF/encryption.xml"] = f'<encryption><CipherReference URI="{encrypted}"/></encryption>'
    return zipped(members)


def test_a_part_said_to_be_larger_than_its_book_is_refused(read):
    whole = book()
    place = whole.rindex(b"PK\1\2") + 20  # the last part's packed size, in the zip's directory
    with pytest.raises(InputError, match="larger than the whole file"):
        read("a.epub", whole[:place] + (2**31).to_bytes(4, "little") + whole[place + 4 :])


@pytest.mark.parametrize("name", ["a.epub", "download"])
def test_a_book_is_read_in_the_order_of_its_spine(read, name):
    (document,) = read(name, book(encrypted="b/font.otf")).documents
    assert document.text == "One\n\na\n\nTwo\n\nb"
    assert document.headings == ((0, 1, "One"), (8, 2, "Two"))


def test_a_book_without_headings_takes_them_from_its_contents(read):
    assert read("a.epub", book("a", "b")).documents[0].headings == ((0, 1, "I"), (3, 2, "II"))


def test_drm_is_an_error(read):
    with pytest.raises(InputError, match="DRM"):
        read("a.epub", book(encrypted="b/a.xhtml"))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"caf\'e9 \{x\}\tab\ldblquote y\rdblquote\line z\par\par w", "café {x}\t“y”\nz\n\nw"),
        (r"5 {\f1 m}g {\f2\'e4\'e0} {\f3\'95\\}", "5 μg да 表"),
        (r"\u-10179?\u-8694? {\uc2\u26481\'93\'8c}{\uc0\u233 e}", "😊 東ée"),
        (r"{\field{\*\fldinst HYPERLINK x}{\fldrslt link}}{\*\unknown no}{\pict\bin2 }}}!", "link!"),
        (r"a{\footnote note}b{\deleted c}{\header d}\par 10{\super 3}", "ab\n\n10^3\n\nnote"),
        (r"{\shp{\*\shpinst{\sp{\sn x}}{\shptxt box\par}}{\shprslt box}}", "box"),
    ],
)
def test_rtf_text(read, body, text):
    assert read("a.rtf", RTF_HEAD + body + "}", format="rtf").texts == [text]


def test_rtf_headings_and_tables(read):
    rtf = RTF_HEAD + r"\s1 A\par\pard\s2 B\par\pard\trowd\trhdr\intbl c\cell d\cell\row\trowd e\cell\row\pard f}"
    assert "--input-format rtf" in read("a.rtf", rtf).notes
    (document,) = read("a.rtf", format="rtf").documents
    assert document.headings == ((0, 1, "A"), (3, 2, "B"))
    assert document.blocks == ((6, 13, "table"), (6, 10, "header row"), (12, 13, "row"))
    with pytest.raises(InputError, match="cut short"):
        read("a.rtf", rtf[:-1], format="rtf")


def drawn_pdf(line, turn=0):
    """One line, glyph by glyph from the left. The font draws Latin letters, and says that they are those of `line`."""
    glyphs = list(dict.fromkeys(line))
    codes = {glyph: 32 if glyph == " " else 65 + place for place, glyph in enumerate(glyphs)}
    pairs = " ".join(f"<{code:02x}> <{glyph.encode('utf-16-be').hex()}>" for glyph, code in codes.items())
    cmap = f"1 begincodespacerange <00> <ff> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar"
    matrix = "0 1 -1 0" if turn else "1 0 0 1"
    content = f"BT /F 12 Tf {matrix} 50 50 Tm <{bytes(codes[glyph] for glyph in line).hex()}> Tj ET"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 600]/Contents 5 0 R/Resources<</Font<</F 4 0 R>>>>>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 6 0 R>>",
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in (content, cmap)),
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF"


@pytest.mark.parametrize("turn", [0, 90])
@pytest.mark.parametrize(
    ("drawn", "text"),
    [
        (["!", *"םלוע םולש"], "שלום עולם!"),
        ([*"םויב (ךרעב) 3.5% דע New York ריעה"], "העיר New York עד 3.5% (בערך) ביום"),
        ([*"It says ", *"םלוע םולש", *" here and there."], "It says שלום עולם here and there."),
        ([*"\ufee1\ufefc\ufeb3"], "سلام"),
        (["م", "لا", "س"], "سلام"),
        ([*"ماع ١٢٣ ذنم"], "منذ ١٢٣ عام"),
    ],
)
def test_right_to_left_lines(read, drawn, text, turn):
    assert read("a.pdf", drawn_pdf(drawn, turn)).texts == [text]


def test_pages_without_text_are_named(read):
    canvas = Canvas("a.pdf")
    for text in ("a", "", "b", ""):
        canvas.drawString(72, 700, text)
        canvas.showPage()
    canvas.save()
    assert "2 pages had no text (p. 2, 4)" in read("a.pdf").notes


def assert_well_laid_out(document):
    open_ends = [len(document.text)]
    assert [block.start for block in document.blocks] == sorted(block.start for block in document.blocks)
    for start, end, _ in document.blocks:
        while open_ends[-1] <= start:
            open_ends.pop()
        assert start < end <= open_ends[-1]
        open_ends.append(end)
    assert all(0 <= start < len(document.text) for start, _, _ in document.headings)
    document.text.encode()


def test_tag_soup_keeps_every_word_and_its_blocks_nest(read):
    rng = random.Random(0)
    tags = ["p", "b", "br", "div", "ul", "ol", "li", "pre", "table", "tr", "td", "th", "caption", "h1", "h2", "sup"]
    for _ in range(300):
        words = [f"[{number}]" for number in range(12)]
        soup = (f"<{rng.choice(['', '', '/'])}{rng.choice(tags)}>{rng.choice(['', ' ', chr(10)])}" for _ in range(60))
        parts = [*words, *soup]
        rng.shuffle(parts)
        (document,) = read("a.html", "".join(parts), format="html").documents
        assert [document.text.count(word) for word in words] == [1] * len(words)
        assert_well_laid_out(document)


def damaged(data, rng):
    start, other = rng.randrange(len(data)), rng.randrange(len(data))
    middle = rng.choice([b"", rng.randbytes(3), data[other : other + 20]])
    return data[:start] + middle + data[start + rng.choice([0, 1, 3, 20, len(data)]) :]


def small_docx():
    word, saved = docx.Document(), io.BytesIO()
    word.add_heading("Tides")
    word.add_paragraph("a", "List Bullet")
    word.add_table(2, 2).cell(0, 0).text = "b"
    word.save(saved)
    with zipfile.ZipFile(saved) as archive:
        return zipped({name: archive.read(name) for name in ("_rels/.rels", "word/document.xml")})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["html", "rtf", "pdf", "docx", "epub"])
def test_damage_gives_a_document_or_an_input_error(read, kind):
    rng, outcomes = random.Random(1), set()
    whole = {
        "html": "<meta charset=utf-8><h1>é</h1><table><tr><td>a<math><mfrac><mn>1</mn><mn>2</mn></mfrac>".encode(),
        "rtf": (RTF_HEAD + r"\s1 A\u233?\par\pard\intbl c{\footnote d}\cell\row\pard{\f3\'95\\}}").encode(),
        "pdf": drawn_pdf("םלוע 12 (םולש)").encode(),
        "docx": small_docx(),
        "epub": book(),
    }[kind]
    for _ in range(200):
        data = damaged(whole, rng)
        if whole.startswith(b"PK") and rng.random() < 0.6:  # inside a member, where no checksum catches it
            with zipfile.ZipFile(io.BytesIO(whole)) as archive:
                members = {name: archive.read(name) for name in archive.namelist()}
            name = rng.choice(list(members))
            data = zipped(members | {name: damaged(members[name], rng)})
        Path("a").write_bytes(data)
        try:
            documents = read("a", format=kind).documents
        except InputError:
            outcomes.add("refused")
            continue
        outcomes.add("read")
        for document in documents:
            assert_well_laid_out(document)
    assert outcomes == {"read", "refused"}
