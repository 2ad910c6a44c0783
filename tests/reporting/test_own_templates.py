"""A user's own notebook."""

import copy
from functools import partial

import nbformat
import pytest
import typst
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from reports import pdf_pages, review

import pseudoipd as ipd
from pseudoipd.reporting import TEMPLATES, copy_template
from pseudoipd.reporting.pages import export
from pseudoipd.reporting.running import execute, kernel

MARKDOWN = r"""
## My *own* section

The variance $\tau^2$ of H<sub>2</sub>O is 5 < 6, #1 @me.

$$y = \sum_i \frac{a_i}{b}$$

| Left | Right |
|:--|--:|
| alpha | 1234 |

1. first
   - nested
"""
CELLS = [
    "analysis.primary.studies",
    "import altair as alt\nalt.Chart(analysis.primary.studies).mark_point().encode(x=alt.X('se', title='Altair axis'))",
    "import matplotlib.pyplot as plt\nfigure, axes = plt.subplots()\naxes.set_title('Pyplot title')\n"
    "show.figure(figure, caption='Mine')",
    "print('estimate', repr(analysis.primary.estimate))",
]


def write(path, *cells):
    nbformat.write(new_notebook(cells=list(cells)), path)
    return path


def exported(notebook, suffix, folder, title=None):
    return export(copy.deepcopy(notebook), suffix, folder / "own.ipynb", title, "a4", folder)


@pytest.fixture(scope="module")
def analysis():
    return ipd.analyse(review(r=None).edit("A", "control", n=44), r=0.7)


@pytest.fixture(scope="module")
def executed(analysis, tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    template = nbformat.read(copy_template("summary", folder / "own.ipynb"), 4)
    write(folder / "own.ipynb", *template.cells, new_markdown_cell(MARKDOWN), *map(new_code_cell, CELLS))
    notebook = nbformat.read(ipd.report(analysis, folder / "done.ipynb", template=folder / "own.ipynb"), 4)
    nbformat.validate(notebook)
    return notebook


def test_own_content_reaches_the_pdf(executed, analysis, tmp_path):
    text = " ".join(pdf_pages(exported(executed, ".pdf", tmp_path)))
    wanted = [
        "My own section",
        "5 < 6, #1 @me.",
        "alpha 1234",
        "nested",
        "ci_low",
        "Altair axis",
        "Figure 2. Mine",
    ]
    assert [words for words in wanted if words not in text] == []
    assert text.count("Pyplot title") == 1
    assert f"estimate {analysis.primary.estimate!r}" in text
    assert "import" not in text
    assert "A report template" not in text


def test_own_content_reaches_the_page(executed, tmp_path, page):
    path = tmp_path / "own.html"
    path.write_bytes(exported(executed, ".html", tmp_path))
    page.goto(path.as_uri())
    assert page.locator("img").evaluate_all("all => all.map(img => img.naturalWidth > 0)") == [True] * 3
    assert page.locator("sub").inner_text() == "2"
    assert page.locator("svg text", has_text="Altair axis").count() == 1
    assert page.locator("table.dataframe tbody tr").count() == 6
    assert page.outside_requests == []


def test_an_executed_report_runs_again_alone_and_can_make_reports_from_its_kernel(
    executed, analysis, tmp_path
):
    write(tmp_path / "small.ipynb", new_code_cell("print(analysis.primary.k, 'trials')"))
    nested = """
import pseudoipd as ipd
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor() as pool:
    in_thread = pool.submit(ipd.report, analysis, "thread.html", template="small.ipynb")
    ipd.report(analysis, "kernel.html", template="small.ipynb")
    in_thread.result()
"""
    again = new_notebook(
        cells=[*copy.deepcopy([executed.cells[0], executed.cells[-1]]), new_code_cell(nested)]
    )
    with kernel(tmp_path, tmp_path) as manager:
        execute(again, manager, "again", lambda index: None)
    assert again.cells[1].outputs[0].text.strip() == f"estimate {analysis.primary.estimate!r}"
    for name in ("thread.html", "kernel.html"):
        assert "6 trials" in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    ("source", "reason"),
    [("x = 1\n1 / 0", "ZeroDivisionError"), ("x = 1\nimport os; os._exit(1)", "Python stopped")],
)
def test_a_failing_cell_is_named_and_the_earlier_file_stays(analysis, tmp_path, source, reason):
    template = write(tmp_path / "own.ipynb", new_markdown_cell("Hello"), new_code_cell(source))
    earlier = tmp_path / "out.pdf"
    earlier.write_text("earlier")
    with pytest.raises(
        ipd.ReportError, match=rf"Cell 2 of own.ipynb failed \(it starts: x = 1\)\n{reason}"
    ) as error:
        ipd.report(analysis, earlier, template=template)
    assert len(str(error.value)) < 200
    assert earlier.read_text() == "earlier"


def test_a_template_is_never_overwritten(analysis, tmp_path):
    mine = copy_template("full", tmp_path / "mine.ipynb")
    with pytest.raises(ipd.ReportError, match="already exists"):
        copy_template("summary", mine)
    with pytest.raises(ipd.ReportError, match="template itself"):
        ipd.report(analysis, mine, template=mine)


@pytest.mark.parametrize("name", TEMPLATES)
def test_templates_are_ordinary_notebooks_without_outputs(name, tmp_path):
    notebook = nbformat.read(copy_template(name, tmp_path / "copy.ipynb"), 4)
    nbformat.validate(notebook)
    assert not any(cell.get("outputs") for cell in notebook.cells)


def test_a_template_runs_by_hand_on_its_example(tmp_path, monkeypatch):
    monkeypatch.setattr("pseudoipd.reporting.running.EXPORTING", "SOMETHING_ELSE")
    notebook = nbformat.read(copy_template("summary", tmp_path / "copy.ipynb"), 4)
    with kernel(tmp_path, tmp_path) as manager:
        execute(notebook, manager, "copy", lambda index: None)
    shown = [output.data for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("Spicuzza" in data.get("image/svg+xml", "") for data in shown)


def words(*sources):
    return new_notebook(cells=[new_code_cell(), *map(new_markdown_cell, sources)])


def test_a_script_with_no_font_is_an_error_and_not_a_box(tmp_path, monkeypatch):
    monkeypatch.setattr(typst, "Fonts", partial(typst.Fonts, include_system_fonts=False))
    always = "Müller Nguyễn Ελλάδα Иванов τ² ∞ √ × ÷ − ±"
    assert always in pdf_pages(exported(words(always), ".pdf", tmp_path))[0]
    with pytest.raises(ipd.ReportError, match=r"No font on this computer has 王 \(CJK"):
        exported(words("Ελλάδα 王"), ".pdf", tmp_path)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("![a](missing.png)", "missing.png"),
        ("![a](https://example.org/a.png)", "save it there"),
        (r"$a^$", "equation"),
    ],
)
def test_markdown_that_cannot_be_printed_names_its_cell(tmp_path, source, reason):
    with pytest.raises(ipd.ReportError, match=rf"(?s)Cell 2 of own.ipynb.*{reason}"):
        exported(words("Fine", source), ".html", tmp_path)


def test_a_section_with_nothing_to_show_is_left_out(tmp_path):
    def section(name, *outputs):
        return new_markdown_cell(f"## {name}", metadata={"tags": ["if-output"]}), new_code_cell(
            outputs=list(outputs)
        )

    notebook = new_notebook(cells=[*section("Empty"), *section("Full", new_output("stream", text="x"))])
    soup = BeautifulSoup(exported(notebook, ".html", tmp_path, title="Given"), "html.parser")
    assert [heading.get_text() for heading in soup(["h1", "h2"])] == ["Given", "Full"]
