import docx
import pytest
from reportlab.pdfgen.canvas import Canvas

from tokenloupe import InputError


def save_pdf(pages, **options):
    canvas = Canvas("a.pdf", **options)
    for lines in pages:
        for place, line in enumerate(lines):
            canvas.drawString(72, 700 - 20 * place, line)
        if lines:
            canvas.bookmarkPage(lines[-1])
            canvas.addOutlineEntry(lines[-1], lines[-1])
        canvas.showPage()
    canvas.save()


def test_pdf_pages_and_bookmarks(read):
    save_pdf([["Café one", "Start"], [], ["Page three", "End"]])
    result = read("a.pdf")
    (document,) = result.documents
    assert document.text == "Café one\nStart\n\n\n\nPage three\nEnd"
    assert document.page_starts == (0, 16, 18)
    assert document.headings == ((9, 1, "Start"), (29, 1, "End"))
    assert "1 page had no text" in result.notes


@pytest.mark.parametrize(("pages", "options", "cause"), [([[]], {}, "OCR"), ([["a"]], {"encrypt": "x"}, "password")])
def test_unreadable_pdfs_say_why(read, pages, options, cause):
    save_pdf(pages, **options)
    with pytest.raises(InputError, match=cause):
        read("a.pdf")


def test_docx_text_tables_and_headings(read, tmp_path):
    word = docx.Document()
    word.add_heading("Café", 1)
    word.add_paragraph("a\tb\nc").paragraph_format.tab_stops.add_tab_stop(100_000)
    word.add_table(1, 1).cell(0, 0).text = "cell"
    word.add_heading("Part", 2)
    word.save("a.docx")
    (document,) = read("a.docx").documents
    assert document.text == "Café\n\na\tb\nc\n\ncell\n\nPart"
    assert document.headings == ((0, 1, "Café"), (19, 2, "Part"))
    with pytest.raises(InputError, match="damaged"):
        read("a.docx", (tmp_path / "a.docx").read_bytes()[:-30])
